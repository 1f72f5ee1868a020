"""The lanes' health, and the work that has failed."""

from typing import TYPE_CHECKING, Any

import click

from splitroute_cli.output import counted, progress, tell
from splitroute_cli.reporting import Report, command, limit_option, listing

if TYPE_CHECKING:
    from splitroute_cli.api import Api

_LIMIT = click.IntRange(1, 10**9)
_KIND = click.option("--kind", help="Only this kind, such as refund_failed.")
_ITEM = click.IntRange(1)


@command("queue health-check --threshold 200")
@click.option("--threshold", type=_LIMIT, help="A backlog of this many is unhealthy.  [default: 50]")
@click.option("--failed-threshold", type=_LIMIT, help="So are this many open failures.  [default: 5]")
@click.option("--age-threshold", type=_LIMIT, help="So is a wait of this many seconds.  [default: 300]")
def health_check(**thresholds: int | None) -> Report:
    """Check the lanes that move money. If unhealthy, alert and exit with 1.

    Any failure since the last check is unhealthy too, and so is a refund that is stuck.
    """
    from splitroute_cli.api import Api
    from splitroute_cli.views import lane_list

    with Api() as api:
        health = api.post("/operations/health-check", None, **thresholds)
    for problem in health["problems"]:
        tell(f"CRITICAL {problem}")
    return Report(
        health, [*lane_list(health["lanes"]), "Healthy." if health["healthy"] else "Unhealthy."], health["healthy"]
    )


@command("queue failed", "queue failed --kind refund_failed")
@_KIND
@click.option("--team", type=click.Choice(["support", "finance", "operations"], case_sensitive=False))
@limit_option
def failed(limit: int, **filters: str | None) -> Report:
    """List what needs attention, oldest first, with its next step."""
    from splitroute_cli import batches, views
    from splitroute_cli.api import Api

    with Api() as api:
        items, more = batches.first(api, "/operations/attention", "items", limit, **filters)
    return listing("items", items, more, views.attention_items(items))


@command("queue retry 17 18", "queue retry all --kind refund_failed")
@click.argument("items", metavar="ITEM...|all", nargs=-1, required=True)
@_KIND
def retry(items: tuple[str, ...], kind: str | None) -> Report:
    """Try failed work again, under the usual guards.

    The exit code is 1 if a retry is refused. An item stays in the queue until its retry has worked.
    """
    everything = [item.lower() for item in items] == ["all"]
    if kind and not everything:
        raise click.UsageError("--kind is only for `all`.")
    item_ids = [] if everything else [_ITEM.convert(item, None, None) for item in dict.fromkeys(items)]

    from splitroute_cli.api import Api
    from splitroute_cli.batches import work_through

    with Api() as api:
        if everything:
            results = work_through(api, "Retrying", "/operations/attention/retry", kind=kind)["results"]
        else:
            with progress("Retrying", len(item_ids)) as advance:
                results = []
                for item_id in item_ids:
                    results.append(_retry_one(api, item_id))
                    advance(1)
    refusals = [f"{each['id']}: {each['message']}" for each in results if each["outcome"] != "retried"]
    counts = {"retried": len(results) - len(refusals), "refused": len(refusals)}
    summary = f"Retried {counted(counts['retried'], 'item')}, and {counts['refused']:,} refused."
    return Report(counts | {"results": results}, [*refusals, summary], ok=not refusals)


def _retry_one(api: "Api", item_id: int) -> dict[str, Any]:
    from splitroute_cli.api import Refused

    try:
        api.post(f"/operations/attention/{item_id}/retry")
    except Refused as refusal:
        if refusal.status not in (404, 409):
            raise
        return {"id": item_id, "outcome": "refused", "code": refusal.code, "message": refusal.message}
    return {"id": item_id, "outcome": "retried", "code": None, "message": None}


@command("queue close 17 --note 'The refund was meant'")
@click.argument("item", type=_ITEM)
@click.option("--note", required=True, help="What was found or done.")
def close(item: int, note: str) -> Report:
    """Close an item that has been dealt with."""
    from splitroute_cli.api import Api

    with Api() as api:
        return Report(api.post(f"/operations/attention/{item}/close", {"note": note}), [f"Closed {item}."])


@command("queue drop 17 8123")
@click.argument("item", type=_ITEM)
@click.argument("offset", type=click.IntRange(0))
def drop(item: int, offset: int) -> Report:
    """Drop a parked input for good, and apply those behind it. OFFSET is in the item's message."""
    from splitroute_cli.api import Api

    with Api() as api:
        asked = api.post(f"/operations/attention/{item}/drop", {"offset": offset})
    return Report(asked, [f"Asked the engine to drop offset {offset}. The item closes once nothing is parked."])


COMMANDS = (
    click.Group("queue", [health_check, failed, retry, close, drop], help="Check health, and retry failed work."),
)
