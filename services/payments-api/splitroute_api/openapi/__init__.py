"""Describes the API as an OpenAPI document, and serves that with a page to read."""
