"""The arguments and options that several commands take: amounts, payees, orders and reasons."""

from typing import Any

import click

from splitroute_common.typed_rupees import paise_of

_KINDS_BY_PLURAL = {"restaurants": "restaurant", "drivers": "driver", "delivery-men": "driver"}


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


class _PayeeKind(click.Choice[str]):
    """In the singular or the plural, and passed on in the singular."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        typed = value.strip().lower()
        return super().convert(_KINDS_BY_PLURAL.get(typed, typed), param, ctx)


def payee_path(key: str) -> str:
    from splitroute_cli.api import segment

    group, _, payee_id = key.partition("/")
    return f"/{group}/{segment(payee_id)}"


def order_path(order_id: str) -> str:
    from splitroute_cli.api import segment

    return f"/orders/{segment(order_id.strip().removeprefix('#'))}"


def one_of(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


BEARER = one_of("platform", "restaurant", "driver", "pro_rata")
KIND = _PayeeKind(("restaurant", "driver"))

dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would happen.")
reason_option = click.option("--reason", required=True, help="Why. It is kept in the audit trail.")
order_argument = click.argument("order_id", metavar="ORDER")
payee_argument = click.argument("payee", type=PayeeKey())
