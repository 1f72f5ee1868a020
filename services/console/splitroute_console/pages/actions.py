"""An action on an order: the API's preview of it, and then the action itself."""

from aiohttp import web

from splitroute_console.web import forms
from splitroute_console.web.api import PREFIX, Json, Refused, path
from splitroute_console.web.site import Site
from splitroute_console.web.visit import Visit, url


def add_to(site: Site) -> None:
    # The API offers each person only the actions that their role permits.
    site.get("/orders/{id}/actions/{action}", preview, "operations:write")
    site.post("/orders/{id}/actions/{action}", confirm, "operations:write", preview)


async def preview(visit: Visit) -> web.Response:
    page, action = await _offered(visit)
    if action is None:
        return _no_longer(visit, page)
    choice, bodies = _chosen(visit, action), [_spelled(choice) for choice in action["choices"]]
    options = {name: list(dict.fromkeys(body[name] for body in bodies)) for name in bodies[0]}
    return visit.page(
        "orders/action.html",
        order=page["order"],
        action=action,
        choice=choice,
        options={name: values for name, values in options.items() if len(values) > 1},
        chosen=_asked(visit, action) | {"dispute": visit.query("dispute")},
        asks=action["asks"],
        owed_paise=_failed_paise(page["order"]),
    )


async def confirm(visit: Visit) -> web.Response:
    page, action = await _offered(visit)
    if action is None:
        return _no_longer(visit, page)
    order, choice = page["order"], _chosen(visit, action)
    if choice is None or visit.typed("sequence") != str(order["sequence"]):
        raise Refused(409, "ORDER_CHANGED", "The order has changed since that preview. Nothing was done: look again")
    body = dict(choice["body"])
    for name in action["asks"]:
        body[name] = forms.paise(visit.typed(name), name) if name.endswith("_paise") else visit.typed(name)
    done = await visit.api.post(action["path"].removeprefix(PREFIX), body)
    if action["needs_approval"]:
        return visit.redirect(url("orders", order["id"]), "Asked. Nothing moves until a second person approves", "wait")
    await visit.api.catch_up(path("orders", order["id"]), lambda seen: seen["sequence"] >= done.get("sequence", 0))
    return visit.redirect(url("orders", order["id"]), f"Done: {action['label'][0].lower()}{action['label'][1:]}")


async def _offered(visit: Visit) -> tuple[Json, Json | None]:
    page = await visit.api.get(path("operations", "orders", visit.part("id")))
    return page, next((action for action in page["actions"] if _is_meant(visit, action)), None)


def _is_meant(visit: Visit, action: Json) -> bool:
    """An order can have several disputes. An action that needs a key has a form of its own."""
    of_dispute = not visit.query("dispute") or path("disputes", visit.query("dispute"), "assign") in action["path"]
    return action["name"] == visit.part("action") and of_dispute and not action.get("needs_idempotency_key")


def _no_longer(visit: Visit, page: Json) -> web.Response:
    why = "That action is not possible now" if page["actions_are_known"] else "The engine is not answering"
    return visit.redirect(url("orders", page["order"]["id"]), why, "bad")


def _spelled(choice: Json) -> dict[str, str]:
    return {name: str(value).lower() for name, value in choice["body"].items()}


def _asked(visit: Visit, action: Json) -> dict[str, str]:
    return {name: visit.query(name) or first for name, first in _spelled(action["choices"][0]).items()}


def _chosen(visit: Visit, action: Json) -> Json | None:
    asked = _asked(visit, action)
    return next((choice for choice in action["choices"] if _spelled(choice) == asked), None)


def _failed_paise(order: Json) -> int:
    failed = [refund["amount_paise"] for refund in order["refunds"] if refund["status"] == "failed"]
    return int(order.get("refund_owed_paise") or (failed[-1] if failed else 0))
