"""What every page stands on: routing, sessions, forms, assets and the client of the API."""
