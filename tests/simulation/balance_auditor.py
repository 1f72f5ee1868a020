"""Checks one payee's balance against what its orders earned it and what really reached it.

Like the auditor of orders, which has checked each order's part, it imports nothing from the product.
"""

from collections import Counter, defaultdict

from simulation.arithmetic import at_rate, restaurant_keeps_sale, sale_of

# How late an order's word can reach its payee, behind a crashed engine.
_NEWS_LAG_MS = 20 * 60_000
_TRANSFER_FAILURES = ("transfer_failed", "driver_transfer_blocked_no_account")
# No transfer pays these, and they can be owed before the share is earned.
_BESIDE_THE_SHARE = ("payee_compensated", "tip_added")


def audit(balance, treasury, orders, gateway, journal):
    case = _Case(balance, treasury, orders, gateway, journal)
    return [problem for check in (case.total, case.payouts, case.never_overpaid) for problem in check()]


class _Case:
    def __init__(self, balance, treasury, orders, gateway, journal):
        self.balance, self.treasury, self.payee = balance, treasury, balance["payee"]
        self.orders = [order for order in orders if order.restaurant == self.payee and order.placed]
        self.transfers = [t for t in gateway.direct_transfers if t["notes"]["splitroute_payee"] == self.payee]
        self.paid = [transfer for transfer in self.transfers if transfer["processed_at"]]
        self.journal, self.own_books, self.from_orders = [], Counter(), 0
        self.failed_ms = {}
        kind = "restaurant" if self.payee.startswith("restaurants") else "delivery"
        for at_ms, event in journal:
            change = 0
            if event.name in _TRANSFER_FAILURES and event.details["transfer_type"] == kind:
                self.failed_ms.setdefault(event.key, at_ms)
            for line in event.postings:
                if line.party == self.payee and line.account in ("payables", "cash_collected"):
                    change -= line.amount_paise
                if event.key == self.payee:
                    self.own_books[line.account] += line.amount_paise
            if change:
                self.journal.append((at_ms, event, change))
                self.from_orders += change if event.key != self.payee else 0

    def total(self):
        payee, treasury = self.payee, self.treasury
        exempt = [
            order for order in self.orders if restaurant_keeps_sale(order) and not order.tds_withheld and order.rates
        ]
        is_past = "tds" in treasury.rates and sum(map(sale_of, exempt)) > treasury.tds_threshold_paise
        caught_up = sum(at_rate(order, "tds", sale_of(order)) for order in exempt) if is_past else 0
        if "tds" in treasury.rates and payee in treasury.without_pan:
            if exempt:
                yield "exempt from TDS without a PAN"
        elif "tds" in treasury.rates and not is_past and any(order.tds_withheld for order in self.orders):
            yield "TDS was withheld below the threshold"
        reached = sum(t["amount"] - t["amount_reversed"] for t in self.paid) + treasury.paid_by_bank[payee]
        due = self.from_orders + treasury.opening[payee] + treasury.adjusted[payee] - caught_up - reached
        if self.balance["balance_paise"] != due:
            yield f"the balance is {self.balance['balance_paise']}, but should be {due}"
        if (booked := sum(change for _, _, change in self.journal)) != due:
            yield f"the books say {booked}, but should say {due}"
        if self.balance["waiting_paise"] or self.balance["returning_paise"]:
            yield "part of the balance is still waiting for an order"

    def payouts(self):
        for run_id, count in Counter(t["notes"]["splitroute_transfer"] for t in self.transfers).items():
            if count > 1:
                yield f"{run_id} paid twice"
        since_ms, until_ms = self.treasury.freezes.get(self.payee, (0, 0))
        for transfer in self.transfers:
            if transfer["amount"] > self.treasury.approved[self.payee, transfer["notes"]["splitroute_transfer"]]:
                yield "more was paid out than was approved"
        for _, event, _ in self.journal:
            if event.name == "payout_begun" and since_ms < event.at_ms < until_ms:
                yield "paid out while frozen"
        if self.own_books["payouts_in_transit"]:
            yield "a payout never ended"
        if self.own_books["gateway_balance"] != -sum(t["amount"] + t["fees"] for t in self.paid):
            yield "the books and the gateway disagree on payouts"

    def never_overpaid(self):
        """No payout is of more than was owed, not counting a share that a later transfer went on to pay."""
        to_be_transferred = Counter()
        for _, event, change in self.journal:
            to_be_transferred[event.key] -= change if event.name == "transfer_processed" else 0
        by_order, history, from_orders, own = defaultdict(int), [(0, 0)], 0, 0
        lasting, beside_the_share = Counter(), Counter()
        for at_ms, event, change in self.journal:
            if event.key != self.payee:
                key = event.key
                by_order[key] += change
                to_be_transferred[key] += change if event.name == "transfer_processed" else 0
                passing = to_be_transferred[key] if self.failed_ms.get(key, at_ms + 1) <= at_ms else 0
                beside_the_share[key] += max(change, 0) if event.name in _BESIDE_THE_SHARE else 0
                from_orders -= lasting[key]
                lasting[key] = min(by_order[key], max(beside_the_share[key], by_order[key] - passing))
                from_orders += lasting[key]
                history.append((at_ms, from_orders))
                continue
            own += change
            known = [paise for when_ms, paise in history if when_ms < at_ms - _NEWS_LAG_MS][-1:]
            known += [paise for when_ms, paise in history if when_ms >= at_ms - _NEWS_LAG_MS]
            if event.name in ("payout_begun", "payout_paid") and max(known) + own < 0:
                yield f"{event.details['run_id']} paid {-max(known) - own} more than was owed"
