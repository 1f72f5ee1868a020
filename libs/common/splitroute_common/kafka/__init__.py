"""Producing, reading and administering Kafka through confluent-kafka."""
