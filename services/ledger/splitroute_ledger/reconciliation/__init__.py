"""Compares the books with Razorpay, applies what was missed, and queues the rest for a person."""
