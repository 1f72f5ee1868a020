"""The OpenAPI document, checked against the code and against the running service."""
