"""The auditor must be able to fail. Each bug here is written into the real code, one at a time, and must be caught."""

import inspect
import textwrap

import pytest

from simulation.clock import Clock, Task
from simulation.day import run_world
from simulation.test_seeds import QUICK_SEEDS
from splitroute_common.razorpay import caller
from splitroute_engine import work
from splitroute_engine.order import (
    capture,
    clawback,
    confirmation,
    delivery,
    mailbox,
    parts,
    placing,
    postings,
    refund,
    shares,
    split,
    transfers,
    wallet,
)
from splitroute_engine.payee import balance, payouts
from splitroute_engine.turn import BrokenInvariant, Subject
from splitroute_transfers.money import MoneyCalls

BUGS = {
    "a capture that is reported twice is counted twice": (
        capture.observe,
        'if payment.status == "captured":',
        "if False:",
    ),
    "a superseded cart's payment is accepted": (capture._captured, ' or paid_through.status != "open"', ""),
    "a payment of the wrong amount is accepted": (capture._captured, " or amount != paid_through.amount_paise", ""),
    "a canceled order's shares are released": (delivery._require_ready, "require_paid(order)", "pass"),
    "the driver is paid at pickup": (
        delivery.pick_up,
        'earn(turn, "restaurant")',
        '[earn(turn, k) for k in ("restaurant", "delivery")]',
    ),
    "a transfer is resent with no look-up": (work._dispatch, "work.doubt_until_ms > 0 or ", ""),
    "a lagging list is believed": (work._missed, "work.sent_ms >= work.doubt_until_ms", "True"),
    "a replayed call is made again": (caller.reason_not_to_call, "not isinstance(call, REPEATABLE_CALLS)", "False"),
    "transfers are created without a hold": (MoneyCalls._held, '"on_hold": True', '"on_hold": False'),
    "the first driver's transfer is kept after reassignment": (shares.drop_transfers, '"surplus"', '"outside"'),
    "the wallet fallback also returns the wallet's part": (
        refund._fall_back_to_wallet,
        'repay(order, payment, "wallet")',
        'repay(order, payment, "wallet") + order.terms.amounts.wallet',
    ),
    "a wallet that was never debited is credited": (wallet.plan, "order.wallet_debited and ", ""),
    "the restaurant is funded before the platform": (split.split, " - max(platform, 0)", ""),
    "an accepted order still times out": (
        confirmation.watch_the_clock,
        'order.status != "pending"',
        "order.is_picked_up or order.is_canceled",
    ),
    "early news is never looked at again": (mailbox.try_again, "turn.state.early_commands", "[]"),
    "a reversal is assumed, not confirmed": (transfers.concluded, 'REVERSE and result.outcome == "done"', "REVERSE"),
    "a replayed accrual is counted again": (Subject.hears, "return False", "pass"),
    "a repeated partial refund is made again": (parts.refund_part, "earlier(order.parts,", "earlier([],"),
    "a payout leaves the balance only once it is paid": (payouts._entries, 'payout.status == "sending"', "False"),
    "a failed payout never returns to the balance": (payouts._entries, '== "sending"', '!= "paid"'),
    "a run pays what was approved, whatever is owed by then": (
        payouts.pay_out,
        "min(command.amount_paise, payee.available_paise)",
        "command.amount_paise",
    ),
    "a disputed order's shares are released": (transfers._release_waits, "order.is_disputed(order.payment_id) or ", ""),
    "a partial reversal is resent with no look-up": (clawback.need, "look=fetch, ", ""),
    "TDS is caught up before the threshold": (balance._count_towards_threshold, "> accrual.tds_threshold_paise", "> 0"),
    "another coupon is taken for a repeat": (placing._discounts_of, "(discount.code, ", '("", '),
    "withheld tax goes unbooked if the order never arrives": (postings._undelivered, "order.sale_stands", "False"),
    "a role's limit is for each refund": (parts._require_within, "given + amount_paise >", "amount_paise >"),
}

# Tried first, only to save time.
CAUGHT_BY = {"a lagging list is believed": 38}


class TidyClock(Clock):
    """A run that ends early leaves coroutines that never began, and Python would warn of each."""

    def run_until(self, *arguments):
        try:
            super().run_until(*arguments)
        except BrokenInvariant:
            for _, _, action, given in list(self._agenda):
                if action == self.spawn:
                    given[0].close()
                elif isinstance(task := getattr(action, "__self__", None), Task):
                    task.kill()
            raise


def plant(monkeypatch, function, right, wrong):
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(right) == 1, "the code has changed: plant this bug another way"
    defined = {}
    exec(source.replace(right, wrong), function.__globals__, defined)
    monkeypatch.setattr(function, "__code__", defined[function.__name__].__code__)


def is_caught(seed):
    try:
        return bool(run_world(seed)[1])
    except BrokenInvariant:  # the engine's own check, which would have parked the order
        return True


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(monkeypatch, bug):
    monkeypatch.setattr("simulation.world.Clock", TidyClock)
    plant(monkeypatch, *BUGS[bug])

    assert any(is_caught(seed) for seed in sorted(QUICK_SEEDS, key=lambda seed: seed != CAUGHT_BY.get(bug)))
