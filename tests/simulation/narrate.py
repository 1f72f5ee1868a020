"""Prints what happened to one order in a world."""

import msgspec

from simulation.clock import START_MS


def story_of(world, key):
    gateway_ids = {event.reference for event in world.ledger.events[key] if event.reference}
    for at_ms, about, source, what in world.story:
        if about == key or (about == "by hand" and any(gateway_id in what[1] for gateway_id in gateway_ids)):
            yield f"{(at_ms - START_MS) / 1000:12.3f}  {'by hand' if about != key else source:8} {_line(source, what)}"


def _line(source, what):
    if source == "gateway":
        return " ".join(map(str, what))
    fields = {name: value for name, value in msgspec.to_builtins(what).items() if value}
    if source == "event":
        return " ".join(
            str(fields[name]) for name in ("name", "amount_paise", "reference", "details") if name in fields
        )
    for noise in ("caller", "policy", "event_id", "gate"):
        fields.pop(noise, None)
    return f"{type(what).__name__} {_brief(fields)}"


def _brief(value):
    if isinstance(value, dict):
        return "(" + " ".join(f"{name}={_brief(part)}" for name, part in value.items() if part) + ")"
    return " ".join(map(_brief, value)) if isinstance(value, list) else str(value)
