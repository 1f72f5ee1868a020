"""Reads the bodies of Razorpay's webhooks, as they arrive and when they are replayed."""
