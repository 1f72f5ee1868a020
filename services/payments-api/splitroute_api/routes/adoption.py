"""Taking over an order that another system began."""

from dataclasses import dataclass

from splitroute_api import queries
from splitroute_api.access.rules import Access
from splitroute_api.bodies import fields
from splitroute_api.bodies.order import ADOPTED_STATUSES, ADOPTION, contacts_of, terms_of
from splitroute_api.dry_run import refuse_dry_run
from splitroute_api.engine import Engine, accepted
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.database import Database
from splitroute_common.personal import PersonalData
from splitroute_schemas.commands import AdoptOrder
from splitroute_schemas.policy import OrderPolicy


@dataclass(frozen=True)
class AdoptionRoutes:
    engine: Engine
    payees: Payees
    personal: PersonalData
    database: Database
    policy: OrderPolicy
    live: LiveEditor

    def add_to(self, router: Router) -> None:
        router.add("POST", "/orders/{id}/adopt", self.adopt, Access(scope="orders:write"))

    async def adopt(self, call: Call) -> bytes:
        order_id, body = call.order_id(), await call.body(ADOPTION)
        refuse_dry_run(call)
        terms, contacts = terms_of(order_id, body), contacts_of(body)
        if body.discounts:
            raise invalid("discounts", "cannot be given, since no rule applies: give amounts.platform_discount")
        if not (gateway_id := fields.razorpay_id(body.razorpay_order_id, "order_", "razorpay_order_id")):
            raise invalid("razorpay_order_id", "must not be empty")
        if terms.payment_method != "online":
            raise invalid("payment_method", "must be online: a cash order has nothing at Razorpay, so just place it")
        status = fields.choice(body.status, ADOPTED_STATUSES, "status")
        driver_id, deadline = fields.optional_identifier(body.driver_id, "driver_id"), self.engine.deadline()
        command = AdoptOrder(
            caller=self.engine.caller(),
            terms=terms,
            policy=self.live.order_policy(self.policy),
            razorpay_order_id=gateway_id,
            status=status,
            restaurant=await self.payees.standing("restaurant", terms.restaurant_id, deadline),
            driver=await self.payees.standing("driver", driver_id, deadline) if driver_id else None,
        )
        if contacts is not None:
            terms.contacts_ref = await self.personal.save(order_id, contacts, terms.customer_id)
        await self._claim(gateway_id, order_id)
        reply = await self.engine.ask(order_id, command, deadline)
        if reply.code:  # after silence the claim stays, since the order may have been adopted
            await self.database.fetch(queries.DROP_ADOPTION_CLAIM, gateway_id, order_id)
        return accepted(reply).data

    async def _claim(self, gateway_id: str, order_id: str) -> None:
        """Two orders on one payment would each pay it out. The claim covers the time until the ledger knows."""
        owners = await self.database.fetch(queries.OWNER_OF_GATEWAY_ID, gateway_id)
        if all(owner["key"] == order_id for owner in owners):
            owners = await self.database.fetch(queries.CLAIM_ADOPTION, gateway_id, order_id)
        if other := next((owner["key"] for owner in owners if owner["key"] != order_id), None):
            message = f"This Razorpay order belongs to order {other}"
            raise Refusal(409, "ADOPTION_MISMATCH", message, "razorpay_order_id")
