"""Works out who should hold what, and compares that with the gateway, the wallets and the books.

It imports nothing from the product. It is given what people did and were told, the gateway's own records,
the wallet credits that the platform made, and the published events.
"""

import json
from collections import Counter, defaultdict
from itertools import takewhile

from simulation.arithmetic import is_sold, platforms_own, restaurant_keeps_sale, shared_out, withheld_from_restaurant

# A call that was sent before a freeze can still arrive.
_CALL_IN_FLIGHT_MS = 60_000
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
        self.direct_transfers = [t for t in records["transfers"] if t["source"] == records["merchant_id"]]
        self.deducted = Counter({dispute["payment_id"]: dispute["amount_deducted"] for dispute in records["disputes"]})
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


def audit(order, gateway, credits, events, accounts, freezes):
    """Every way in which one order's money is wrong. `accounts` gives each payee's Razorpay account."""
    if not order.placed:
        return ["an order that was refused has events"] if events else []
    case = _Case(order, gateway, credits, events, accounts)
    if case.unfinished and order.meddled & {"release", "reverse"}:
        # No webhook reports either, so they come to light only when the transfer is next touched.
        return [*case.answers(), *case.customer()]
    checks = (case.answers, case.customer, case.payees, case.holds, case.books_match, case.taxes, case.statuses)
    return [*(problem for check in checks for problem in check()), *case.frozen(freezes)]


