"""The money rules, one example at a time, against the real engine, the agents' calls and the simulator."""
