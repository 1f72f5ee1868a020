"""Commands that the platform sends over Kafka."""
