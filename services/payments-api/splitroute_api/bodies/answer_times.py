"""How long a restaurant has to answer, as it is put and as it is shown."""

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from splitroute_api.bodies.decoding import Body
from splitroute_api.refusal import invalid
from splitroute_schemas.policy import MINUTE_MS, AnswerTimes, OrderPolicy

MINUTES_MAX = 24 * 60

_Minutes = float | UnsetType | None


class AnswerTimesBody(Body):
    """One that is left out stays as it is. Null gives it back to the environment."""

    timeout_minutes: _Minutes = UNSET
    schedule_lead_minutes: _Minutes = UNSET


ANSWER_TIMES = msgspec.json.Decoder(AnswerTimesBody)


def changed(before: AnswerTimes, body: AnswerTimesBody) -> AnswerTimes:
    return AnswerTimes(
        timeout_ms=_milliseconds(body.timeout_minutes, before.timeout_ms, "timeout_minutes", 1),
        schedule_lead_ms=_milliseconds(body.schedule_lead_minutes, before.schedule_lead_ms, "schedule_lead_minutes", 0),
    )


def applied(times: AnswerTimes, policy: OrderPolicy) -> OrderPolicy:
    if times.schedule_lead_ms is not None:
        policy = replace(policy, schedule_lead_ms=times.schedule_lead_ms)
    if (timeout_ms := times.timeout_ms) is None:
        return policy
    # A warning that came with the timeout, or after it, would warn of nothing.
    warning_ms = policy.answer_warning_ms if policy.answer_warning_ms < timeout_ms else timeout_ms * 3 // 5
    return replace(policy, answer_timeout_ms=timeout_ms, answer_warning_ms=warning_ms)


def shown(policy: OrderPolicy) -> dict[str, float]:
    return {
        "warning_minutes": policy.answer_warning_ms / MINUTE_MS,
        "timeout_minutes": policy.answer_timeout_ms / MINUTE_MS,
        "schedule_lead_minutes": policy.schedule_lead_ms / MINUTE_MS,
    }


def _milliseconds(minutes: _Minutes, before_ms: int | None, field: str, minutes_min: int) -> int | None:
    if minutes is UNSET:
        return before_ms
    if minutes is None:
        return None
    if not minutes_min <= minutes <= MINUTES_MAX:
        raise invalid(field, f"must be from {minutes_min} to {MINUTES_MAX}")
    return round(minutes * MINUTE_MS)
