"""Whose order it is."""

from splitroute_engine.order.state import Order
from splitroute_schemas.commands import AssignDriver, Command, customer_key
from splitroute_schemas.events import payee_key


def is_strangers(order: Order, command: Command) -> bool:
    """True if the command acts for someone who has no part in the order. Any driver may take one that has none."""
    acting_for: str = getattr(command, "acting_for", "")
    if not acting_for:
        return False
    driver_id = order.driver_id or (command.driver.payee_id if isinstance(command, AssignDriver) else "")
    parties = (
        customer_key(order.terms.customer_id),
        payee_key("restaurant", order.terms.restaurant_id),
        payee_key("driver", driver_id),
    )
    return acting_for not in parties
