"""What we send to Razorpay and how we read what it says."""