class _Case:
    def __init__(self, order, gateway, credits, events, accounts):
        self.order, self.events, self.accounts = order, events, accounts
        self.payments, self.transfers, self.refunds = (
            [item for gateway_id in order.razorpay_order_ids for item in kind[gateway_id]]
            for kind in (gateway.payments, gateway.transfers, gateway.refunds)
        )
        self.transfer_failed = not gateway.failures.isdisjoint(order.razorpay_order_ids)
        self.credited = Counter()
        for credit in credits:
            self.credited[credit.wallet] += credit.amount_paise if credit.order_id == order.id else 0
        self.charged_back = sum(gateway.deducted[payment["id"]] for payment in self.payments)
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
        self.withheld = sum(withheld_from_restaurant(order).values())
        self.restaurant_share -= self.withheld
        self.parts_online = sum(part["online"] for part in order.parts)
        self.parts_wallet = sum(part["amount"] for part in order.parts) - self.parts_online
        # What was returned by others leaves less online for a refund or a charge to come from.
        self.is_plain = not order.dispute and not any(act.startswith("refund") for act in order.meddled)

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
        paid -= self.credited["cash"] + by_hand + self.charged_back
        went_ahead = not self.refund_due and self.view["paid_at"]
        charge_online = min(order.charge_paise, self.online - self.parts_online)
        if order.charge_paise and not self.is_plain:
            charge_online = order.charge_paise - self._charge_from_wallet()
        due = (self.online - self.parts_online if went_ahead else charge_online) + order.tips["online"]
        yield from self._parts()
        if paid > due and not self.alerts & {"refund_failed", "refund_blocked_low_balance"}:
            yield f"the customer is still out of pocket by {paid - due}"
        elif paid > due and not order.refund_left_failed:
            yield f"the customer is still owed {paid - due} after an admin stepped in"
        elif paid < due:
            gifts = sum(refund["amount"] for refund in self.refunds if refund not in ours)
            said = self.alerts & {"refund_made_outside", "possible_double_refund", "payment_disputed"}
            if due - paid > gifts + self.charged_back or not said:
                yield f"the customer got back {due - paid} too much"
        if any(refund["status"] != "processed" for refund in self.refunds):
            yield "a refund is still pending"

        accepted = self.names & {"payment_captured", "paid_from_wallet"} or self.picked_up
        debited = order.amounts["wallet"] if order.wallet_debited or accepted else 0
        back = self.credited["promotional"]
        wallet_due = debited - (order.charge_paise - charge_online) if self.refund_due else self.parts_wallet
        if back != wallet_due and not (back == self.parts_wallet and paid > due):
            yield f"the promotional wallet got back {back} of {wallet_due}"

    def _parts(self):
        online, wallet = self.online, self.order.amounts["wallet"]
        for part in self.order.parts:
            if self.is_plain and part["online"] != (min(part["amount"], online) if online >= 100 else 0):
                yield f"{part['online']} of a refund of {part['amount']} went back online, of {online} left"
            online, wallet = online - part["online"], wallet - (part["amount"] - part["online"])
            if part["limit"] and self.total - online - wallet > part["limit"]:
                yield "more was refunded than the role's limit"
        if min(online, wallet) < 0:
            yield "the partial refunds exceed the payment"
        if dispute := self.order.dispute:
            refunds = [refund for refund in self.refunds if refund["payment_id"] == dispute["payment_id"]]
            amount = next(payment["amount"] for payment in self.payments if payment["id"] == dispute["payment_id"])
            last = max(refunds, key=lambda refund: refund["created_at"], default=None)
            is_late = last and last["receipt"] and last["created_at"] * 1000 > dispute["opened_ms"]
            if is_late and sum(refund["amount"] for refund in refunds) + self.charged_back > amount:
                yield "refunded although the bank had already returned the money"

    def _charge_from_wallet(self):
        """The platform was told, by how much of the wallet it was asked to credit."""
        asked = sum(c["amount_paise"] for c in self.view["wallet_credits"] if c["wallet"] == "promotional")
        return min(self.order.charge_paise, self.order.amounts["wallet"] - asked)

    def _borne(self):
        """What the restaurant and the driver bear of partial refunds, and of a lost dispute."""
        left = [self.restaurant_share, self.driver_share, self.total - self.restaurant_share - self.driver_share]
        lefts = [left]
        for part in self.order.parts:
            left = [a - b for a, b in zip(left, shared_out(part["amount"], part["borne_by"], left), strict=True)]
            lefts.append(left)
        dispute = self.order.dispute
        counts = dispute and dispute["payment_id"] == self.view["razorpay_payment_id"] and not self.refund_due
        lost = (0, 0)
        if counts:
            before = takewhile(lambda event: event.name != "payment_disputed", self.events)
            left_then = lefts[sum(event.name == "partial_refund_requested" for event in before)]
            lost = shared_out(self._loss(dispute["payment_id"]), dispute["borne_by"], left_then)
        return self.restaurant_share - left[0] + lost[0], self.driver_share - left[1] + lost[1]

    def _loss(self, payment_id):
        """A chargeback is no loss where it took the place of a partial refund."""
        returned = sum(refund["amount"] for refund in self.refunds if refund["payment_id"] == payment_id)
        returned += sum(
            e.amount_paise for e in self.events if (e.name, e.reference) == ("admin_manual_refund", payment_id)
        )
        unmet = self.parts_online - returned - self.credited["cash"]
        return self.charged_back - max(0, min(unmet, self.charged_back - (self.online - self.parts_online)))

    def payees(self):
        """Each payee has its share once: by a transfer released after it was earned, or as a payable."""
        order, closing = self.order, self.order.closing or {}
        earned, fundable = Counter(), Counter()
        platform_share = self.total - self.restaurant_share - self.driver_share
        restaurant_bears, driver_bears = self._borne()
        if self.picked_up:
            earned[order.restaurant] = self.restaurant_share - restaurant_bears
            fundable[order.restaurant] = order.inherited_transfer_paise or min(
                self.restaurant_share, self.online - self.driver_share - max(platform_share, 0)
            )
        if order.fulfilment == "delivery" and ("Deliver" in order.succeeded or closing.get("pay_driver")):
            earned[order.driver] = self.driver_share - driver_bears
            fundable[order.driver] = min(self.driver_share, self.online)
        charged = Counter()
        if closing and closing["borne_by"] != "platform":
            uncollected = self.total - order.amounts["wallet"] if order.is_cash else 0
            bearer = order.restaurant if closing["borne_by"] == "restaurant" else order.driver
            lost = earned.total() + (self.withheld if bearer == order.driver else 0)
            charged[bearer] = lost if closing["refund_customer"] else uncollected

        for account in set(self.accounts.values()):
            payees = [account, *(payee for payee, its in self.accounts.items() if its == account)]
            released = [t for t in self.transfers if t["recipient"] == account and not t["on_hold"] and _net(t)]
            got = sum(map(_net, released))
            owed = -sum(self.books["payables", payee] for payee in payees)
            share = sum(earned[payee] - charged[payee] + order.extras[payee] for payee in payees)
            if got + owed != share:
                yield f"{payees[1]} has {got} and is owed {owed}, but should end with {share}"
            if self._let_go_by_others():
                continue
            least, most = self._by_transfer(payees, earned, fundable)
            if got > most or (got < least and not self._could_not_transfer()):
                yield f"{payees[1]} was paid {got} by transfer instead of {least} to {most}"
            milestones = ("PickUp", "Deliver") if order.restaurant in payees else ("Deliver", "CloseUndelivered")
            earliest_ms = min((order.reported_ms[m] for m in milestones if m in order.reported_ms), default=0)
            if any(transfer["released_at"] * 1000 < earliest_ms for transfer in released):
                yield f"{payees[1]} was paid early"

    def _by_transfer(self, payees, earned, fundable):
        """The least and the most. What a payee bears comes out of its transfer, to the rupee, unless refused."""
        order = self.order
        made = sum(fundable[payee] for payee in payees if fundable[payee] >= 100)
        bears = self._borne()[order.restaurant not in payees]
        least = most = max(0, min(made - bears, sum(earned[payee] for payee in payees)))
        if not order.debtors.isdisjoint(payees):
            begun = (e for e in self.events if e.name == "debt_recovery_begun" and e.details["payee"] in payees)
            if recovered := sum(event.amount_paise for event in begun):
                least = made - recovered - bears
        if order.dispute and order.dispute["was_lost"]:  # it may have been won, or laid on another, since
            least -= self.total
        if least < made:
            least = 0 if least < 100 else least
            most = made if "reversal_left_as_debt" in self.names and "refusal" in order.suffered else most + 99
        if "share_left_as_payable" in self.names and (order.parts or self.refund_due):
            least = 0
        return least, min(most, made)

    def frozen(self, freezes):
        """Nothing is released to a frozen payee, or while the payment is known to be disputed."""
        if self._let_go_by_others():
            return
        periods = [freezes[payee] for payee in freezes if payee == self.order.restaurant]
        dispute = self.order.dispute
        if dispute and dispute["payment_id"] == self.view["razorpay_payment_id"]:
            known_ms = next((event.at_ms for event in self.events if event.name == "payment_disputed"), None)
            if known_ms is None:
                yield "a dispute was never reported"
                return
            disputed = [(known_ms, dispute["ended_ms"])]
        else:
            disputed = []
        for transfer in self.transfers:
            if not transfer["on_hold"] and _net(transfer):
                is_restaurants = transfer["recipient"] == self.accounts[self.order.restaurant]
                own = periods if is_restaurants else [freezes[d] for d in freezes if d == self.order.driver]
                for since_ms, until_ms in (*own, *disputed):
                    if since_ms + _CALL_IN_FLIGHT_MS < transfer["released_at"] * 1000 < until_ms - 1000:
                        yield "a transfer was released while it was frozen"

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
        moved -= sum(_net(transfer) + transfer["fees"] for transfer in self.transfers) + self.charged_back
        if self.books["disputes_open", ""]:
            yield "a dispute never ended"
        if self.books["gateway_balance", ""] != moved:
            yield f"the books moved our balance by {self.books['gateway_balance', '']}, and the gateway by {moved}"
        if self.books["cash_wallet", ""] != self.order.tips["cash"] - self.credited["cash"]:
            yield "the books and the cash wallet disagree"
        left = self.books["customer_funds", ""] or self.books["refunds_in_transit", ""]
        if left and "order_stalled" not in self.alerts:
            yield f"{left} of the customer's money is unaccounted for"

    def taxes(self):
        order = self.order
        due = {(account, ""): paise * is_sold(order) for account, paise in platforms_own(order).items()}
        for account, paise in withheld_from_restaurant(order).items():
            due[account, order.restaurant] = paise * restaurant_keeps_sale(order)
        for account, paise in due.items():
            if self.books[account] != -paise:
                yield f"{account[0]} was credited with {-self.books[account]} instead of {paise}"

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
        if before.startswith("refunded"):  # the bank sent it back, or took back what it had given the customer
            return "dispute_won" in self.names or (before == "refunded" and "refund_failed" in self.alerts)
        if after in ("refunded", "refund_failed"):
            if order.parts or order.charge_paise or order.dispute:  # nothing more was due, or an earlier part failed
                return True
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
