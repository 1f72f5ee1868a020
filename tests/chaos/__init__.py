"""Real processes on three brokers, under load and under faults. `make chaos` runs it."""
