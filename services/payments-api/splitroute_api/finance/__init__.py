"""Refunds in part, rules and quotes, balances, payouts and disputes."""
