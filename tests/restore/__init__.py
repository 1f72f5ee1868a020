"""Restoring PostgreSQL, by the commands in the manual."""
