"""Tests of the whole system: real processes, real Kafka, real PostgreSQL and the Razorpay simulator."""
