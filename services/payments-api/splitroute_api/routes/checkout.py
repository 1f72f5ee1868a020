"""The two routes whose answers go on to a customer's app, and so never show the split or an account."""

import hmac
from dataclasses import dataclass

import msgspec

from splitroute_api import queries
from splitroute_api.access.parties import Parties
from splitroute_api.access.rules import Access
from splitroute_api.bodies import fields
from splitroute_api.bodies.checkout import CREATE_ORDER, SIGNATURE, SignatureBody
from splitroute_api.dry_run import refuse_dry_run
from splitroute_api.engine import Engine, accepted
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.ledger_lag import once_recorded
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_common.rupees import decimal_rupees
from splitroute_common.settings import RazorpayKeySettings
from splitroute_schemas.commands import Amounts, ConfirmSignature, StartCheckout
from splitroute_schemas.narrowing import known_part


class _Checkout(msgspec.Struct):
    razorpay_order_id: str
    amount_paise: int
    total_paise: int
    amounts: Amounts


class _Statuses(msgspec.Struct):
    id: str
    order_status: str
    payment_status: str


_STATUSES = msgspec.json.Decoder(_Statuses)


@dataclass(frozen=True)
class CheckoutRoutes:
    engine: Engine
    payees: Payees
    database: Database
    keys: RazorpayKeySettings
    parties: Parties

    def add_to(self, router: Router) -> None:
        access = Access(scope="checkout", people=("customer",))
        router.add("POST", "/payment/create-order", self.create_order, access)
        router.add("POST", "/payment/verify-signature", self.verify_signature, access)

    async def create_order(self, call: Call) -> bytes:
        refuse_dry_run(call)
        order_id = call.key = fields.identifier((await call.body(CREATE_ORDER)).order_id, "order_id")
        acting_for = await self.parties.acting_for(call.principal, order_id)
        command = StartCheckout(caller=self.engine.caller(), acting_for=acting_for)
        reply = await self.payees.ask_with_restaurant(order_id, command)
        if acting_for and reply.code.startswith("GATEWAY_"):  # Razorpay's own words can name an account or a transfer
            reply.message = "The payment could not be started"
        return _for_the_app(known_part(accepted(reply).data, _Checkout), self.keys.razorpay_key_id)

    async def verify_signature(self, call: Call) -> bytes:
        refuse_dry_run(call)
        body = await call.body(SIGNATURE)
        if not is_signed(body, self.keys.razorpay_key_secret.get_secret_value()):
            raise Refusal(400, "INVALID_SIGNATURE", "The signature does not match this payment", "razorpay_signature")
        call.key = fields.optional_identifier(body.order_id, "order_id") or await self._owner(body.razorpay_order_id)
        command = ConfirmSignature(
            caller=self.engine.caller(),
            razorpay_order_id=body.razorpay_order_id,
            razorpay_payment_id=body.razorpay_payment_id,
            acting_for=await self.parties.acting_for(call.principal, call.key),
        )
        order = _STATUSES.decode(accepted(await self.engine.ask(call.key, command)).data)
        return to_json(
            {"order_id": order.id, "order_status": order.order_status, "payment_status": order.payment_status}
        )

    async def _owner(self, razorpay_order_id: str) -> str:
        if row := await once_recorded(lambda: self.database.fetch(queries.OWNER_OF_GATEWAY_ID, razorpay_order_id)):
            return str(row["key"])
        raise Refusal(404, "ORDER_NOT_FOUND", "No order has this razorpay_order_id", "razorpay_order_id")


def is_signed(body: SignatureBody, key_secret: str) -> bool:
    signed = f"{body.razorpay_order_id}|{body.razorpay_payment_id}".encode()
    expected = hmac.digest(key_secret.encode(), signed, "sha256").hex()
    return hmac.compare_digest(expected.encode(), body.razorpay_signature.encode())


def _for_the_app(checkout: _Checkout, key_id: str) -> bytes:
    amounts, payable = checkout.amounts, decimal_rupees(checkout.amount_paise)
    return to_json(
        {
            "razorpay_order_id": checkout.razorpay_order_id,
            "key_id": key_id,
            "amount_paise": checkout.amount_paise,
            "amount_rupees": payable,
            "currency": "INR",
            "display": {
                "order_amount": decimal_rupees(checkout.total_paise),
                "wallet_deducted": decimal_rupees(amounts.wallet),
                "payable_online": payable,
                "delivery_charge": decimal_rupees(amounts.delivery),
                "handling_fee": decimal_rupees(amounts.handling_fee),
                "tax": decimal_rupees(amounts.tax),
                "additional_charge": decimal_rupees(amounts.additional_charge),
                "tips": decimal_rupees(amounts.tip),
            },
        }
    )
