"""What the people around an order did and were told. This, and not the engine's state, is what the auditor is given."""

from dataclasses import dataclass, field


@dataclass
class OrderRecord:
    id: str
    restaurant: str
    amounts: dict
    fulfilment: str = "delivery"
    is_cash: bool = False
    platform_remits_tax: bool = True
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
