"""Every client against a broker with TLS, SCRAM and access rules."""
