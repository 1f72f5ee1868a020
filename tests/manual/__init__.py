"""The manual says what the product does."""
