"""Tells the platform what happened."""
