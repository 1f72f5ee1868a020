"""Placing an order, reporting what happens to it, and reading it back."""

from dataclasses import dataclass

from splitroute_api.bodies import fields, milestones
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.bodies.order import ORDER, contacts_of, terms_of
from splitroute_api.engine import Engine, accepted
from splitroute_api.history import History, with_timeline
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal
from splitroute_common.live_settings import LiveSettings
from splitroute_common.personal import PersonalData
from splitroute_schemas import commands
from splitroute_schemas.policy import Gate, OrderPolicy

CREDIT_ID_CHARACTERS_MAX = 200


@dataclass(frozen=True)
class OrderRoutes:
    engine: Engine
    payees: Payees
    personal: PersonalData
    history: History
    policy: OrderPolicy
    live: LiveSettings

    def add_to(self, router: Router) -> None:
        router.add("PUT", "/orders/{id}", self.place)
        router.add("GET", "/orders/{id}", self.get)
        router.add("POST", "/orders/{id}/accept", self.accept)
        router.add("POST", "/orders/{id}/assign-driver", self.assign_driver)
        router.add("POST", "/orders/{id}/picked-up", self.pick_up)
        router.add("POST", "/orders/{id}/delivered", self.deliver)
        router.add("POST", "/orders/{id}/reject", self.reject)
        router.add("POST", "/orders/{id}/cancel", self.cancel)
        router.add("POST", "/orders/{id}/wallet-debit/confirm", self.confirm_wallet_debit)
        router.add("POST", "/orders/{id}/wallet-credits/{credit_id}/confirm", self.confirm_wallet_credit)

    async def place(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(ORDER)
        terms, contacts = terms_of(order_id, body), contacts_of(body)
        deadline = self.engine.deadline()
        await self.payees.standing("restaurant", terms.restaurant_id, deadline)  # refuses an unknown one
        if contacts is not None:
            terms.contacts_ref = await self.personal.save(order_id, contacts)
        command = commands.PlaceOrder(caller=self.engine.caller(), terms=terms, policy=self.policy)
        order = await self._decide(order_id, command, deadline)
        self.payees.remember_restaurant(order_id, terms.restaurant_id)
        return order

    async def get(self, call: Call) -> bytes:
        order_id = call.order_id()
        if order := await self.history.order(order_id):
            return order
        return with_timeline(await self._decide(order_id, commands.Describe(caller=self.engine.caller())), b"null")

    async def accept(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(milestones.ACCEPT)
        status = fields.choice(body.status or "confirmed", milestones.ACCEPTED_STATUSES, "status")
        return await self._decide(order_id, commands.Accept(caller=self.engine.caller(), status=status))

    async def reject(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(milestones.REJECT)
        reason = fields.reason(body.reason)
        return await self._decide(order_id, commands.Reject(caller=self.engine.caller(), reason=reason))

    async def cancel(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(milestones.CANCEL)
        by, reason = fields.choice(body.by, milestones.CANCELERS, "by"), fields.reason(body.reason)
        return await self._decide(order_id, commands.Cancel(caller=self.engine.caller(), by=by, reason=reason))

    async def assign_driver(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(milestones.ASSIGN)
        deadline = self.engine.deadline()
        driver = await self.payees.standing("driver", fields.identifier(body.driver_id, "driver_id"), deadline)
        return await self._decide(order_id, commands.AssignDriver(caller=self.engine.caller(), driver=driver), deadline)

    async def pick_up(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(milestones.HANDOVER)
        driver_id = fields.optional_identifier(body.driver_id, "driver_id")
        return await self._decide(
            order_id, commands.PickUp(caller=self.engine.caller(), driver_id=driver_id, gate=self._gate())
        )

    async def deliver(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(milestones.HANDOVER)
        driver_id = fields.optional_identifier(body.driver_id, "driver_id")
        return await self._decide(
            order_id, commands.Deliver(caller=self.engine.caller(), driver_id=driver_id, gate=self._gate())
        )

    async def confirm_wallet_debit(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(milestones.WALLET_DEBIT)
        command = commands.ConfirmWalletDebit(caller=self.engine.caller(), amount_paise=body.amount_paise)
        return await self._decide(order_id, command)

    async def confirm_wallet_credit(self, call: Call) -> bytes:
        order_id = call.order_id()
        credit_id = fields.label(call.request.match_info["credit_id"], "credit_id", CREDIT_ID_CHARACTERS_MAX)
        await call.body(NO_FIELDS)
        command = commands.ConfirmWalletCredit(caller=self.engine.caller(), credit_id=credit_id)
        return await self._decide(order_id, command)

    def _gate(self) -> Gate:
        if not self.live.caught_up.is_set():
            raise Refusal(503, "NOT_READY", "The settings are still being read. The command was not sent: repeat it")
        return self.live.gate

    async def _decide(self, order_id: str, command: commands.Command, deadline: float | None = None) -> bytes:
        return accepted(await self.engine.ask(order_id, command, deadline)).data
