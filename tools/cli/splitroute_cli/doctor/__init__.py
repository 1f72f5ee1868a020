"""Checks an installation, and says what to do about each fault. It changes nothing and prints no secret."""
