"""Pure functions from the API's answers to words and shapes."""
