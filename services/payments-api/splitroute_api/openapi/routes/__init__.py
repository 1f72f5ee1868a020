"""What is said of each route, by the section that it is listed under."""

from splitroute_api.openapi.operation import Operations
from splitroute_api.openapi.routes import access, back_office, books, orders, payees, reconciliation, reports, settings

SECTIONS: dict[str, Operations] = {
    "Orders": orders.ORDERS,
    "Checkout": orders.CHECKOUT,
    "Refunds and tips": orders.ADDITIONS,
    "Payees": payees.PAYEES,
    "Balances": payees.BALANCES,
    "Payouts": books.PAYOUTS,
    "Disputes": books.DISPUTES,
    "Books": books.BOOKS,
    "Reconciliation": reconciliation.RECONCILIATION,
    "Reports": reports.REPORTS,
    "Settings": settings.SETTINGS,
    "Rules and quotes": settings.RULES,
    "Back office": back_office.BACK_OFFICE,
    "Approvals and audit": access.OVERSIGHT,
    "Staff and keys": access.STAFF,
}
