"""The demo: a short shift of orders against the simulator, and a check of the books."""
