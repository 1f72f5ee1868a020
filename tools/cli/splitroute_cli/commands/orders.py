"""Finding an order, and seeing where its money is."""

import click

from splitroute_cli.commands.refunds import cancel, compensate, refund
from splitroute_cli.options import order_path
from splitroute_cli.reporting import Report, command


@command("order show 1042")
@click.argument("order_id", metavar="ID")
def show(order_id: str) -> Report:
    """Show an order's split, where each share is, and its timeline."""
    from splitroute_cli.api import Api
    from splitroute_cli.views import order_page

    with Api() as api:
        page = api.get(f"/operations{order_path(order_id)}")
        settled = page["order"]["transfers"] and api.get(order_path(order_id))["settlements"]
    page["settlements"] = settled or []
    return Report(page, order_page(page))


@command("search 1042", "search pay_Example0000001")
@click.argument("text", nargs=-1, required=True)
def search(text: tuple[str, ...]) -> Report:
    """Find orders and payees by number, customer or Razorpay id.

    A part of one will do. The exit code is 1 if nothing matches.
    """
    from splitroute_cli import views
    from splitroute_cli.api import Api

    with Api() as api:
        found = api.post("/operations/search", {"q": " ".join(text)})
    orders, payees = list(views.order_list(found["orders"])), list(views.payee_list(found["payees"]))
    lines = [*orders, *([""] if orders and payees else []), *payees]
    more = ["There are more: type more of it."] if found["more"] else []
    return Report(found, lines + more or ["Nothing matches."], ok=bool(lines))


@command("webhook replay Example0000001")
@click.argument("event_id")
@click.option("--received-at", metavar="TIME", help="If it is not on record: as in 2030-01-31T19:30:00+05:30.")
def replay(event_id: str, received_at: str | None) -> Report:
    """Apply an archived webhook again. One that was applied changes nothing."""
    from splitroute_cli.api import Api, segment

    with Api() as api:
        sent = api.post(f"/operations/webhooks/{segment(event_id)}/replay", {"received_at": received_at})
    return Report(
        sent, [f"Replayed {sent['event']}" + (f" for order {sent['order_id']}." if sent["order_id"] else ".")]
    )


COMMANDS = (
    click.Group("order", [show, refund, compensate, cancel], help="Look at one order, give money on it, or cancel it."),
    click.Group("webhook", [replay], help="Replay Razorpay's webhooks."),
    search,
)
