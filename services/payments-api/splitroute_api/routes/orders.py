"""Placing an order, reporting what happens to it, and reading it back."""

from dataclasses import dataclass
from functools import partial

from splitroute_api.access.rules import Access, key_or_staff
from splitroute_api.actions import ACTIONS, Asked
from splitroute_api.bodies import fields, milestones
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.engine import Engine, accepted
from splitroute_api.history import History, with_timeline
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.lookup import Payees
from splitroute_common.personal import PersonalData
from splitroute_schemas.commands import Describe, PlaceOrder
from splitroute_schemas.policy import OrderPolicy

# Every other action is POST /orders/{id}/{action}.
_ROUTED_APART = ("place", "wallet-credits/confirm", "report-restaurant-closed")


@dataclass(frozen=True)
class OrderRoutes:
    engine: Engine
    payees: Payees
    personal: PersonalData
    history: History
    policy: OrderPolicy
    live: LiveEditor

    def add_to(self, router: Router) -> None:
        write = Access(scope="orders:write")
        router.add("PUT", "/orders/{id}", partial(self.act, "place"), write)
        router.add("GET", "/orders/{id}", self.get, key_or_staff("orders:read"))
        for action in ACTIONS:
            if action not in _ROUTED_APART:
                router.add("POST", f"/orders/{{id}}/{action}", partial(self.act, action), write)
        router.add("POST", "/orders/{id}/wallet-credits/{credit_id}/confirm", self.confirm_wallet_credit, write)
        router.add("POST", "/delivery-man/report-restaurant-closed", self.report_restaurant_closed, write)

    async def get(self, call: Call) -> bytes:
        order_id = call.order_id()
        if order := await self.history.order(order_id):
            return order
        reply = await self.engine.ask(order_id, Describe(caller=self.engine.caller()))
        return with_timeline(accepted(reply).data, b"null")

    async def act(self, action: str, call: Call) -> bytes:
        return await self._decide(action, call.order_id(), await call.raw_body())

    async def confirm_wallet_credit(self, call: Call) -> bytes:
        order_id, body = call.order_id(), to_json({"credit_id": call.request.match_info["credit_id"]})
        await call.body(NO_FIELDS)
        return await self._decide("wallet-credits/confirm", order_id, body)

    async def report_restaurant_closed(self, call: Call) -> bytes:
        """Unlike a sender on Kafka, this caller need not name the restaurant: the engine can be asked."""
        body = await call.body(milestones.CLOSED_ORDER)
        call.key = fields.identifier(body.order_id, "order_id")
        report = milestones.closed_report(body, self.engine.caller())
        return accepted(await self.payees.ask_with_restaurant(call.key, report)).data

    async def _decide(self, action: str, order_id: str, body: bytes) -> bytes:
        deadline = self.engine.deadline()
        standing = partial(self.payees.standing, deadline=deadline)
        asked = Asked(order_id, body, self.engine.caller(), self.policy, self.live, standing, self.personal.save)
        command = await ACTIONS[action](asked)
        order = accepted(await self.engine.ask(order_id, command, deadline)).data
        if isinstance(command, PlaceOrder):
            self.payees.remember_restaurant(order_id, command.terms.restaurant_id)
        return order
