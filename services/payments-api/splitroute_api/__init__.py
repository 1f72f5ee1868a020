"""The platform's interface: commands over HTTP and Kafka, and queries."""
