"""Keeps a customer, vendor or driver to their own orders, and to the part of each that is theirs to see."""

from typing import Any

import msgspec

from splitroute_api.access.rules import Principal
from splitroute_api.engine import Engine, accepted
from splitroute_api.http.answers import to_json
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal
from splitroute_schemas.commands import Describe, customer_key
from splitroute_schemas.events import PayeeAccount, payee_key

# Fields are listed in, never out, so that one added to the order stays hidden until someone decides otherwise.
FOR_ALL = (
    *("id", "number", "order_status", "payment_status", "payment_method", "fulfilment", "restaurant_id", "driver_id"),
    *("total_paise", "online_payable_paise", "answer", "answered_at", "canceled_by", "cancel_reason"),
    *("schedule_at", "paid_at", "updated_at", "sequence"),
)
FOR_CUSTOMER = ("customer_id", "razorpay_order_id", "razorpay_payment_id", "captured_amount_paise", "wallet_credits")
BILL = ("food", "packaging", "discount", "delivery", "tip", "handling_fee", "additional_charge", "tax", "wallet")
REFUND = ("razorpay_refund_id", "amount_paise", "status", "refund_method", "gateway_refund_at")
SHARE = ("amount_paise", "transfer_paise", "payable_paise", "earned")
_SHARE_TYPES = {"vendor": "restaurant", "driver": "delivery"}

Order = dict[str, Any]
read_order = msgspec.json.Decoder(Order).decode


def no_such_order(order_id: str) -> Refusal:
    """Word for word what the engine says of an order that does not exist."""
    return Refusal(404, "ORDER_NOT_FOUND", f"there is no order {order_id}", "order_id")


async def payee_for(caller: Principal, payees: Payees, key: str) -> PayeeAccount:
    """To a vendor or driver, another's is as one that does not exist."""
    payee = await payees.find(key)
    if caller.is_person and caller.id != (payee.vendor_id if caller.kind == "vendor" else payee.id):
        raise Refusal(404, "PAYEE_NOT_FOUND", f"there is no {key}")
    return payee


def view_for(person: Principal, order: Order) -> Order:
    view = _only(order, FOR_ALL) | {"amounts": _only(order.get("amounts", {}), BILL)}
    if person.kind == "customer":
        return view | _only(order, FOR_CUSTOMER) | {"refunds": [_only(r, REFUND) for r in order.get("refunds", [])]}
    own = (share for share in order.get("shares", []) if share["type"] == _SHARE_TYPES[person.kind])
    return view | {"share": next((_only(share, SHARE) for share in own), None)}


def shown_to(caller: Principal, order_json: bytes) -> bytes:
    return to_json(view_for(caller, read_order(order_json))) if caller.is_person else order_json


def _only(fields: Order, names: tuple[str, ...]) -> Order:
    return {name: fields.get(name) for name in names}


class Parties:
    def __init__(self, engine: Engine, payees: Payees) -> None:
        self._engine = engine
        self._payees = payees

    async def owns(self, person: Principal, order: Order) -> bool:
        if person.kind == "vendor":
            return (await self._payees.find(payee_key("restaurant", order["restaurant_id"]))).vendor_id == person.id
        return bool(order[f"{person.kind}_id"] == person.id)

    async def own_order(self, person: Principal, order_id: str) -> Order:
        reply = await self._engine.ask(order_id, Describe(caller=self._engine.caller()))
        if reply.code == "ORDER_NOT_FOUND" or not await self.owns(person, order := read_order(accepted(reply).data)):
            raise no_such_order(order_id)
        return order

    async def acting_for(self, caller: Principal, order_id: str) -> str:
        """For the command to carry: the engine checks it as it decides, since an order can change hands meanwhile."""
        if caller.kind == "vendor":
            return payee_key("restaurant", (await self.own_order(caller, order_id))["restaurant_id"])
        if caller.kind == "driver":
            return payee_key("driver", caller.id)
        return customer_key(caller.id) if caller.kind == "customer" else ""
