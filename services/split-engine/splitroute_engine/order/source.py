"""Where news from Razorpay came from, which decides how far it can be believed."""

from enum import Enum


class Source(Enum):
    """Only the answer to a call still in flight settles a doubt. The others can be older than what is known."""

    WEBHOOK = "webhook"
    FRESH_RESULT = "fresh result"
    LATE_RESULT = "late result"
