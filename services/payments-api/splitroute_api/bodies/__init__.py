"""What requests may hold, and how it becomes the engine's records. No I/O."""
