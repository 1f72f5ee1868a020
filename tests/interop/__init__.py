"""Clients and tools that share no code with us."""
