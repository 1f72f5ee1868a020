"""The HTTP plumbing that every route shares: authentication, reading bodies, answers and refusals."""
