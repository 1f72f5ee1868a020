"""Local stand-ins for the providers of push, email and SMS."""
