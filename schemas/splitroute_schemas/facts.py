"""What Razorpay has said about its entities, in a webhook or in answer to a call. No personal data."""

from splitroute_schemas.record import Record

# Stands in for a status that is missing, or that disagrees with its event: the entity must be fetched.
UNSURE = "unsure"


class PaymentFact(Record, kw_only=True):
    """`noted_order_id` comes from notes that the payer can set, so it is never more than a hint."""

    id: str
    razorpay_order_id: str
    status: str
    captured: bool
    amount_paise: int
    currency: str
    fee_paise: int | None = None
    noted_order_id: str = ""
    error: str = ""


class TransferFact(Record, kw_only=True):
    """`reference` is our own name for the transfer, read back from its notes."""

    id: str
    source: str
    recipient: str
    status: str
    amount_paise: int
    reversed_paise: int = 0
    fee_paise: int | None = 0
    on_hold: bool
    reference: str = ""
    error: str = ""

    @property
    def is_direct(self) -> bool:
        """Made from our balance, and not from a payment."""
        return self.source.startswith("acc_")


class RefundFact(Record, kw_only=True):
    id: str
    payment_id: str
    status: str
    amount_paise: int
    receipt: str = ""
    speed: str = ""


class DisputeFact(Record, kw_only=True):
    id: str
    payment_id: str
    status: str
    amount_paise: int
    deducted_paise: int = 0
    respond_by_ms: int = 0
    reason: str = ""
    phase: str = ""


class SettlementFact(Record, kw_only=True):
    id: str
    status: str
    amount_paise: int
    utr: str = ""


class AccountFact(Record, kw_only=True):
    """Empty fields were not reported. `requirements` names what Razorpay wants corrected."""

    id: str
    suspended: bool = False
    stakeholder_id: str = ""
    product_id: str = ""
    activation_status: str = ""
    requirements: list[str] = []


class Facts(Record, kw_only=True):
    payments: list[PaymentFact] = []
    transfers: list[TransferFact] = []
    refunds: list[RefundFact] = []
    disputes: list[DisputeFact] = []
    settlements: list[SettlementFact] = []
    accounts: list[AccountFact] = []

    def owner_ids(self) -> list[str]:
        """Razorpay ids, any of which identifies the order or payee that these facts belong to."""
        ids = [
            *(payment.razorpay_order_id for payment in self.payments),
            *(transfer.source for transfer in self.transfers if not transfer.is_direct),
            *(refund.payment_id for refund in self.refunds),
            *(dispute.payment_id for dispute in self.disputes),
            *(account.id for account in self.accounts),
        ]
        return [gateway_id for gateway_id in dict.fromkeys(ids) if gateway_id]
