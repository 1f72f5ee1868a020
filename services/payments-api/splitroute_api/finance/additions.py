"""Partial refunds, compensations and tips over HTTP. Each adds something, and so needs an idempotency key."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import asdict

from splitroute_api import dry_run
from splitroute_api.access.parties import read_order
from splitroute_api.access.rules import Access, key_or_staff
from splitroute_api.actions import ACTIONS
from splitroute_api.bodies import fields
from splitroute_api.engine import accepted
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.refusal import Refusal
from splitroute_api.routes.orders import OrderRoutes
from splitroute_api.settings import ApiSettings
from splitroute_common.rupees import decimal_rupees
from splitroute_schemas.commands import Command
from splitroute_schemas.finance import AddTip

KEY_HEADER = "Idempotency-Key"
KEY_CHARACTERS_MAX = 128

_AUDITED = {"refunds": "order.refund-part", "compensations": "order.compensate"}


@dataclass(frozen=True)
class AdditionRoutes:
    orders: OrderRoutes
    settings: ApiSettings

    def add_to(self, router: Router) -> None:
        for action in _AUDITED:
            router.add("POST", f"/orders/{{id}}/{action}", partial(self.give, action), key_or_staff("refunds:write"))
        # Not for staff: a tip from a wallet would pay a driver past their limit.
        router.add("POST", "/orders/{id}/tips", self.tip, Access(scope="refunds:write", people=("customer",)))

    async def give(self, action: str, call: Call) -> bytes:
        order_id, engine = call.order_id(), self.orders.engine
        command = await self._command(call, action)
        if dry_run.is_dry_run(call):
            return to_json(dry_run.shown(await dry_run.foresee(engine, order_id, command)))
        if call.principal.kind == "staff":
            asked = {name: value for name, value in asdict(command).items() if name not in ("caller", "by")}
            await self.orders.audit.record_order(call, _AUDITED[action], order_id, asked)
        return accepted(await engine.ask(order_id, command)).data

    async def tip(self, call: Call) -> bytes:
        """Its answer goes on to the customer's app, so it never holds the order."""
        order_id, engine, who = call.order_id(), self.orders.engine, call.principal
        if who.is_person:
            await self.orders.parties.own_order(who, order_id)
        command = await self._command(call, "tips")
        assert isinstance(command, AddTip)
        if who.is_person and command.wallet:
            raise Refusal(403, "FORBIDDEN", "Only the platform can say that it has debited a wallet", "wallet")
        if dry_run.is_dry_run(call):
            foreseen = await dry_run.foresee(engine, order_id, command)
            return to_json({"dry_run": True} if who.is_person else dry_run.shown(foreseen))
        reply = await engine.ask(order_id, command)
        if who.is_person and reply.code.startswith("GATEWAY_"):
            reply.message = "The payment could not be started"
        tip = next(tip for tip in read_order(accepted(reply).data)["tips"] if tip["id"] == command.idempotency_key)
        return to_json({"order_id": order_id} | tip | self._for_checkout(tip))

    async def _command(self, call: Call, action: str) -> Command:
        key = fields.label(call.request.headers.get(KEY_HEADER), KEY_HEADER, KEY_CHARACTERS_MAX)
        if not key and not dry_run.is_dry_run(call):
            message = f"The header {KEY_HEADER} is required, so that a repeated request is not paid twice"
            raise Refusal(422, "MISSING_FIELD", message, KEY_HEADER)
        asked = self.orders.asked(call, call.key, await call.raw_body(), self.orders.engine.deadline())
        asked.idempotency_key, asked.limit_paise = key, self.settings.refund_limit_paise(call.principal.role)
        return await ACTIONS[action](asked)

    def _for_checkout(self, tip: dict[str, Any]) -> dict[str, object]:
        key_id = None if tip["wallet"] else self.settings.razorpay_key_id
        return {"key_id": key_id, "amount_rupees": decimal_rupees(tip["amount_paise"]), "currency": "INR"}
