"""Faults waiting to be injected into calls."""

from random import Random
from typing import Annotated, Literal

import msgspec

from splitroute_simulator.config import Rate, Seconds
from splitroute_simulator.protocol import Refusal, server_error

FaultKind = Literal["lose_reply", "unavailable", "throttle", "locked", "refuse", "hang", "fail_later", "drop_hold"]

_CREATE_TRANSFERS = ("POST /v1/orders", "POST /v1/payments/{id}/transfers")
_ROUTES_OF_KIND = {
    "drop_hold": _CREATE_TRANSFERS,
    "fail_later": (*_CREATE_TRANSFERS, "POST /v1/transfers", "POST /v1/payments/{id}/refund"),
}


class Fault(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Strikes `times` calls, or a share `rate` of calls, or with both at that rate until spent. With neither, once."""

    route: str
    kind: FaultKind
    times: Annotated[int, msgspec.Meta(ge=0)] | None = None
    rate: Rate | None = None
    description: str = "The request could not be processed."
    seconds: Seconds = 30.0

    def applies_to(self, route: str) -> bool:
        return self.route in ("*", route) and route in _ROUTES_OF_KIND.get(self.kind, (route,))

    def refusal(self) -> Refusal | None:
        """The answer, for the kinds that stop a call before it writes."""
        match self.kind:
            case "unavailable":
                return server_error(503)
            case "throttle":
                return Refusal("Too many requests", status=429)
            case "locked":
                return Refusal("Request failed because another payment operation is in progress.")
            case "refuse":
                return Refusal(self.description)
        return None


def draw_fault(faults: list[Fault], route: str, random: Random) -> Fault | None:
    """Pick the oldest fault that strikes this call, and spend one of its turns."""
    for index, fault in enumerate(faults):
        if not fault.applies_to(route) or (fault.rate is not None and random.random() >= fault.rate):
            continue
        if fault.times is not None:
            fault.times -= 1
            if fault.times == 0:
                del faults[index]
        return fault
    return None
