"""Works out who should hold what, and compares that with the gateway, the wallets and the books.

It imports nothing from the product. It is given what people did and were told, the gateway's own records,
the wallet credits that the platform made, and the published events.
"""

import json
from collections import Counter, defaultdict

_NEXT_STATUS = {
    "unpaid": {"processing", "paid_held", "refund_pending"},
    "processing": {"unpaid", "paid_held", "refund_pending"},
    "paid_held": {"partially_released", "paid", "refund_pending"},
    "partially_released": {"paid"},
    "paid": set(),
    "refund_pending": {"refunded", "refund_failed", "refunded_to_wallet"},
    "refund_failed": {"refund_pending", "refunded", "refunded_to_wallet"},
    "refunded": set(),
    "refunded_to_wallet": set(),
}


class Gateway:
    """The gateway's records, by Razorpay order."""

    def __init__(self, records):
        self.payments, self.transfers, self.refunds = defaultdict(list), defaultdict(list), defaultdict(list)
        self.failures = set()
        order_of = {payment["id"]: payment["order_id"] for payment in records["payments"]}
        for payment in records["payments"]:
            if payment["captured"]:
                self.payments[payment["order_id"]].append(payment)
        for transfer in records["transfers"]:
            gateway_id = order_of.get(transfer["source"], transfer["source"])
            if transfer["processed_at"]:
                self.transfers[gateway_id].append(transfer)
            elif transfer["status"] == "failed":
                self.failures.add(gateway_id)
        for refund in records["refunds"]:
            if refund["status"] != "failed":
                self.refunds[order_of[refund["payment_id"]]].append(refund)


def audit(order, gateway, credits, events, accounts):
    """Every way in which one order's money is wrong. `accounts` gives each payee's Razorpay account."""
    if not order.placed:
        return ["an order that was refused has events"] if events else []
    case = _Case(order, gateway, credits, events, accounts)
    if case.unfinished and order.meddled & {"release", "reverse"}:
        # No webhook reports either, so they come to light only when the transfer is next touched.
        return [*case.answers(), *case.customer()]
    checks = (case.answers, case.customer, case.payees, case.holds, case.books_match, case.statuses)
    return [problem for check in checks for problem in check()]


