"""The providers that carry a notice to a person."""
