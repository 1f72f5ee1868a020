"""Razorpay orders, transfers and releases, and the look-ups that settle what became of them."""

import hashlib
from collections.abc import Awaitable, Callable
from typing import Any

from splitroute_common.razorpay.caller import Handler, result_of
from splitroute_common.razorpay.client import Razorpay
from splitroute_common.razorpay.entities import (
    ORDER_NOTE,
    PAYEE_NOTE,
    TRANSFER_NOTE,
    Collection,
    Dispute,
    Order,
    Payment,
    Refund,
    Transfer,
)
from splitroute_common.razorpay.errors import Blocked, Deferred, OutcomeUnknown, Refused
from splitroute_schemas import calls
from splitroute_schemas.calls import Call, CallResult, NewTransfer, Recipient
from splitroute_schemas.events import PayeeAccount
from splitroute_schemas.facts import RefundFact, TransferFact

_CLOCK_SKEW_S = 60
_SEARCH_PAGES_MAX = 50


class MoneyCalls:
    def __init__(self, razorpay: Razorpay, payee: Callable[[str], Awaitable[PayeeAccount | None]]) -> None:
        self._razorpay = razorpay
        self._payee = payee

    def handlers(self) -> dict[type[Call], Handler]:
        return {
            calls.CreateOrder: self.create_order,
            calls.CreateTransfer: self.create_transfer,
            calls.ReleaseTransfer: self.release_transfer,
            calls.SendPayout: self.send_payout,
            calls.FetchDispute: self.fetch_dispute,
            calls.CapturePayment: self.capture_payment,
            calls.InspectOrder: self.inspect_order,
            calls.FetchPayment: self.fetch_payment,
            calls.FetchPayments: self.fetch_payments,
            calls.FetchTransfer: self.fetch_transfer,
            calls.FetchTransfers: self.fetch_transfers,
        }

    async def create_order(self, order_id: str, call: calls.CreateOrder) -> CallResult:
        body = {
            "amount": call.amount_paise,
            "currency": "INR",
            "receipt": call.receipt,
            "notes": {ORDER_NOTE: order_id},
        }
        if call.transfers:
            body["transfers"] = [await self._held(order_id, transfer) for transfer in call.transfers]
        order = await self._razorpay.post("/v1/orders", body, Order)
        transfers = order.transfer_facts()
        if len(transfers) != len(call.transfers):
            # Shown to a payer, it could pay the restaurant through a transfer that we cannot name.
            raise Refused("Razorpay's answer does not hold the order's transfer")
        return result_of(call, razorpay_order_id=order.id, transfers=transfers)

    async def create_transfer(self, order_id: str, call: calls.CreateTransfer) -> CallResult:
        body = {"transfers": [await self._held(order_id, call.transfer)]}
        made = await self._razorpay.post(f"/v1/payments/{call.payment_id}/transfers", body, Collection[Transfer])
        if not made.items:
            raise OutcomeUnknown("Razorpay's answer holds no transfer")
        return result_of(call, transfers=[transfer.fact() for transfer in made.items])

    async def release_transfer(self, _: str, call: calls.ReleaseTransfer) -> CallResult:
        await self._check_payable(call.recipient)
        path = f"/v1/transfers/{call.transfer_id}"
        try:
            transfer = await self._razorpay.patch(path, {"on_hold": False}, Transfer)
        except Refused as refusal:  # it may be off hold already, or reversed
            transfer = await self._razorpay.get(path, Transfer)
            return result_of(call, "refused", str(refusal), transfers=[transfer.fact()])
        return result_of(call, transfers=[transfer.fact()])

    async def send_payout(self, payee_key: str, call: calls.SendPayout) -> CallResult:
        await self._check_payable(call.recipient)
        body = {
            "account": call.recipient.account_id,
            "amount": call.amount_paise,
            "currency": "INR",
            "notes": {PAYEE_NOTE: payee_key, TRANSFER_NOTE: call.reference},
        }
        key = hashlib.sha256(f"{payee_key} {call.reference}".encode()).hexdigest()[:32]
        try:
            transfer = await self._razorpay.post("/v1/transfers", body, Transfer, {"X-Transfer-Idempotency": key})
        except Refused as refusal:  # it may come before the key is looked up, and so say nothing of an earlier try
            return result_of(call, "refused", str(refusal), transfers=await self._earlier_tries(call))
        return result_of(call, transfers=[transfer.fact()])

    async def _earlier_tries(self, call: calls.SendPayout) -> list[TransferFact]:
        if not call.doubt_until_ms:
            return []
        first_s, last_s = call.doubt_from_ms // 1000 - _CLOCK_SKEW_S, call.doubt_until_ms // 1000 + _CLOCK_SKEW_S
        try:
            made = await self._razorpay.get_all(
                f"/v1/transfers?from={first_s}&to={last_s}", Transfer, _SEARCH_PAGES_MAX
            )
        except Refused as refusal:  # the payout itself must not be taken for refused
            raise Deferred(f"an earlier try could not be looked for: {refusal}") from refusal
        to_payee = (fact for fact in map(Transfer.fact, made) if fact.recipient == call.recipient.account_id)
        return [fact for fact in to_payee if fact.is_direct and fact.reference == call.reference]

    async def fetch_dispute(self, _: str, call: calls.FetchDispute) -> CallResult:
        dispute = await self._razorpay.get(f"/v1/disputes/{call.dispute_id}", Dispute)
        return result_of(call, disputes=[dispute.fact()])

    async def capture_payment(self, _: str, call: calls.CapturePayment) -> CallResult:
        path, body = f"/v1/payments/{call.payment_id}", {"amount": call.amount_paise, "currency": "INR"}
        try:
            payment = await self._razorpay.post(f"{path}/capture", body, Payment)
        except Refused as refusal:  # it may be captured already
            payment = await self._razorpay.get(path, Payment)
            return result_of(call, "refused", str(refusal), payments=[payment.fact()])
        return result_of(call, payments=[payment.fact()])

    async def inspect_order(self, _: str, call: calls.InspectOrder) -> CallResult:
        path = f"/v1/orders/{call.razorpay_order_id}"
        order = await self._razorpay.get(f"{path}?expand[]=transfers", Order)
        if order.currency not in (None, "INR"):
            raise Refused(f"the order is in {order.currency}, not in INR")
        payments = [
            payment.fact() for payment in (await self._razorpay.get(f"{path}/payments", Collection[Payment])).items
        ]
        if order.status == "paid" and not any(payment.captured for payment in payments):
            raise Deferred("Razorpay does not list the order's payment yet")
        transfers, refunds = {fact.id: fact for fact in order.transfer_facts()}, list[RefundFact]()
        for paid in (f"/v1/payments/{payment.id}" for payment in payments if payment.captured):
            listed = await self._razorpay.get(f"{paid}/transfers", Collection[Transfer])
            transfers |= {transfer.id: transfer.fact() for transfer in listed.items}
            refunds += [refund.fact() for refund in await self._razorpay.get_all(f"{paid}/refunds", Refund)]
        return result_of(
            call,
            razorpay_order_id=order.id,
            order_amount_paise=order.amount or 0,
            noted_order_id=order.note(ORDER_NOTE),
            payments=payments,
            transfers=list(transfers.values()),
            refunds=refunds,
        )

    async def fetch_payment(self, _: str, call: calls.FetchPayment) -> CallResult:
        payment = await self._razorpay.get(f"/v1/payments/{call.payment_id}", Payment)
        return result_of(call, payments=[payment.fact()])

    async def fetch_payments(self, _: str, call: calls.FetchPayments) -> CallResult:
        payments = await self._razorpay.get(f"/v1/orders/{call.razorpay_order_id}/payments", Collection[Payment])
        return result_of(call, payments=[payment.fact() for payment in payments.items])

    async def fetch_transfer(self, _: str, call: calls.FetchTransfer) -> CallResult:
        transfer = await self._razorpay.get(f"/v1/transfers/{call.transfer_id}", Transfer)
        return result_of(call, transfers=[transfer.fact()])

    async def fetch_transfers(self, _: str, call: calls.FetchTransfers) -> CallResult:
        listed = await self._razorpay.get(f"/v1/payments/{call.payment_id}/transfers", Collection[Transfer])
        order = await self._razorpay.get(f"/v1/orders/{call.razorpay_order_id}?expand[]=transfers", Order)
        facts = {fact.id: fact for fact in (*(transfer.fact() for transfer in listed.items), *order.transfer_facts())}
        return result_of(call, transfers=list(facts.values()))

    async def _held(self, order_id: str, transfer: NewTransfer) -> dict[str, Any]:
        await self._check(transfer.recipient)
        return {
            "account": transfer.recipient.account_id,
            "amount": transfer.amount_paise,
            "currency": "INR",
            "on_hold": True,
            "notes": {ORDER_NOTE: order_id, TRANSFER_NOTE: transfer.reference, "transfer_type": transfer.kind},
            "linked_account_notes": [ORDER_NOTE],
        }

    async def _check_payable(self, recipient: Recipient) -> None:
        payee = await self._check(recipient)
        if payee is not None and payee.frozen:
            raise Blocked(f"{recipient.payee_key} is frozen")
        if payee is not None and payee.bank_change:
            raise Blocked(f"the bank details of {recipient.payee_key} are being changed")

    async def _check(self, recipient: Recipient) -> PayeeAccount | None:
        """The engine decided on the payee as it stood then. Only newer knowledge can overrule that."""
        now = await self._payee(recipient.payee_key)
        if now is not None and now.version > recipient.version and now.status != "active":
            raise Blocked(f"the account of {recipient.payee_key} is {now.status}: {now.last_error}")
        return now
