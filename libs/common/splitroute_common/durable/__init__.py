"""The durable agent: Faust, with a guard that loses and repeats nothing."""
