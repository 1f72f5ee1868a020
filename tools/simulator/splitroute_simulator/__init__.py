"""A stateful Razorpay to develop and test against."""
