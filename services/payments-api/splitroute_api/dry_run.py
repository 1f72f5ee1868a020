"""Has the engine decide a command on a copy of the state, and keep nothing."""

from splitroute_api.bodies import fields
from splitroute_api.engine import Engine, accepted
from splitroute_api.http.call import Call
from splitroute_api.refusal import Refusal, invalid
from splitroute_schemas.codec import encode
from splitroute_schemas.commands import Command, Reply
from splitroute_schemas.narrowing import known_part
from splitroute_schemas.operations import Foreseen, Preview


def is_dry_run(call: Call) -> bool:
    """A misspelt `dry_run` is refused, since ignoring it would move the money."""
    if not call.request.rel_url.raw_query_string:
        return False
    query = call.request.query
    if misspelt := next((name[:64] for name in query if name != "dry_run" and "dry" in name.lower()), None):
        raise Refusal(422, "UNKNOWN_FIELD", f"{misspelt} is not a parameter: write dry_run=true", misspelt)
    return "true" in [fields.choice(said, ("true", "false"), "dry_run") for said in query.getall("dry_run", [])]


def refuse_dry_run(call: Call) -> None:
    """For a route that has none, and would otherwise act for a caller who meant only to look."""
    if is_dry_run(call):
        raise invalid("dry_run", "is not for this route")


async def foresee(engine: Engine, key: str, command: Command) -> Foreseen:
    """Raises the refusal that the command itself would get."""
    reply = await engine.ask(key, Preview(caller=engine.caller(), commands=[encode(command)]))
    [foreseen] = known_part(accepted(reply).data, list[Foreseen])
    accepted(Reply(code=foreseen.code, message=foreseen.message))
    return foreseen


def shown(foreseen: Foreseen) -> dict[str, object]:
    return {
        "dry_run": True,
        "order": foreseen.order,
        "events": [{"name": event.name, "amount_paise": event.amount_paise} for event in foreseen.events],
        "postings": [posting for event in foreseen.events for posting in event.postings],
        "calls": [{"name": name, "amount_paise": paise} for name, paise in foreseen.calls],
    }
