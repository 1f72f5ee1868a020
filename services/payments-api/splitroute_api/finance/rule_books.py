"""A book of dated rules, as it is put and as it is shown."""

from itertools import pairwise
from typing import Literal

import msgspec
from msgspec.structs import replace

from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Text64, TotalPaise
from splitroute_api.bodies.percents import NULL, percent, rate_ppm
from splitroute_api.refusal import Refusal, invalid
from splitroute_common import typed_times
from splitroute_common.rupees import ist
from splitroute_schemas.rules import Rule, RuleBook, RuleKind

RULES_MAX = 200
# Together they leave a restaurant at least a tenth of its sale.
PERCENT_MAX: dict[RuleKind, int] = {
    "commission": 50,
    "discount_funding": 100,
    "gst_on_food": 40,
    "gst_on_delivery": 40,
    "gst_on_fees": 40,
    "tds": 20,
}

_OWN_FIELDS = {"remitted_by": "gst_on_food", "no_pan_percent": "tds", "threshold_paise": "tds"}
_REMITTERS: tuple[Literal["platform", "restaurant"], ...] = ("platform", "restaurant")


class RuleBody(Body, kw_only=True):
    start: Text64 | None = msgspec.field(default=None, name="from")
    to: Text64 | None = None
    percent: msgspec.Raw  # as it was written, so that it never passes through a float
    remitted_by: Text64 | None = None
    no_pan_percent: msgspec.Raw = NULL
    threshold_paise: TotalPaise | None = None


class BookBody(Body):
    rules: list[RuleBody]


BOOK = msgspec.json.Decoder(BookBody)


def changed(before: RuleBook, body: BookBody, now_ms: int) -> RuleBook:
    """The book that the body makes of `before`, which may differ from it only from now on."""
    if len(body.rules) > RULES_MAX:
        raise invalid("rules", f"must hold at most {RULES_MAX} rules")
    # To a request that is repeated, "now" is when it was first applied.
    last_change_ms = max((ms for r in before.rules for ms in (r.from_ms, r.to_ms) if ms <= now_ms), default=0)
    if [rule for _, rule in _read(before.kind, body, last_change_ms)] == before.rules:
        return before
    named = _read(before.kind, body, now_ms)
    for name, rule in named:
        if rule.to_ms and rule.to_ms <= rule.from_ms:
            raise invalid(f"{name}.to", "must be after from")
    for (first_name, first), (name, rule) in pairwise(named):
        if not first.to_ms or first.to_ms > rule.from_ms:
            message = f"{name} ({_period(rule)}) overlaps {first_name} ({_period(first)})"
            raise Refusal(422, "RULES_OVERLAP", message, name)
    _require_same_past(before.rules, named, now_ms)
    return replace(before, rules=[rule for _, rule in named])


def shown(book: RuleBook) -> dict[str, object]:
    return {"kind": book.kind, "scope": book.scope or None, "rules": [_shown(book.kind, rule) for rule in book.rules]}


def moment_ms(typed: str | None, field: str, now_ms: int, *, is_end: bool = False) -> int:
    try:
        return typed_times.moment_ms(typed or "now", now_ms, is_end=is_end)
    except ValueError as complaint:
        raise invalid(field, str(complaint)) from None


def _read(kind: RuleKind, body: BookBody, now_ms: int) -> list[tuple[str, Rule]]:
    named = ((f"rules[{n}]", _rule(kind, f"rules[{n}]", rule, now_ms)) for n, rule in enumerate(body.rules))
    return sorted(named, key=lambda pair: pair[1].from_ms)


def _rule(kind: RuleKind, name: str, body: RuleBody, now_ms: int) -> Rule:
    for field, owner in _OWN_FIELDS.items():
        if kind != owner and getattr(body, field) not in (None, NULL):
            raise invalid(f"{name}.{field}", f"is only for {owner}")
    rule = Rule(
        from_ms=moment_ms(body.start, f"{name}.from", now_ms),
        to_ms=moment_ms(body.to, f"{name}.to", now_ms, is_end=True) if body.to else 0,
        rate_ppm=rate_ppm(body.percent, f"{name}.percent", PERCENT_MAX[kind]),
        remitted_by=fields.choice(body.remitted_by or "platform", _REMITTERS, f"{name}.remitted_by"),
        threshold_paise=body.threshold_paise or 0,
    )
    if kind == "tds":
        field = f"{name}.no_pan_percent"
        written = fields.required(None if body.no_pan_percent == NULL else body.no_pan_percent, field)
        rule.no_pan_rate_ppm = rate_ppm(written, field, PERCENT_MAX[kind])
        if rule.no_pan_rate_ppm < rule.rate_ppm:
            raise invalid(field, "must be at least percent")
    return rule


def _require_same_past(before: list[Rule], named: list[tuple[str, Rule]], now_ms: int) -> None:
    def so_far(rule: Rule) -> Rule:
        return replace(rule, to_ms=min(rule.to_ms or now_ms, now_ms))

    was = [so_far(rule) for rule in before if rule.from_ms < now_ms]
    would_be = [(name, so_far(rule)) for name, rule in named if rule.from_ms < now_ms]
    advice = (
        'Keep each earlier rule as it is shown, end the current one with "to": "now", and begin the next now or later'
    )
    for name, rule in would_be:
        if rule not in was:
            message = f"{name} changes what was in force {_period(rule)}, and orders have used that. {advice}"
            raise Refusal(409, "RULE_IN_THE_PAST", message, name)
    for rule in was:
        if all(rule != kept for _, kept in would_be):
            message = f"The rule in force {_period(rule)} is left out, and orders have used it. {advice}"
            raise Refusal(409, "RULE_IN_THE_PAST", message, "rules")


def _period(rule: Rule) -> str:
    return f"from {ist(rule.from_ms)} " + (f"until {ist(rule.to_ms)}" if rule.to_ms else "with no end")


def _shown(kind: RuleKind, rule: Rule) -> dict[str, object]:
    own = {
        "remitted_by": rule.remitted_by,
        "no_pan_percent": percent(rule.no_pan_rate_ppm),
        "threshold_paise": rule.threshold_paise,
    }
    period = {
        "from": typed_times.written_in_ist(rule.from_ms),
        "to": typed_times.written_in_ist(rule.to_ms) if rule.to_ms else None,
    }
    return {**period, "percent": percent(rule.rate_ppm), **{n: v for n, v in own.items() if _OWN_FIELDS[n] == kind}}
