"""A rolling upgrade across a schema change, under load."""
