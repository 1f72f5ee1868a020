"""Whose order it is."""

from splitroute_engine.order.confirmation import must_answer
from splitroute_engine.order.state import Order
from splitroute_schemas.commands import AssignDriver, Command, customer_key
from splitroute_schemas.events import payee_key
from splitroute_schemas.policy import Gate


def is_strangers(order: Order, command: Command) -> bool:
    """True if the command acts for someone who has no part in the order. Any driver may take one that is on offer."""
    acting_for: str = getattr(command, "acting_for", "")
    if not acting_for:
        return False
    driver_id = order.driver_id
    if isinstance(command, AssignDriver) and _is_on_offer(order, command.gate):
        driver_id = command.driver.payee_id
    parties = (
        customer_key(order.terms.customer_id),
        payee_key("restaurant", order.terms.restaurant_id),
        payee_key("driver", driver_id),
    )
    return acting_for not in parties


def _is_on_offer(order: Order, gate: Gate | None) -> bool:
    """It lacks a driver, is still open, and the restaurant has accepted it or need not."""
    if order.driver_id or order.share("delivery") is None or order.status in ("delivered", "canceled", "failed"):
        return False
    if order.is_under_way:
        return True
    return bool(order.paid_ms or order.is_cash) and gate is not None and not must_answer(order, gate)
