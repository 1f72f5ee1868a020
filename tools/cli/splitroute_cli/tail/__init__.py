"""`splitroute events tail`."""
