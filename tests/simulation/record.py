"""What the people around an order did and were told. This, and not the engine's state, is what the auditor is given."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class OrderRecord:
    id: str
    restaurant: str
    amounts: dict
    fulfilment: str = "delivery"
    is_cash: bool = False
    platform_remits_tax: bool = True
    disputes_borne_by: str = "platform"
    placed: bool = False
    adopted: bool = False
    inherited_transfer_paise: int = 0
    wallet_debited: bool = False
    razorpay_order_ids: list = field(default_factory=list)
    # Commands that succeeded, and when each milestone was first reported.
    succeeded: set = field(default_factory=set)
    reported_ms: dict = field(default_factory=dict)
    driver: str = ""
    closing: dict | None = None
    # What was done behind the product's back, in Razorpay's dashboard.
    meddled: set = field(default_factory=set)
    # Which faults really struck it, since an alert alone must not excuse a wrong payment.
    suffered: set = field(default_factory=set)
    refund_left_failed: bool = False
    # Commission and tax in millionths, and whether the restaurant had passed the threshold of TDS by then.
    rates: dict = field(default_factory=dict)
    tds_withheld: bool = False
    # Payees that were shown as in debt when they were given the order.
    debtors: set = field(default_factory=set)
    parts: list = field(default_factory=list)
    charge_paise: int = 0
    # Late tips by how they were paid; and those and compensation by payee.
    tips: Counter = field(default_factory=Counter)
    extras: Counter = field(default_factory=Counter)
    dispute: dict | None = None


@dataclass
class TreasuryRecord:
    """By payee, except for `approved`, which is by payee and run."""

    rates: dict
    tds_threshold_paise: int
    without_pan: set = field(default_factory=set)
    approved: dict = field(default_factory=dict)
    paid_by_bank: Counter = field(default_factory=Counter)
    opening: Counter = field(default_factory=Counter)
    adjusted: Counter = field(default_factory=Counter)
    freezes: dict = field(default_factory=dict)
