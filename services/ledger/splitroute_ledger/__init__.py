"""Keeps events, read models and double-entry books in PostgreSQL."""
