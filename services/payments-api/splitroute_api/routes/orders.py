"""Placing an order, reporting what happens to it, and reading it back."""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from splitroute_api import dry_run
from splitroute_api.access.audit import Audit
from splitroute_api.access.parties import Parties, read_order, shown_to, view_for
from splitroute_api.access.rules import PEOPLE, Access, Principal, key_or_staff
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
from splitroute_api.refusal import invalid
from splitroute_common.personal import PersonalData
from splitroute_schemas.commands import Cancel, Canceler, Describe, PlaceOrder
from splitroute_schemas.policy import OrderPolicy

# Every other action is POST /orders/{id}/{action}.
_ROUTED_APART = ("place", "wallet-credits/confirm", "report-restaurant-closed", "refunds", "compensations", "tips")

_PLATFORM = Access(scope="orders:write")
_VENDOR = Access(scope="orders:write", people=("vendor",))
_DRIVER = Access(scope="orders:write", people=("driver",))
_WHO = {
    "accept": _VENDOR,
    "reject": _VENDOR,
    "assign-driver": _VENDOR,
    "cancel": Access(scope="orders:write", permission="orders:cancel", people=PEOPLE),
    "picked-up": _DRIVER,
    "delivered": _DRIVER,
}
_CANCELERS: dict[str, Canceler] = {"customer": "customer", "vendor": "restaurant", "driver": "driver", "staff": "admin"}


@dataclass(frozen=True)
class OrderRoutes:
    engine: Engine
    payees: Payees
    personal: PersonalData
    history: History
    policy: OrderPolicy
    live: LiveEditor
    parties: Parties
    audit: Audit

    def add_to(self, router: Router) -> None:
        router.add("PUT", "/orders/{id}", partial(self.act, "place"), _PLATFORM)
        router.add("GET", "/orders/{id}", self.get, key_or_staff("orders:read", *PEOPLE))
        for action in ACTIONS:
            if action not in _ROUTED_APART:
                router.add("POST", f"/orders/{{id}}/{action}", partial(self.act, action), _WHO.get(action, _PLATFORM))
        router.add("POST", "/orders/{id}/wallet-credits/{credit_id}/confirm", self.confirm_wallet_credit, _PLATFORM)
        router.add("POST", "/delivery-man/report-restaurant-closed", self.report_restaurant_closed, _DRIVER)
        router.add("POST", "/delivery-man/accept-order", self.take, Access(people=("driver",)))

    async def get(self, call: Call) -> bytes:
        order_id, who = call.order_id(), call.principal
        stored = await self.history.order(order_id)
        if who.is_person:
            if not (stored and await self.parties.owns(who, order := read_order(stored))):
                order = await self.parties.own_order(who, order_id)  # it may have become theirs a moment ago
            return to_json(view_for(who, order))
        if stored:
            return stored
        reply = await self.engine.ask(order_id, Describe(caller=self.engine.caller()))
        return with_timeline(accepted(reply).data, b"null")

    async def act(self, action: str, call: Call) -> bytes:
        return await self._decide(call, action, call.order_id(), await call.raw_body())

    async def take(self, call: Call) -> bytes:
        call.key = fields.identifier((await call.body(milestones.TAKE)).order_id, "order_id")
        dry_run.refuse_dry_run(call)  # it would show an order that is not the driver's, and leave no trace
        return await self._decide(call, "assign-driver", call.key, to_json({"driver_id": call.principal.id}))

    async def confirm_wallet_credit(self, call: Call) -> bytes:
        order_id, body = call.order_id(), to_json({"credit_id": call.request.match_info["credit_id"]})
        await call.body(NO_FIELDS)
        return await self._decide(call, "wallet-credits/confirm", order_id, body)

    async def report_restaurant_closed(self, call: Call) -> bytes:
        """Unlike a sender on Kafka, this caller need not name the restaurant: the engine can be asked."""
        body, who = await call.body(milestones.CLOSED_ORDER), call.principal
        call.key = fields.identifier(body.order_id, "order_id")
        dry_run.refuse_dry_run(call)
        report = milestones.closed_report(body, self.engine.caller(), _driver_id(who))
        report.acting_for = await self.parties.acting_for(who, call.key)
        return shown_to(who, accepted(await self.payees.ask_with_restaurant(call.key, report)).data)

    def asked(self, call: Call, order_id: str, body: bytes, deadline: float) -> Asked:
        who, payee = call.principal, partial(self.payees.named, deadline=deadline)
        caller, save, by = self.engine.caller(), self.personal.save, _CANCELERS.get(who.kind)
        return Asked(order_id, body, caller, self.policy, self.live, payee, save, by, _driver_id(who), who.id)

    async def _decide(self, call: Call, action: str, order_id: str, body: bytes) -> bytes:
        deadline, who, is_dry = self.engine.deadline(), call.principal, dry_run.is_dry_run(call)
        if is_dry and action == "place":
            raise invalid("dry_run", "is not for placing an order: ask POST /api/v1/quotes")
        command = await ACTIONS[action](self.asked(call, order_id, body, deadline))
        if who.is_person:
            acting_for = await self.parties.acting_for(who, order_id)
            command = replace(command, acting_for=acting_for)
        if is_dry:
            foreseen = await dry_run.foresee(self.engine, order_id, command)
            if who.is_person:
                return to_json({"dry_run": True, "order": view_for(who, foreseen.order or {})})
            return to_json(dry_run.shown(foreseen))
        if who.kind == "staff" and isinstance(command, Cancel):
            after: dict[str, object] = {"order_status": "canceled", "reason": command.reason}
            after |= {"charge_paise": command.charge_paise} if command.charge_paise else {}
            await self.audit.record_order(call, "order.cancel", order_id, after)
        order = accepted(await self.engine.ask(order_id, command, deadline)).data
        if isinstance(command, PlaceOrder):
            self.payees.remember_restaurant(order_id, command.terms.restaurant_id)
        return shown_to(who, order)


def _driver_id(caller: Principal) -> str:
    return caller.id if caller.kind == "driver" else ""
