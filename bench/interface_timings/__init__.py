"""The parts of `make bench-interfaces`. Each times one interface on a small and a large input."""
