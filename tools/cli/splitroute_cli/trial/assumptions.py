"""What splitroute assumes about Razorpay, and what to do where that is wrong."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

# "differs" is an answer that needs no change, since splitroute works either way.
Verdict = Literal["held", "failed", "differs", "not_checked"]


class Assumption(NamedTuple):
    claim: str
    advice: str = ""
    relied_on: bool = True
    out_of_reach: str = ""  # why one order cannot show it


_EITHER_WAY = "Nothing to change: "
ASSUMPTIONS = {
    "mixed_transfers": Assumption(
        "A payment takes a transfer when its order had one",
        "Set SPLITROUTE_RESTAURANT_TRANSFER_SOURCE=payment, or every driver's share becomes a payable.",
    ),
    "order_transfers_held": Assumption(
        "An order's transfers are processed and stay on hold",
        "Set SPLITROUTE_RESTAURANT_TRANSFER_SOURCE=payment, and ask Razorpay's support why the hold was dropped.",
    ),
    "fees_may_exceed_payment": Assumption(
        "Transfers may use the whole payment, and the balance covers the fees",
        "No setting helps. Keep the balance funded and the platform's share above the fees, or a share is a payable.",
    ),
    "reversal_frees_transfer_cap": Assumption(
        "A reversal frees that much of the payment again",
        "No setting helps. When an order changes its driver, the second driver's share may be a payable.",
    ),
    "repeated_release": Assumption(
        "A repeated release is harmless",
        "No setting helps. Ask Razorpay's support before going live.",
    ),
    "list_lag": Assumption(
        "A write shows in Razorpay's lists within SPLITROUTE_LIST_LAG_SECONDS",
        "Raise SPLITROUTE_LIST_LAG_SECONDS, and run this again.",
    ),
    "partial_refund": Assumption(
        "A payment with several transfers takes a partial refund, which leaves them alone",
        "No setting helps. Ask Razorpay's support before going live.",
    ),
    "refund_after_reversal": Assumption(
        "A held transfer can be taken back, and its payment refunded",
        "No setting helps. Canceled orders could not be refunded, so do not go live.",
    ),
    "refund_idempotency": Assumption(
        "A refund sent twice under one idempotency key is made once",
        "No setting helps. Refunds are still listed before every attempt; ask Razorpay's support before going live.",
    ),
    "instant_refunds": Assumption(
        "A refund at optimum speed is instant",
        "It arrives at normal speed. Ask Razorpay for instant refunds, or set RAZORPAY_REFUND_SPEED=normal.",
        relied_on=False,
    ),
    "reverse_all": Assumption(
        "A refund with reverse_all takes back every held transfer",
        _EITHER_WAY + "splitroute reverses each itself. After a refund in the dashboard, look for held transfers.",
        relied_on=False,
    ),
    "payment_lists_order_transfers": Assumption(
        "A payment's list includes its order's transfers", _EITHER_WAY + "splitroute reads both.", relied_on=False
    ),
    "payment_notes": Assumption(
        "An order's notes reach its payment", _EITHER_WAY + "splitroute matches by the order's id.", relied_on=False
    ),
    "repeated_receipt": Assumption(
        "Two orders may have one receipt", _EITHER_WAY + "splitroute never repeats a receipt.", relied_on=False
    ),
} | {
    name: Assumption(claim, out_of_reach=f"it needs {needs}")
    for name, claim, needs in (
        ("inactive_recipient", "A new or inactive account is refused, at once or later", "such an account"),
        ("low_balance_transfer", "A transfer fails cleanly when the balance is low", "an empty balance"),
        ("transfer_retry", "A failed order transfer is retried, under its id or another", "a failure, and a day"),
        ("failed_refund", "A payment can be refunded again after a failed refund", "a bank to fail a refund"),
        ("refund_status_order", "A refund may be processed and failed in either order", "a bank to fail a refund"),
        ("bank_change", "An active account's bank can be changed", "a change to a linked account"),
        ("processed_is_final", "A processed transfer never fails, and a reversal returns no fee", "a settlement"),
        ("idempotency_key_life", "A refund's idempotency key may expire", "days"),
    )
}


class Finding(NamedTuple):
    name: str
    claim: str
    verdict: Verdict
    saw: str
    advice: str


@dataclass
class Findings:
    _by_name: dict[str, Finding] = field(default_factory=dict)

    def note(self, name: str, held: bool, saw: str, *, avoided_by: str = "") -> None:
        """`avoided_by` is a setting, already made, under which the answer does not matter."""
        claim, advice, relied_on, _ = ASSUMPTIONS[name]
        if avoided_by:
            advice, relied_on = f"{_EITHER_WAY}keep {avoided_by}.", False
        verdict: Verdict = "held" if held else "failed" if relied_on else "differs"
        self._by_name[name] = Finding(name, claim, verdict, saw, "" if held else advice)

    def skip(self, name: str, why: str) -> None:
        self._by_name[name] = Finding(name, ASSUMPTIONS[name].claim, "not_checked", why, "")

    def all(self) -> list[Finding]:
        return [
            self._by_name.get(name) or Finding(name, each.claim, "not_checked", each.out_of_reach or "not reached", "")
            for name, each in ASSUMPTIONS.items()
        ]
