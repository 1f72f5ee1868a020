"""Calls Razorpay for orders, transfers, releases, onboarding and look-ups."""
