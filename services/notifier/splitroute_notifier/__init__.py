"""Tells the platform, and the people around an order, what happened."""
