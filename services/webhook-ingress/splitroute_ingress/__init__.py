"""Verifies, archives and keys Razorpay's webhooks."""
