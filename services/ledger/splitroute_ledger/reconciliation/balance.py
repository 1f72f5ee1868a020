"""Whether the balance covers the refunds that Razorpay has yet to accept. No call reads it, so it is our estimate."""

from typing import NamedTuple

from splitroute_common.rupees import rupees
from splitroute_ledger.reconciliation.run import Run

ALERT = "balance_too_low"

# Once its settlements are booked, `gateway_balance` is the sum of our rows that Razorpay has not settled.
_UNSETTLED = (
    "SELECT coalesce(sum(debit_paise - credit_paise), 0)::bigint FROM balances WHERE account = 'gateway_balance'"
)
# What a canceled order still holds is reversed before its refund is asked for.
_OWED = r"""
SELECT coalesce(sum(greatest(0, refund_owed_paise - CASE WHEN order_status = 'canceled'
    THEN (SELECT coalesce(sum(amount_paise), 0) FROM holds WHERE key = snapshots.key) ELSE 0 END)), 0)::bigint
FROM snapshots,
    json_to_record(replace(snapshot, '\u0000', '\ufffd')::json) shown (refund_owed_paise bigint, order_status text)
WHERE key = ANY(ARRAY(
    SELECT key FROM orders WHERE refund_pending_since IS NOT NULL OR payment_status = 'refund_failed'
    UNION SELECT key FROM attention WHERE closed_at IS NULL AND name IN ('refund_failed', 'refund_blocked_low_balance')
))
"""


class Balance(NamedTuple):
    estimated_paise: int
    refunds_owed_paise: int

    @property
    def shortfall_paise(self) -> int:
        return max(0, self.refunds_owed_paise - self.estimated_paise) if self.refunds_owed_paise else 0

    def warning(self) -> str:
        return (
            f"Refunds of {rupees(self.refunds_owed_paise)} are still to be made, and our books put the balance at"
            f" Razorpay at {rupees(self.estimated_paise)}. Add {rupees(self.shortfall_paise)}, unless its dashboard"
            " shows more: Razorpay has no call that reads the balance, so funds added by hand are not counted."
        )


async def estimate(run: Run) -> Balance:
    unsettled_paise = await run.db.fetchval(_UNSETTLED)
    return Balance(unsettled_paise + run.settings.gateway_reserve_paise, await run.db.fetchval(_OWED))
