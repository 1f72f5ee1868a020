"""A payee's balance as its callers see it."""

from typing import get_args

import msgspec

from splitroute_engine.payee.payouts import is_held, obstacle
from splitroute_engine.payee.state import Payee
from splitroute_schemas.finance import PayoutMethod


def describe_balance(payee: Payee, now_ms: int) -> bytes:
    obstacles = {method: obstacle(payee, method, now_ms) for method in get_args(PayoutMethod)}
    return msgspec.json.encode(
        {
            "payee": payee.key,
            "balance_paise": payee.balance_paise,
            "cash_held_paise": payee.dues.cash,
            "waiting_paise": payee.dues.waiting,
            "returning_paise": payee.dues.returning,
            "available_paise": payee.available_paise,
            "frozen": payee.frozen,
            "obstacles": {method: str(refusal) if refusal else None for method, refusal in obstacles.items()},
            "payouts": [
                {
                    "run_id": payout.run_id,
                    "method": payout.method,
                    "status": payout.status,
                    "held": is_held(payee, payout),
                    "amount_paise": payout.amount_paise,
                    "returned_paise": payout.returned_paise,
                    "razorpay_transfer_id": payout.razorpay_id or None,
                    "utr": payout.utr or None,
                    "error": payout.error or None,
                    "bank_last4": payout.bank_last4 or None,
                    "bank_profile_ref": payout.bank_profile_ref or None,
                }
                for payout in payee.payouts
            ],
        }
    )
