"""What support, finance and operations see and do: search, timelines, the attention queue, lanes and sweeps."""
