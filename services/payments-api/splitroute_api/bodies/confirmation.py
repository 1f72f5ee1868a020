"""The switch that makes restaurants answer, as it is put and as it is shown."""

from datetime import UTC, datetime

import msgspec

from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Text64
from splitroute_api.refusal import invalid
from splitroute_common.clock import in_utc, ms_of
from splitroute_schemas.policy import Gate

# From 1970, so that what a new installation shows can be put back.
_YEARS = range(1970, 2100)


class ConfirmationBody(Body):
    """The time has no default, so that an empty body cannot turn the switch off."""

    feature_enabled_from: Text64 | None


CONFIRMATION = msgspec.json.Decoder(ConfirmationBody)


def gate_of(body: ConfirmationBody, now_ms: int) -> Gate:
    if body.feature_enabled_from is None:
        return Gate(enabled=False)
    if (typed := body.feature_enabled_from.strip()).lower() == "now":
        return Gate(from_ms=now_ms)
    try:
        moment = msgspec.convert(typed, datetime)
    except msgspec.ValidationError:
        raise invalid("feature_enabled_from", "must be now, null, or a time such as 2030-01-31 19:30:00") from None
    if moment.year not in _YEARS:
        raise invalid("feature_enabled_from", f"must be in the years {_YEARS[0]} to {_YEARS[-1]}")
    return Gate(from_ms=ms_of(moment.replace(tzinfo=moment.tzinfo or UTC)))


def enabled_from(gate: Gate) -> datetime | None:
    return in_utc(gate.from_ms) if gate.enabled else None
