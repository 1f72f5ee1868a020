"""Partial refunds, a cancellation charge, and pay for what was wasted."""

from splitroute_engine.order import bearing
from splitroute_engine.order.additions import Compensation, Part
from splitroute_engine.order.postings import OrderTurn
from splitroute_engine.order.returns import open_failure, refundable_paise
from splitroute_engine.order.split import GATEWAY_MINIMUM_PAISE
from splitroute_engine.order.state import Order
from splitroute_engine.repeats import digest_of, earlier
from splitroute_engine.turn import Refusal
from splitroute_schemas.events import payee_key
from splitroute_schemas.finance import Compensate, RefundPart

PARTS_MAX = 150
COMPENSATIONS_MAX = 20


def refund_part(turn: OrderTurn, command: RefundPart) -> None:
    order, amount = turn.state, command.amount_paise
    digest = digest_of(amount, command.borne_by, command.reason)
    if earlier(order.parts, command.idempotency_key, digest):
        return
    _require_refundable(order)
    if command.borne_by == "driver" and not ((ride := order.share("delivery")) and ride.earned):
        raise Refusal("NOT_DELIVERED", "a driver can bear a refund only on an order that it delivered", "borne_by")
    online = _online_part(order, amount)
    _require_within(order, amount, command.limit_paise)
    part = Part(
        idempotency_key=command.idempotency_key,
        digest=digest,
        amount_paise=amount,
        at_ms=turn.now_ms,
        online_paise=online,
        borne_by=command.borne_by,
        borne=bearing.borne(order, amount, command.borne_by, order.parts),
        reason=command.reason,
        by=command.by,
        begun=not online,
    )
    order.parts.append(part)
    turn.emit("partial_refund_requested", amount, borne_by=command.borne_by, reason=command.reason, by=command.by)


def keep_charge(order: Order, charge_paise: int) -> None:
    """From the online payment first, since that is what costs a fee to have taken."""
    if order.is_cash:
        raise Refusal("COD_ORDER", "a cash order has no payment to keep a charge from", "charge_paise")
    if not order.paid_ms:
        raise Refusal("NOT_PAID", "the order has no payment to keep a charge from", "charge_paise")
    online, wallet = refundable_paise(order)
    if charge_paise > online + wallet:
        raise Refusal("CHARGE_EXCEEDS_PAYMENT", f"only {online + wallet} paise is left of the payment", "charge_paise")
    _require_refundable_rest(online - charge_paise, "charge_paise")
    order.charge_online_paise = min(charge_paise, online)
    order.charge_wallet_paise = charge_paise - order.charge_online_paise


def compensate(turn: OrderTurn, command: Compensate) -> None:
    order, amount = turn.state, command.amount_paise
    digest = digest_of(amount, command.to, command.driver_id, command.borne_by, command.reason)
    if earlier(order.compensations, command.idempotency_key, digest):
        return
    restaurant = payee = payee_key("restaurant", order.terms.restaurant_id)
    if command.to == "driver":
        driver_id = command.driver_id or order.driver_id
        if not driver_id:
            raise Refusal("NO_DRIVER_ASSIGNED", "the order has no driver to pay")
        if driver_id not in (order.driver_id, *order.replaced_driver_ids):
            raise Refusal("WRONG_DRIVER", "that driver was never assigned to the order", "driver_id")
        payee = payee_key("driver", driver_id)
    if len(order.compensations) >= COMPENSATIONS_MAX:
        raise Refusal("TOO_MANY_CHANGES", f"an order can have at most {COMPENSATIONS_MAX} compensations")
    _require_within(order, amount, command.limit_paise)
    compensation = Compensation(
        idempotency_key=command.idempotency_key,
        digest=digest,
        amount_paise=amount,
        at_ms=turn.now_ms,
        payee=payee,
        bearer=restaurant if command.borne_by == "restaurant" else "",
        reason=command.reason,
        by=command.by,
    )
    order.compensations.append(compensation)
    turn.emit("payee_compensated", amount, payee=payee, borne_by=command.borne_by, reason=command.reason, by=command.by)


def _require_refundable(order: Order) -> None:
    if order.is_cash:
        raise Refusal("COD_ORDER", "a cash order has no payment to refund")
    if order.is_canceled:
        raise Refusal("ORDER_CANCELED", "the order is canceled, and so is refunded already")
    if order.owes_refund:
        raise Refusal("ORDER_CLOSED", "the order was closed as undelivered, and is refunded already")
    if not order.paid_ms:
        raise Refusal("NOT_PAID", "the order's payment has not been captured")
    if order.is_disputed(order.payment_id):
        raise Refusal("DISPUTE_OPEN", "Razorpay refunds nothing while the payment is disputed")
    if (payment := order.payment(order.payment_id)) and open_failure(order, payment):
        raise Refusal("REFUND_FAILED", "an earlier refund has failed: retry it, or close it by hand, first")
    if len(order.parts) >= PARTS_MAX:
        raise Refusal("TOO_MANY_CHANGES", f"an order can have at most {PARTS_MAX} partial refunds")


def _online_part(order: Order, amount_paise: int) -> int:
    """The online payment goes back before the wallet's part."""
    online, wallet = refundable_paise(order)
    online = online if online >= GATEWAY_MINIMUM_PAISE else 0
    if amount_paise > online + wallet:
        message = f"the order's refunds would exceed its payment: {online + wallet} paise can still be refunded"
        raise Refusal("REFUND_EXCEEDS_PAYMENT", message, "amount_paise")
    if online and amount_paise < GATEWAY_MINIMUM_PAISE:
        raise Refusal("AMOUNT_TOO_SMALL", "Razorpay refunds no less than one rupee", "amount_paise")
    if not order.has_ended:  # the rest may yet have to go back
        _require_refundable_rest(online - amount_paise, "amount_paise")
    return min(amount_paise, online)


def _require_refundable_rest(rest_paise: int, field: str) -> None:
    if 0 < rest_paise < GATEWAY_MINIMUM_PAISE:
        message = f"that would leave {rest_paise} paise of the payment, and Razorpay refunds no less than one rupee"
        raise Refusal("AMOUNT_TOO_SMALL", message, field)


def _require_within(order: Order, amount_paise: int, limit_paise: int | None) -> None:
    """The limit is for the order, so that it cannot be got round in small steps."""
    given = sum(each.amount_paise for each in (*order.parts, *order.compensations))
    if limit_paise is not None and given + amount_paise > limit_paise:
        message = f"your role may give {limit_paise} paise on one order, and {given} has been given on this one"
        raise Refusal("OVER_ROLE_LIMIT", message, "amount_paise")
