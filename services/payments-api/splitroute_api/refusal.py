"""A request that is answered with a reason instead of a result."""


class Refusal(Exception):
    """`message` is shown to the caller. It names fields and rules, and never quotes a value."""

    def __init__(self, status: int, code: str, message: str, field: str = "") -> None:
        super().__init__(code)
        self.status = status
        self.code = code
        self.message = message
        self.field = field


def invalid(field: str, rule: str) -> Refusal:
    return Refusal(422, "INVALID_FIELD", f"{field} {rule}", field)
