"""The money rules of one order."""
