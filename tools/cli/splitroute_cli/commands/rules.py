"""Commission and tax, and what they make of an order."""

from collections.abc import Callable
from typing import Any

import click

from splitroute_cli.options import Rupees, dry_run_option, one_of
from splitroute_cli.reporting import Report, command

_KIND = click.argument(
    "kind",
    metavar="KIND",
    type=one_of("commission", "discount_funding", "gst_on_food", "gst_on_delivery", "gst_on_fees", "tds"),
)
_RESTAURANT = click.option("--restaurant", metavar="ID", help="For this restaurant alone.")
_CODE = click.option("--discount-code", "code", help="For this code alone. Only for discount_funding.")
_WHEN = "now, or a day or time in IST, as in 2030-04-01 or '2030-04-01 18:30'."
_AMOUNTS = (
    "packaging",
    "discount",
    "platform_discount",
    "delivery",
    "driver_pay",
    "tip",
    "handling_fee",
    "additional_charge",
    "tax",
    "wallet",
)


@command("rules list", name="list")
def list_() -> Report:
    """List every rule, past and future."""
    from splitroute_cli.api import Api
    from splitroute_cli.finance import views

    with Api() as api:
        every = api.get("/rules")
    return Report(every, views.rule_books(every["books"]))


@command(
    "rules set commission 18 --restaurant 42 --from 2030-04-01",
    "rules set tds 0.1 --no-pan-percent 5 --threshold 5,00,000",
    name="set",
)
@_KIND
@click.argument("percent")
@_RESTAURANT
@_CODE
@click.option("--from", "start", default="now", metavar="WHEN", help=_WHEN)
@click.option("--remitted-by", type=one_of("platform", "restaurant"), help="For gst_on_food.")
@click.option("--no-pan-percent", help="For tds.")
@click.option("--threshold", "threshold_paise", type=Rupees(), help="For tds: a person's exempt sales in a year.")
@dry_run_option
def set_(kind: str, restaurant: str | None, code: str | None, start: str, dry_run: bool, **terms: Any) -> Report:
    """Begin a rate, in percent, which ends the one before it.

    KIND is commission, discount_funding, gst_on_food, gst_on_delivery, gst_on_fees or tds.
    """
    rule = {"from": start} | {name: value for name, value in terms.items() if value is not None}
    return _change(kind, restaurant, code, start, [rule], dry_run)


@command("rules end commission --restaurant 42")
@_KIND
@_RESTAURANT
@_CODE
@click.option("--from", "start", default="now", metavar="WHEN", help=_WHEN)
@dry_run_option
def end(kind: str, restaurant: str | None, code: str | None, start: str, dry_run: bool) -> Report:
    """End a rate, and drop any that would have followed it."""
    return _change(kind, restaurant, code, start, [], dry_run)


def _change(kind: str, restaurant: str | None, code: str | None, start: str, new: list[Any], dry_run: bool) -> Report:
    from splitroute_cli.api import Api, segment
    from splitroute_cli.finance import views
    from splitroute_common.clock import now_ms
    from splitroute_common.rule_changes import ended_at
    from splitroute_common.typed_times import moment_ms

    if restaurant is not None and code is not None:
        raise click.UsageError("Give --restaurant or --discount-code, not both.")
    try:
        moment_ms(start, now_ms())  # a mistake in usage needs no API
    except ValueError as complaint:
        raise click.BadParameter(str(complaint), param_hint="--from") from None
    path = f"/rules/{kind}"
    path += f"/restaurants/{segment(restaurant)}" if restaurant is not None else ""
    path += f"/discounts/{segment(code)}" if code is not None else ""
    with Api() as api:
        kept = ended_at(api.get(path)["rules"], start, now_ms())
        book = api.call("PUT", path, {"rules": kept + new}, dry_run=dry_run)
    return Report(book, [*views.rule_books([book]), *(["Nothing was changed."] if dry_run else [])])


def _amount_options(function: Callable[..., Report]) -> Callable[..., Report]:
    for name in reversed(_AMOUNTS):
        function = click.option(f"--{name.replace('_', '-')}", type=Rupees())(function)
    return function


@command("quote --food 455 --delivery 40 --tip 10 --restaurant 42")
@click.option("--food", type=Rupees(), required=True)
@_amount_options
@click.option("--discount-code", "code", help="The code of the whole discount.")
@click.option("--restaurant", metavar="ID")
@click.option("--zone")
@click.option("--cash", is_flag=True, help="Paid in cash on delivery.")
@click.option("--fulfilment", type=one_of("delivery", "takeaway", "own_riders"))
@click.option("--at", metavar="WHEN", help=_WHEN)
def quote(code: str | None, restaurant: str | None, cash: bool, **given: Any) -> Report:
    """Show how an order would be split, and keep nothing."""
    from splitroute_cli.api import Api
    from splitroute_cli.finance import views

    body = {name: given.pop(name) for name in ("zone", "fulfilment", "at")}
    body["amounts"] = {name: paise for name, paise in given.items() if paise is not None}
    body["discounts"] = [{"code": code, "amount_paise": given["discount"] or 0}] if code else None
    body |= {"restaurant_id": restaurant, "payment_method": "cash_on_delivery" if cash else "online"}
    with Api() as api:
        quoted = api.post("/quotes", body)
    return Report(quoted, views.quote(quoted))


COMMANDS = (click.Group("rules", [list_, set_, end], help="See and change commission and tax."), quote)
