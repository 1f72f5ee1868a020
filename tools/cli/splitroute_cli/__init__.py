"""The splitroute command."""
