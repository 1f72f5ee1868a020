"""Razorpay's HTTP calls. Each handler checks everything first and writes last, so that a refusal changes nothing."""
