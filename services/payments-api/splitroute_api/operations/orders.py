"""The order page, lists of orders, and what staff do to one order."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import Role, staff
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import NO_FIELDS, Body
from splitroute_api.engine import Engine, accepted
from splitroute_api.http import paging
from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.parameters import words
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.operations import attention, listings, money_offers, offers, timeline
from splitroute_api.operations.refund_retry import waiting_manual_refund
from splitroute_api.operations.remedies import Remedies
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.database import Database
from splitroute_schemas.commands import Describe
from splitroute_schemas.events import payee_key

KEY_CHARACTERS_MAX = 200

_OWNERS = ("customer_id", "restaurant_id", "driver_id")
_NEWEST = f"""
SELECT {listings.ORDER_COLUMNS} FROM orders WHERE {{}} AND placed_at <= $2 AND (placed_at, key) <= ($2, $3)
ORDER BY placed_at DESC, key DESC LIMIT $4
"""


class _Resume(Body):
    key: fields.Id
    drop_offset: attention.Offset | None = None


RESUME = msgspec.json.Decoder(_Resume)


@dataclass(frozen=True)
class OrderPages:
    database: Database
    engine: Engine
    live: LiveEditor
    audit: Audit
    remedies: Remedies
    limit_paise: Callable[[Role | None], int | None]

    def add_to(self, router: Router) -> None:
        router.add("GET", "/operations/orders", self.newest, staff("orders:read"))
        router.add("GET", "/operations/orders/{id}", self.page, staff("orders:read"))
        router.add("POST", "/operations/orders/{id}/retry-now", self.retry_now, staff("operations:write"))
        router.add("POST", "/operations/resume", self.resume, staff("operations:write"))

    async def newest(self, call: Call) -> bytes:
        owners = {name: owner for name in _OWNERS if (owner := words(call, name))}
        if len(owners) > 1:
            raise invalid(list(owners)[1], f"cannot be given together with {next(iter(owners))}")
        condition, owner = next(((f"{name} = $1", owner) for name, owner in owners.items()), ("$1 = ''", ""))
        page = paging.time_page(call.request)
        rows = await self.database.fetch(_NEWEST.format(condition), owner, page.at, page.tie, page.limit + 1)
        cursor = page.cut(rows, "placed_at", "id")
        return to_json({"orders": [shown_row(dict(row)) for row in rows], "next_cursor": cursor})

    async def page(self, call: Call) -> bytes:
        key = call.order_id()
        # In turn, so that an item is never shown beside the order and the actions from before its cause.
        items = await attention.open_for(self.database, key)
        snapshots = await self.database.fetch("SELECT snapshot FROM snapshots WHERE key = $1", key)
        parked = attention.parked_among(items)
        if not snapshots and parked:
            raise Refusal(409, "ORDER_PARKED", "The order's first input is parked: resume it from the attention queue")
        order = msgspec.json.decode(snapshots[0][0] if snapshots else await self._ask_for(key))
        payee_keys = [payee_key("restaurant", order["restaurant_id"]), payee_key("driver", order["driver_id"] or "")]
        history, postings, payees, actions = await asyncio.gather(
            timeline.read(self.database, key),
            timeline.postings_of(self.database, key),
            listings.payees_by_key(self.database, payee_keys),
            self._actions(call, order, parked),
        )
        return to_json({"order": order, "payees": payees, "attention": items, "postings": postings} | actions | history)

    async def retry_now(self, call: Call) -> bytes:
        key = call.order_id()
        await call.body(NO_FIELDS)
        await self.audit.record(call, "order.retry_now", key)
        return await self.remedies.retry_now(key)

    async def resume(self, call: Call) -> bytes:
        body = await call.body(RESUME)
        call.key = fields.label(body.key, "key", KEY_CHARACTERS_MAX)
        if body.drop_offset is not None and "inputs:drop" not in call.principal.grants:
            raise Refusal(403, "FORBIDDEN", "Dropping an input needs the permission inputs:drop", "drop_offset")
        if not (parked := attention.parked_among(await attention.open_for(self.database, call.key))):
            raise Refusal(409, "NOT_PARKED", "The attention queue has no parked input for this key", "key")
        if body.drop_offset is not None:
            attention.require_parked_at(parked, body.drop_offset)
        await self.audit.record(call, "inputs.resume", call.key, after={"drop_offset": body.drop_offset})
        await self.remedies.resume(call.key, body.drop_offset)
        return to_json({"key": call.key})

    async def _ask_for(self, key: str) -> bytes:
        """The ledger is a moment behind the engine."""
        return accepted(await self.engine.ask(key, Describe(caller=self.engine.caller()))).data

    async def _actions(self, call: Call, order: offers.Order, parked: dict[str, Any] | None) -> dict[str, Any]:
        if parked:
            resume = offers.for_parked(call.key, call.principal, parked["parked_offset"])
            return {"actions": resume, "actions_are_known": True}
        try:
            more = money_offers.for_order(order, self.limit_paise(call.principal.role))
            actions = await offers.for_order(self.engine, order, call.principal, self.live.confirmation(), more)
        except Refusal:  # the page is most needed when the engine is away
            return {"actions": [], "actions_are_known": False}
        retries = [action for action in actions if action["name"] == "retry_refund"]
        if retries and await waiting_manual_refund(self.database, call.key):
            actions.remove(retries[0])
        return {"actions": actions, "actions_are_known": True}
