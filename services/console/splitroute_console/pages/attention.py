"""The queue of what needs a person, and replaying a webhook."""

from collections import Counter

from aiohttp import web

from splitroute_console.web import forms
from splitroute_console.web.api import Refused, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url

PAGE_ITEMS = 50
RETRY_PAGES_MAX = 10

_FILTERS = ("kind", "team", "assignee", "closed")


def add_to(site: Site) -> None:
    site.menu("", "Needs attention", "/attention", "operations:read", "M12 4 3 20h18zM12 10v4M12 17v.01")
    site.get("/attention", listing, "operations:read")
    site.post("/attention/retry", retry_all, "operations:write", listing)
    for verb, handler in (("retry", retry), ("assign", assign), ("close", close)):
        site.post(f"/attention/{{id}}/{verb}", handler, "operations:write", listing)
    site.get("/attention/replay", replay_form, "operations:write")
    site.post("/attention/replay", replay, "operations:write", replay_form)


async def listing(visit: Visit) -> web.Response:
    queue = await visit.api.get(_page(visit))
    return visit.page("attention.html", queue=queue, filters=_filters(visit), place=_place(visit))


async def retry(visit: Visit) -> web.Response:
    item = await visit.api.post(path("operations", "attention", visit.part("id"), "retry"))
    await visit.api.catch_up(_page(visit), lambda queue: all(each["id"] != item["id"] for each in queue["items"]))
    return _back(visit, "Retried. An item leaves the queue by itself once its cause is gone")


async def retry_all(visit: Visit) -> web.Response:
    cursor, retried, refusals = None, set(), Counter[str]()
    for _ in range(RETRY_PAGES_MAX):
        done = await visit.api.post(path("operations", "attention", "retry", cursor=cursor, **_filters(visit)))
        retried |= {result["id"] for result in done["results"] if result["outcome"] == "retried"}
        refusals.update(result["message"] for result in done["results"] if result["outcome"] == "refused")
        if not (cursor := done["next_cursor"]):
            break
    await visit.api.catch_up(_page(visit), lambda queue: not retried & {each["id"] for each in queue["items"]})
    said = [f"Retried {len(retried)}", *(f"Refused {count}: {why}" for why, count in refusals.most_common(2))]
    if cursor:
        said.append("More are waiting: retry again, or use the command line")
    return visit.redirect(url("attention", **_filters(visit)), ". ".join(said), "wait" if said[1:] else "good")


async def assign(visit: Visit) -> web.Response:
    body = {"assignee": visit.typed("assignee") or None}
    item = await visit.api.post(path("operations", "attention", visit.part("id"), "assign"), body)
    return _back(visit, f"Assigned to {item['owner']}")


async def close(visit: Visit) -> web.Response:
    await visit.api.post(path("operations", "attention", visit.part("id"), "close"), {"note": visit.typed("note")})
    return _back(visit, "Closed")


async def replay_form(visit: Visit) -> web.Response:
    unmatched = await visit.api.get(path("webhooks", "unmatched", limit=PAGE_ITEMS, cursor=visit.query("cursor")))
    return visit.page("replay.html", **unmatched)


async def replay(visit: Visit) -> web.Response:
    if not (event_id := visit.typed("event_id")):
        raise Refused(422, "MISSING_FIELD", "Type the webhook's event id", "event_id")
    received_at = visit.typed("received_at") and forms.moment(visit.typed("received_at"), "received_at")
    sent = await visit.api.post(
        path("operations", "webhooks", event_id, "replay"), {"received_at": received_at or None}
    )
    location = url("orders", sent["order_id"], timeline="all") if sent["order_id"] else url("attention", "replay")
    return visit.redirect(location, f"Replayed {sent['event']}. If it was applied before, nothing changes")


def _filters(visit: Visit) -> dict[str, str]:
    return {name: visit.query(name) for name in _FILTERS}


def _place(visit: Visit) -> dict[str, str]:
    return _filters(visit) | {"cursor": visit.query("cursor")}


def _page(visit: Visit) -> str:
    return path("operations", "attention", limit=PAGE_ITEMS, **_place(visit))


def _back(visit: Visit, message: str) -> web.Response:
    return visit.redirect(url("attention", **_place(visit)), message)
