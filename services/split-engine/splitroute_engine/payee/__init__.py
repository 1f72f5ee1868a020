"""The rules of one restaurant's or driver's linked account."""