class _Case:
    def __init__(self, order, gateway, credits, events, accounts):
        self.order, self.events, self.accounts = order, events, accounts
        self.payments, self.transfers, self.refunds = (
            [item for gateway_id in order.razorpay_order_ids for item in kind[gateway_id]]
            for kind in (gateway.payments, gateway.transfers, gateway.refunds)
        )
        self.transfer_failed = not gateway.failures.isdisjoint(order.razorpay_order_ids)
        self.credited = Counter({c.wallet: c.amount_paise for c in credits if c.order_id == order.id})
        self.names = {event.name for event in events}
        self.alerts = {event.name for event in events if event.alert}
        self.view = json.loads(next(event.snapshot for event in reversed(events) if event.snapshot))
        self.books = Counter()
        for event in events:
            for line in event.postings:
                self.books[line.account, line.party] += line.amount_paise

        done, a = order.succeeded, order.amounts
        self.canceled = self.view["order_status"] == "canceled"
        self.picked_up = bool(done & {"PickUp", "Deliver"})
        self.complete = "Deliver" in done or (self.picked_up and order.fulfilment != "delivery")
        self.refund_due = self.canceled or bool(order.closing and order.closing["refund_customer"])
        self.unfinished = not (self.canceled or self.complete or order.closing)
        self.total = sum(a[part] for part in ("food", "packaging", "delivery", "tip", "handling_fee", "tax"))
        self.total += a["additional_charge"] - a["discount"]
        self.online = 0 if order.is_cash else self.total - a["wallet"]
        ride = (a["delivery"] if a["driver_pay"] is None else a["driver_pay"]) + a["tip"]
        self.driver_share = ride if order.fulfilment == "delivery" else 0
        self.restaurant_share = a["food"] + a["packaging"] - a["discount"] + a["platform_discount"]
        self.restaurant_share += ride - self.driver_share + (0 if order.platform_remits_tax else a["tax"])

    def answers(self):
        done = self.order.succeeded
        asked_to_cancel = done & {"Cancel", "Reject", "ReportRestaurantClosed"}
        if self.canceled and self.picked_up:
            yield "canceled although its pickup was accepted"
        if asked_to_cancel and not self.canceled:
            yield "not canceled although the caller was told so"
        if self.canceled and not asked_to_cancel and "Accept" in done:
            yield "timed out although it was accepted"
        if "a Kafka command without an ending" in done:
            yield "a Kafka command was never applied or refused"
        if self.unfinished and "order_stalled" not in self.alerts:
            yield "neither finished nor waiting on an alert"
        if self.picked_up and self.online and not self.payments:
            yield "picked up without being paid"

    def customer(self):
        """The customer ends up having paid the online amount for an order that went ahead, and otherwise nothing."""
        order = self.order
        by_hand = sum(event.amount_paise for event in self.events if event.name == "admin_manual_refund")
        ours = [refund for refund in self.refunds if refund["receipt"]]
        paid = sum(p["amount"] for p in self.payments) - sum(r["amount"] for r in self.refunds)
        paid -= self.credited["cash"] + by_hand
        went_ahead = not self.refund_due and self.view["paid_at"]
        due = self.online if went_ahead else 0
        if paid > due and not self.alerts & {"refund_failed", "refund_blocked_low_balance"}:
            yield f"the customer is still out of pocket by {paid - due}"
        elif paid > due and not order.refund_left_failed:
            yield f"the customer is still owed {paid - due} after an admin stepped in"
        elif paid < due:
            gifts = sum(refund["amount"] for refund in self.refunds if refund not in ours)
            if due - paid > gifts or not self.alerts & {"refund_made_outside", "possible_double_refund"}:
                yield f"the customer got back {due - paid} too much"
        if any(refund["status"] != "processed" for refund in self.refunds):
            yield "a refund is still pending"

        accepted = self.names & {"payment_captured", "paid_from_wallet"} or self.picked_up
        debited = order.amounts["wallet"] if order.wallet_debited or accepted else 0
        back = self.credited["promotional"]
        if back != (debited if self.refund_due else 0) and not (back == 0 and paid > due):
            yield f"the promotional wallet got back {back} of {debited}"

    def payees(self):
        """Each payee has its share once: by a transfer released after it was earned, or as a payable."""
        order, closing = self.order, self.order.closing or {}
        earned, fundable = Counter(), Counter()
        platform_share = self.total - self.restaurant_share - self.driver_share
        if self.picked_up:
            earned[order.restaurant] = self.restaurant_share
            fundable[order.restaurant] = order.inherited_transfer_paise or min(
                self.restaurant_share, self.online - self.driver_share - max(platform_share, 0)
            )
        if order.fulfilment == "delivery" and ("Deliver" in order.succeeded or closing.get("pay_driver")):
            earned[order.driver] = self.driver_share
            fundable[order.driver] = min(self.driver_share, self.online)
        charged = Counter()
        if closing and closing["borne_by"] != "platform":
            uncollected = self.total - order.amounts["wallet"] if order.is_cash else 0
            bearer = order.restaurant if closing["borne_by"] == "restaurant" else order.driver
            charged[bearer] = earned.total() if closing["refund_customer"] else uncollected

        for account in set(self.accounts.values()):
            payees = [account, *(payee for payee, its in self.accounts.items() if its == account)]
            released = [t for t in self.transfers if t["recipient"] == account and not t["on_hold"] and _net(t)]
            got = sum(map(_net, released))
            owed = -sum(self.books["payables", payee] for payee in payees)
            share = sum(earned[payee] - charged[payee] for payee in payees)
            if got + owed != share:
                yield f"{payees[1]} has {got} and is owed {owed}, but should end with {share}"
            if self._let_go_by_others():
                continue
            expected = sum(fundable[payee] for payee in payees if fundable[payee] >= 100)
            if got > expected or (got < expected and not self._could_not_transfer()):
                yield f"{payees[1]} was paid {got} by transfer instead of {expected}"
            milestones = ("PickUp", "Deliver") if order.restaurant in payees else ("Deliver", "CloseUndelivered")
            earliest_ms = min((order.reported_ms[m] for m in milestones if m in order.reported_ms), default=0)
            if any(transfer["released_at"] * 1000 < earliest_ms for transfer in released):
                yield f"{payees[1]} was paid early"

    def holds(self):
        names = [(t["source"], t["notes"]["splitroute_transfer"]) for t in self.transfers if t["notes"]]
        if len(names) != len(set(names)) and "late request" not in self.order.suffered:
            yield "a transfer was made twice"
        held = sum(_net(transfer) for transfer in self.transfers if transfer["on_hold"])
        if held and not self.unfinished:
            yield f"{held} is still on hold"
        booked = sum(paise for (account, _), paise in self.books.items() if account == "transfers_held")
        if booked != held:
            yield f"the books hold {booked}, and the gateway {held}"

    def books_match(self):
        if any(sum(line.amount_paise for line in event.postings) for event in self.events):
            yield "an event's postings do not balance"
        moved = sum(p["amount"] - p["fee"] for p in self.payments) - sum(r["amount"] for r in self.refunds)
        moved -= sum(_net(transfer) + transfer["fees"] for transfer in self.transfers)
        if self.books["gateway_balance", ""] != moved:
            yield f"the books moved our balance by {self.books['gateway_balance', '']}, and the gateway by {moved}"
        if self.books["cash_wallet", ""] != -self.credited["cash"]:
            yield "the books and the cash wallet disagree"
        left = self.books["customer_funds", ""] or self.books["refunds_in_transit", ""]
        if left and "order_stalled" not in self.alerts:
            yield f"{left} of the customer's money is unaccounted for"

    def statuses(self):
        status = "unpaid"
        for event in self.events:
            after = event.details.get("payment_status", status)
            if after != status and after not in _NEXT_STATUS[status] and not self._may_skip(status, after):
                yield f"payment_status went from {status} to {after}"
            status = after
        if self.complete and status != "paid":
            yield f"complete, but payment_status is {status}"

    def _may_skip(self, before, after):
        """The moves beyond the ordinary ones, each with the cause that allows it."""
        order = self.order
        if after.startswith("refund") and before in ("partially_released", "paid"):
            return order.closing is not None
        if before == "refunded":
            return bool(self.alerts & {"refund_failed"})  # the bank sent it back
        if after in ("refunded", "refund_failed"):
            return not self.online or bool(order.meddled) or "transfer_released_outside" in self.alerts
        # Several steps in one decision: news that was waiting, or an order with no transfers to wait for.
        return before in ("unpaid", "processing") and after in ("partially_released", "paid")

    def _let_go_by_others(self):
        hold_dropped = "drop_hold" in self.order.suffered and "transfer_released_outside" in self.alerts
        return hold_dropped or bool(self.order.meddled & {"release", "transfer"})

    def _could_not_transfer(self):
        """Something stood in the way, and the product said so."""
        obstacle = self.transfer_failed or self.order.suffered & {"refusal", "payee trouble"} or self.order.meddled
        said = {
            "transfer_failed",
            "driver_transfer_blocked_no_account",
            "share_became_payable",
            "transfer_reversed_outside",
        }
        return bool(obstacle and self.alerts & said)


def _net(transfer):
    return transfer["amount"] - transfer["amount_reversed"]
