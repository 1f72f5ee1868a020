"""The real reconciler and ledger, over PostgreSQL and a simulated world."""
