"""The platform's HTTP interface: commands and queries."""
