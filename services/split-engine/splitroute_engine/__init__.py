"""The only place that decides where money goes."""
