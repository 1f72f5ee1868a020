"""Amounts and payees as arguments."""

from typing import Any

import click

from splitroute_common.typed_rupees import paise_of


class Rupees(click.ParamType):
    """Typed in rupees, and passed on in paise."""

    name = "rupees"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return value if isinstance(value, int) else paise_of(value)
        except ValueError as complaint:
            self.fail(str(complaint), param, ctx)


class PayeeKey(click.ParamType):
    name = "payee"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        group, _, payee_id = value.strip().partition("/")
        if (kind := group.lower().removesuffix("s")) not in ("restaurant", "driver") or not payee_id:
            self.fail("write it as restaurants/42 or drivers/7", param, ctx)
        return f"{kind}s/{payee_id}"


def payee_path(key: str) -> str:
    from splitroute_cli.api import segment

    group, _, payee_id = key.partition("/")
    return f"/{group}/{segment(payee_id)}"


def order_path(order_id: str) -> str:
    from splitroute_cli.api import segment

    return f"/orders/{segment(order_id.strip().removeprefix('#'))}"


def words(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


BEARER = words("platform", "restaurant", "driver", "pro_rata")
KIND = words("restaurant", "driver")

dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would happen.")
reason_option = click.option("--reason", required=True, help="Why. It is kept in the audit trail.")
order_argument = click.argument("order_id", metavar="ORDER")
payee_argument = click.argument("payee", type=PayeeKey())
