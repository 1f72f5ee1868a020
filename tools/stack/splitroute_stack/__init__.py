"""Real Kafka and PostgreSQL as local processes."""
