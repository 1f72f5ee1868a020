"""Which payment counts as the order's. A webhook and a fetch are equal proof; the customer's app is none."""

from collections.abc import Iterator
from functools import partial

from splitroute_engine.order import checkout, tips
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.refund import report_outside
from splitroute_engine.order.source import Source
from splitroute_engine.order.state import Checkout, Order, Payment
from splitroute_engine.turn import Refusal, Work
from splitroute_engine.work import Need
from splitroute_schemas.calls import CallResult, CapturePayment, FetchPayment, FetchPayments
from splitroute_schemas.commands import ConfirmSignature
from splitroute_schemas.facts import UNSURE, PaymentFact
from splitroute_schemas.policy import DAY_MS

CAPTURE = "capture_payment"

# Razorpay can still capture a payment three days after it seemed to fail, and polls come up to a day apart.
_WATCH_MS = 5 * DAY_MS


def confirm_signature(turn: OrderTurn, command: ConfirmSignature) -> None:
    order = turn.state
    if order.checkout(command.razorpay_order_id) is None:
        raise Refusal("ORDER_NOT_FOUND", "the order has no such Razorpay order", "razorpay_order_id")
    payment = _known(turn, command.razorpay_payment_id, command.razorpay_order_id)
    if not payment.claimed and payment.status != "captured":
        payment.claimed = True
        turn.emit("client_signature_verified", reference=payment.id)


def observe(turn: OrderTurn, fact: PaymentFact, source: Source) -> None:
    paid_through = turn.state.checkout(fact.razorpay_order_id)
    if paid_through is None:
        return
    payment = _known(turn, fact.id, fact.razorpay_order_id)
    if payment.status == "captured":
        if fact.captured and payment.fee_paise is None and fact.fee_paise is not None:
            payment.fee_paise = fact.fee_paise
            turn.emit("payment_fee_reported", fact.fee_paise, fact.id)
        return
    payment.unsure = fact.status == UNSURE
    if fact.captured:
        _captured(turn, payment, paid_through, fact, "webhook" if source is Source.WEBHOOK else "fetch")
    elif fact.status == "failed":
        if payment.status != "failed" or payment.claimed:
            payment.status, payment.claimed = "failed", False
            turn.emit("payment_failed", fact.amount_paise, fact.id, error=fact.error)
    elif fact.status == "authorized" and payment.status not in ("authorized", "lapsed"):
        payment.status, payment.amount_paise = "authorized", fact.amount_paise
        turn.emit("payment_authorized", fact.amount_paise, fact.id)
    elif fact.status == "refunded" and payment.status != "lapsed":
        payment.status, payment.claimed = "lapsed", False
        turn.emit("payment_lapsed", fact.amount_paise, fact.id)


def plan(turn: OrderTurn) -> None:
    """Razorpay captures by itself. A payment that it leaves authorised is ours to capture, or to report."""
    order = turn.state
    for payment in order.payments:
        left_to_people = _is_wanted(order, payment) and not order.policy.capture_authorized
        if left_to_people and turn.reached(payment.seen_ms + order.policy.capture_poll_ms):
            _report_stuck(turn, payment, "capture it in Razorpay's dashboard")


def concluded(turn: OrderTurn, work: Work, result: CallResult) -> None:
    payment = turn.state.payment(work.subject)
    if payment is not None and payment.status == "authorized" and result.outcome == "refused":
        _report_stuck(turn, payment, result.error)


