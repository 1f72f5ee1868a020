"""The shapes of answers. Tests forbid every field that they leave out."""
