"""The whole product in one process, on a virtual clock, under seeded faults."""