def needs(order: Order, now_ms: int) -> Iterator[Need]:
    """Webhooks can be lost, so whatever could still be captured is asked after."""
    soon_ms = order.policy.timing.first_poll_ms
    for payment in order.payments:
        if payment.status == "captured":
            undecided = payment.fee_paise is None
        else:
            undecided = payment.claimed or payment.unsure or payment.status == "authorized"
        if undecided and now_ms < payment.seen_ms + _WATCH_MS:
            yield Need("fetch_payment", payment.id, partial(FetchPayment, payment_id=payment.id), delay_ms=soon_ms)
        if _is_wanted(order, payment) and order.policy.capture_authorized:
            capture = partial(CapturePayment, payment_id=payment.id, amount_paise=payment.amount_paise)
            yield Need(CAPTURE, payment.id, capture, not_before_ms=payment.seen_ms + order.policy.capture_poll_ms)
    for unpaid in order.checkouts:
        gateway_id = unpaid.razorpay_order_id
        if not gateway_id or order.payment_behind(gateway_id):
            continue
        fetch = partial(FetchPayments, razorpay_order_id=gateway_id)
        if any(t.source == gateway_id and t.status != "created" for t in order.transfers):
            yield Need("find_payment", gateway_id, fetch, delay_ms=soon_ms)  # its transfer shows that it was paid
        elif now_ms < unpaid.created_ms + _WATCH_MS:
            yield Need("watch_payments", gateway_id, fetch, delay_ms=order.policy.capture_poll_ms)


def _is_wanted(order: Order, payment: Payment) -> bool:
    """Whether capturing it would pay the order. Any other authorisation is best left to lapse."""
    if payment.status != "authorized" or payment.stuck or order.paid_ms or order.is_canceled:
        return False
    current = order.current_checkout()
    return current is not None and (current.razorpay_order_id, current.amount_paise) == (
        payment.razorpay_order_id,
        payment.amount_paise,
    )


def _report_stuck(turn: OrderTurn, payment: Payment, advice: str) -> None:
    payment.stuck = True
    message = f"the payment is authorised but not captured: {advice}"
    turn.alert("payment_stuck_authorized", message, payment.amount_paise, payment.id)


def _captured(turn: OrderTurn, payment: Payment, paid_through: Checkout, fact: PaymentFact, learnt_from: str) -> None:
    order = turn.state
    payment.status, payment.amount_paise, payment.fee_paise = "captured", fact.amount_paise, fact.fee_paise
    # A refund's news can overtake that of its payment's capture.
    amount, refunds = fact.amount_paise, [r for r in order.refunds if r.payment_id == fact.id and r.is_accepted]
    is_refunded = fact.status == "refunded" or sum(refund.amount_paise for refund in refunds) >= amount
    if fact.currency != "INR" or amount != paid_through.amount_paise:
        _spend(turn, paid_through)
        message = f"{amount} {fact.currency} was captured instead of {paid_through.amount_paise} INR, and goes back"
        turn.alert("payment_amount_mismatch", message, amount, fact.id)
    elif order.paid_ms or paid_through.status != "open":
        if not tips.takes(turn, payment, fact):
            turn.emit("duplicate_capture", amount, fact.id)
    elif is_refunded and not order.is_canceled:
        _spend(turn, paid_through)
        refunds = []  # this alert is enough
        turn.alert("payment_already_refunded", "the payment was refunded before we heard of it", amount, fact.id)
    elif order.is_canceled:
        order.payment_id, order.paid_ms = fact.id, turn.now_ms
        turn.emit("late_capture_on_canceled_order", amount, fact.id)
    else:
        order.payment_id, order.paid_ms = fact.id, turn.now_ms
        order.wallet_debited = order.terms.amounts.wallet > 0
        order.shares[0].payee = paid_through.restaurant
        turn.emit("payment_captured", amount, fact.id, learnt_from=learnt_from)
    for refund in refunds:
        report_outside(turn, refund)
    if fact.noted_order_id not in ("", order.key):
        message = "the payment's notes name another order; it was matched by its Razorpay order instead"
        turn.alert("payment_notes_disagree", message, reference=fact.id)


def _spend(turn: OrderTurn, paid_through: Checkout) -> None:
    """A Razorpay order cannot be paid twice, so the customer will need a new one."""
    if paid_through.status == "open" and not turn.state.payment_id:
        checkout.supersede(turn)


def _known(turn: OrderTurn, payment_id: str, razorpay_order_id: str) -> Payment:
    payment = turn.state.payment(payment_id)
    if payment is None:
        payment = Payment(id=payment_id, razorpay_order_id=razorpay_order_id, seen_ms=turn.now_ms)
        turn.state.payments.append(payment)
    return payment
