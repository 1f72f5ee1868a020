"""Tests that share one running cluster. Each uses orders of its own."""
