"""How a call to Razorpay can fail. Each error says what the caller may do next."""

from splitroute_schemas.calls import Outcome


class RazorpayError(Exception):
    outcome: Outcome

    def __init__(self, message: str, *, outage: bool = False, retry_after_s: float = 0) -> None:
        """`outage` means that other orders' calls would fare no better."""
        super().__init__(message)
        self.outage = outage
        self.retry_after_s = retry_after_s

    def says(self, *fragments: str) -> bool:
        """Razorpay gives nearly every refusal one code, and varies the case and punctuation of its texts."""
        return any(fragment in str(self).lower() for fragment in fragments)


class Refused(RazorpayError):
    """Razorpay said no, and nothing moved."""

    outcome = "refused"


class Deferred(RazorpayError):
    """Nothing moved, and the same call may work later."""

    outcome = "deferred"


class Blocked(RazorpayError):
    """We did not call, because the payee cannot be paid now."""

    outcome = "blocked"


class OutcomeUnknown(RazorpayError):
    """Money may have moved: look before sending again."""

    outcome = "unknown"
