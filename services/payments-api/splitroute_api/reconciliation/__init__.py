"""Reconciliations and settlements, as the ledger has them."""
