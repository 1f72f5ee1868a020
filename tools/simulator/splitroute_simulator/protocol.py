"""Requests, responses and refusals as plain values."""

from collections.abc import Mapping
from typing import Any

import msgspec

Json = dict[str, Any]

URL_NOT_FOUND = "The requested URL was not found on the server."
ID_NOT_FOUND = "The id provided does not exist"


class Request(msgspec.Struct, frozen=True):
    method: str
    target: str  # The path, with its query string if it has one.
    headers: Mapping[str, str] = {}
    body: bytes = b""


class Response(msgspec.Struct):
    status: int
    body: bytes
    content_type: str = "application/json"
    delay_s: float = 0.0  # How long the caller should hold the reply back. Any write is already made.


class Refusal(Exception):
    """A call that Razorpay turns down. It is raised before anything is written."""

    def __init__(
        self, description: str, *, field: str | None = None, status: int = 400, reason: str = "input_validation_failed"
    ) -> None:
        super().__init__(description)
        self.description = description
        self.field = field
        self.status = status
        self.reason = reason

    def response(self) -> Response:
        error: Json = {
            "code": "SERVER_ERROR" if self.status >= 500 else "BAD_REQUEST_ERROR",
            "description": self.description,
        }
        if self.status == 400:
            error |= {"source": "business", "step": "payment_initiation", "reason": self.reason, "metadata": {}}
        if self.field is not None:
            error["field"] = self.field
        return Response(self.status, msgspec.json.encode({"error": error}))


def server_error(status: int = 500) -> Refusal:
    return Refusal(
        "We are facing some trouble completing your request at the moment. Please try again shortly.", status=status
    )
