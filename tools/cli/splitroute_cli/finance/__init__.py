"""What the finance commands share."""
