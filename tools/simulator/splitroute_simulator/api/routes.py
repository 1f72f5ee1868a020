"""Which handler serves which call."""

from collections.abc import Callable

from splitroute_simulator.api import (
    accounts,
    corrections,
    direct_transfers,
    disputes,
    orders,
    payments,
    products,
    refunds,
    settlements,
    transfers,
)
from splitroute_simulator.api.call import Call
from splitroute_simulator.protocol import Json
from splitroute_simulator.world import World

HANDLERS: dict[str, Callable[[World, Call], Json]] = {
    "POST /v1/orders": orders.create,
    "GET /v1/orders": orders.list_all,
    "GET /v1/orders/{id}": orders.fetch,
    "PATCH /v1/orders/{id}": orders.update,
    "GET /v1/orders/{id}/payments": orders.list_payments,
    "GET /v1/payments": payments.list_all,
    "GET /v1/payments/{id}": payments.fetch,
    "PATCH /v1/payments/{id}": payments.update,
    "POST /v1/payments/{id}/capture": payments.capture,
    "POST /v1/payments/{id}/transfers": transfers.create_from_payment,
    "GET /v1/payments/{id}/transfers": transfers.list_of_payment,
    "POST /v1/transfers": direct_transfers.create,
    "GET /v1/transfers": transfers.list_all,
    "GET /v1/transfers/{id}": transfers.fetch,
    "PATCH /v1/transfers/{id}": transfers.change_hold,
    "POST /v1/transfers/{id}/reversals": transfers.reverse,
    "GET /v1/transfers/{id}/reversals": transfers.list_reversals,
    "POST /v1/payments/{id}/refund": refunds.create,
    "GET /v1/payments/{id}/refunds": refunds.list_of_payment,
    "GET /v1/payments/{id}/refunds/{id}": refunds.fetch_of_payment,
    "GET /v1/refunds": refunds.list_all,
    "GET /v1/refunds/{id}": refunds.fetch,
    "GET /v1/disputes": disputes.list_all,
    "GET /v1/disputes/{id}": disputes.fetch,
    "GET /v1/settlements": settlements.list_all,
    "GET /v1/settlements/{id}": settlements.fetch,
    "GET /v1/settlements/recon/combined": settlements.list_report_rows,
    "POST /v2/accounts": accounts.create,
    "GET /v2/accounts/{id}": accounts.fetch,
    "POST /v2/accounts/{id}/stakeholders": accounts.create_stakeholder,
    "GET /v2/accounts/{id}/stakeholders": accounts.list_stakeholders,
    "PATCH /v2/accounts/{id}": corrections.update_account,
    "GET /v2/accounts/{id}/stakeholders/{id}": corrections.fetch_stakeholder,
    "PATCH /v2/accounts/{id}/stakeholders/{id}": corrections.update_stakeholder,
    "POST /v2/accounts/{id}/products": products.create,
    "GET /v2/accounts/{id}/products/{id}": products.fetch,
    "PATCH /v2/accounts/{id}/products/{id}": products.update,
}


def name_route(method: str, path: str) -> tuple[str, list[str]]:
    """The route's name and the ids in its path. After the version, every second segment is an id."""
    path = path.rstrip("/")
    if path == "/v1/settlements/recon/combined":  # The one exception.
        return f"{method} {path}", []
    segments = path.split("/")
    ids = segments[3::2]
    segments[3::2] = ["{id}"] * len(ids)
    return f"{method} {'/'.join(segments)}", ids
