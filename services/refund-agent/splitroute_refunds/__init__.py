"""Calls Razorpay for refunds and reversals, and publishes wallet credits."""
