"""One order in Razorpay's test mode, which shows whether it behaves as splitroute assumes."""
