"""Ways for Razorpay's records to differ from ours. Each returns the findings that it must cause, and words in each."""

from msgspec.structs import replace

from splitroute_common.rupees import rupees
from splitroute_schemas import finance


class Plants:
    """No two use the same order or settlement."""

    def __init__(self, month, since_s):
        self._month, self._gateway, self._since_s = month, month.gateway, since_s
        self._keys = {event.reference: event.key for _, event in month.world.ledger.journal}
        self._used = set()
        self.hidden = set()

    @property
    def _state(self):
        return self._gateway.core._world.state

    def take(self, kind, old=False, **fields):
        for each in reversed(self._month.ours(kind, **fields)):
            key = self._keys.get(each["id"], "/")
            is_right_age = (
                each["created_at"] < self._since_s - 20 * 86_400 if old else each["created_at"] > self._since_s
            )
            if (
                is_right_age
                and each["amount"] > 2000
                and "/" not in key
                and key not in self._used
                and self._is_plain(key)
            ):
                self._used.add(key)
                return getattr(self._state, kind)[each["id"]]
        raise AssertionError(f"the world has no more {kind} with {fields}")

    def _is_plain(self, key):
        order = self._month.world.platform.view(key)
        return order["order_status"] == "delivered" and not (order["refunds"] or order["disputes"])

    def payment(self):
        return self.take("payments", status="captured")

    def transfer(self, **fields):
        return self.take(
            "transfers", **{"status": "processed", "on_hold": False, "settlement_status": "pending"} | fields
        )

    def prepare(self):
        """While webhooks still arrive: refunds, a dispute and payouts that both sides know of."""
        for account_id in self._state.accounts.ids:
            self._gateway.do("set_balance", 100_000_000, account_id=account_id)  # for reversals
        self._refunds = [self._refund(self.payment()) for _ in range(4)]
        self._disputes = [self._gateway.do("open_dispute", self.payment().id)["id"] for _ in range(2)]
        self._lost = self._gateway.do("open_dispute", self.payment().id)["id"]
        self._gateway.do("move_dispute", self._lost, "lost")
        self._month.finish(self._pay_out("run-a"), self._pay_out("run-b"))

    async def _pay_out(self, name):
        ask, now_ms, payee = self._month.world.platform.ask, self._month.clock.now_ms, "restaurants/other"
        asked = {"kind": "adjustment", "reason": "Agreed", "requested_by": "a1", "approved_by": "a2"}
        await ask(payee, finance.AdjustBalance, idempotency_key=name, requested_ms=now_ms, amount_paise=5000, **asked)
        run = {"run_id": name, "run_ms": now_ms, "method": "direct_transfer", "admin": "a2"}
        assert not (await ask(payee, finance.PayOut, amount_paise=5000, **run)).code

    def _refund(self, payment):
        return self._gateway.by_hand("POST", f"/v1/payments/{payment.id}/refund", {"amount": 1200})["id"]

    def _payouts(self):
        return [
            t
            for t in self._state.transfers.by_id.values()
            if t.notes.get("splitroute_transfer", "") in ("run-a", "run-b")
        ]

    def unheard(self):
        """What really happens, with no webhook to say so."""
        by_hand, do = self._gateway.by_hand, self._gateway.do
        yield "refund_missing_from_books", self._refund(self.payment()), "₹12.00, processed"
        yield "refund_status", do("fail_refund", self._refunds[0])["id"], "processed in our books, and failed"
        yield "dispute_missing_from_books", do("open_dispute", self.payment().id)["id"], "open"
        yield "dispute_status", do("move_dispute", self._lost, "won")["id"], "lost in our books, and won"
        extra = {"transfers": [{"account": self._month.account_of("drivers/d1"), "amount": 100, "currency": "INR"}]}
        made = next(
            filter(None, (by_hand("POST", f"/v1/payments/{self.payment().id}/transfers", extra) for _ in "123"))
        )
        yield "transfer_missing_from_books", made["items"][0]["id"], "₹1.00, processed"
        for kind, transfer in (
            ("transfer", self.transfer(old=True, settlement_status="settled")),
            ("payout", self._payouts()[0]),
        ):
            assert by_hand("POST", f"/v1/transfers/{transfer.id}/reversals", {"amount": 300})
            yield f"{kind}_reversal", transfer.id, "₹0.00 in our books, and ₹3.00"
        (transfer := self.transfer()).fees += 7
        self._row_of(transfer.id).change -= 7
        yield "transfer_fee", transfer.id, rupees(transfer.fees)

    def in_entities(self):
        """What no webhook could put right."""
        (payment := self.payment()).amount += 1
        yield "payment_amount", payment.id, f"{rupees(payment.amount - 1)} in our books, and {rupees(payment.amount)}"
        (payment := self.payment()).fee += 100
        yield "payment_fee", payment.id, f"{rupees(payment.fee - 100)} in our books, and {rupees(payment.fee)}"
        (payment := self.payment()).status = "failed"
        yield "payment_status", payment.id, "captured in our books, and failed"
        (transfer := self.transfer()).amount -= 1
        yield "transfer_amount", transfer.id, f"and {rupees(transfer.amount)} at Razorpay"
        (transfer := self.transfer()).recipient = self._month.account_of("restaurants/other")
        yield "transfer_recipient", transfer.id, f"and {transfer.recipient} at Razorpay"
        (transfer := self.transfer()).status = "failed"
        yield "transfer_status", transfer.id, "processed in our books, and failed"
        transfer = self.transfer()
        assert self._gateway.by_hand("PATCH", f"/v1/transfers/{transfer.id}", {"on_hold": True})
        yield "transfer_hold", transfer.id, "released in our books, and on hold"
        (payout := self._payouts()[0]).amount_reversed = 0
        yield "payout_reversal", payout.id, "₹3.00 in our books, and ₹0.00"
        (payout := self._payouts()[1]).amount = 50_000
        yield "payout_amount", payout.id, "₹50.00 in our books, and ₹500.00"
        direct = {"account": self._month.account_of("drivers/d2"), "amount": 4200, "currency": "INR"}
        yield "payout_made_outside", self._gateway.by_hand("POST", "/v1/transfers", direct)["id"], "₹42.00"
        (refund := self._state.refunds[self._refunds[1]]).amount = 2400
        yield "refund_amount", refund.id, "₹12.00 in our books, and ₹24.00"
        (refund := self._state.refunds[self._refunds[2]]).status = "pending"
        yield "refund_status", refund.id, "processed in our books, and pending"
        gone = ("payment", self.payment().id), ("transfer", self.transfer().id), ("refund", self._refunds[3])
        for kind, entity_id in (*gone, ("dispute", self._disputes[0])):
            self._hide(getattr(self._state, f"{kind}s"), entity_id)
            yield f"{kind}_missing_at_gateway", entity_id, "does not exist"

    def in_settlements(self):
        state = self._state
        short, wrong, twice = [each for each in state.settlements.by_id.values() if each.created_at > self._since_s][
            -3:
        ]
        short.movements.remove(next(row for row in short.movements if row.change))
        yield "settlement_total", short.id, f"its amount is {rupees(short.amount)}"
        short.utr, told = "another0utr", short.utr
        yield "settlement_utr", short.id, f"reported as {told}, and is another0utr"

        row = next(row for row in wrong.movements if row.kind == "payment" and self._is_unused(row.entity_id))
        row.change, wrong.amount = row.change - 250, wrong.amount - 250
        yield "row_amount", row.entity_id, f"+{rupees(row.change + 250)}, and in Razorpay's settlement report by"
        yield "settlement_amount", wrong.id, f"is now {rupees(wrong.amount)}"

        row = next(row for row in wrong.movements if row.kind == "transfer" and self._is_unused(row.entity_id))
        adjustment = replace(
            row, kind="adjustment", entity_id="adj_Planted0000001", change=-row.change, description="Goodwill"
        )
        twice.movements += [row, adjustment]
        yield "settled_twice", row.entity_id, " and ".join(sorted((wrong.id, twice.id)))
        yield "adjustment_unexplained", adjustment.entity_id, "Goodwill"

        latest = {each.recipient: each for each in state.recipient_settlements.by_id.values()}
        (paid := latest[self._month.account_of("restaurants/r1")]).amount += 10_000_000
        yield "recipient_settlement_total", paid.id, rupees(paid.amount)
        yield "settlement_amount", paid.id, f"is now {rupees(paid.amount)}"
        (paid := latest[self._month.account_of("restaurants/r2")]).utr = None
        yield "settlement_without_utr", paid.id, rupees(paid.amount)
        failed = self._gateway.do("fail_settlement", latest[self._month.account_of("drivers/d1")].id)
        yield "recipient_settlement_failed", failed["id"], rupees(failed["amount"])

    def _is_unused(self, entity_id):
        return entity_id in self._keys and self._keys[entity_id] not in self._used

    def _row_of(self, entity_id):
        return next(row for row in self._state.unsettled_movements if row.entity_id == entity_id)

    def _hide(self, table, entity_id):
        """From lists. The simulator's own look-ups still need it, so the caller refuses fetches of what is `hidden`."""
        table.ids.remove(entity_id)
        self.hidden.add(entity_id)
