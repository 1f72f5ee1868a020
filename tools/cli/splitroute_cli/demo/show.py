"""The demo's running order: the orders, the finance team's work on them, and a check of the books."""

import asyncio

from rich.console import Console

from splitroute_cli.demo.balances import NEWCOMERS, deposit_cash, pay_by_transfer, settle_with_newcomers
from splitroute_cli.demo.check import balances_of, compare, compare_statements, payout_fees_paise
from splitroute_cli.demo.closing import close_period, reconcile
from splitroute_cli.demo.exports import Exports
from splitroute_cli.demo.notices import print_notices
from splitroute_cli.demo.platform import Json, Platform
from splitroute_cli.demo.report import print_figures, print_report, print_scenes, print_statement
from splitroute_cli.demo.shift import DRIVERS, RESTAURANTS, Plan, plan_orders, play
from splitroute_cli.demo.stories import CASH_DRIVER, PAYEES, RESTAURANT, Stories
from splitroute_cli.demo.team import Team

_ORDERS_AT_ONCE = 64
_OF_THE_SHIFT = {f"restaurants/{r}": name for r, name in RESTAURANTS.items()} | {
    f"drivers/{d}": name for d, name in DRIVERS.items()
}


async def show(console: Console, team: Team, count: int) -> bool:
    """Returns whether the books agree with the gateway. A step with a wrong result raises `DemoFailed`."""
    platform, names = team.platform, _OF_THE_SHIFT | PAYEES | NEWCOMERS
    payees = await asyncio.gather(*(platform.onboard(key, name) for key, name in names.items()))
    accounts = {key: payee["account"]["id"] for key, payee in zip(names, payees, strict=True)}
    console.print(f"Onboarded {len(names)} restaurants and drivers.")

    orders, (stories, of_orders), of_balances = await asyncio.gather(
        _play_shift(platform, count), Stories(platform, team.clerk).play(), settle_with_newcomers(team)
    )
    of_balances += await asyncio.gather(deposit_cash(team, CASH_DRIVER), pay_by_transfer(team, list(PAYEES)))
    refunded = sum(order["payment_status"] == "refunded" for order in orders)
    console.print(
        f"Played {count} orders: {count - refunded} delivered and paid out, {refunded} rejected and refunded.\n"
    )

    _, of_closing = await asyncio.gather(print_notices(console, platform), reconcile(team))
    statements = {key: (await platform.call("GET", f"{key}/statement"))["rows"] for key in PAYEES}
    print_scenes(console, "After the split", of_orders)
    print_scenes(console, "Balances and payouts", of_balances)
    print_statement(console, RESTAURANT, statements[RESTAURANT])

    of_closing.append(await close_period(team))
    trial_balance = await platform.call("GET", "books/trial-balance")
    records = await platform.simulator("GET", "records")
    exports = Exports(team.clerk, balances_of(trial_balance))
    of_closing += [await exports.tds(), await exports.invoices(), await exports.journal()]
    print_scenes(console, "Closing the books", of_closing)
    print_figures(console, "Tax summary", ("Tax", "Reckoned on", "Amount"), await exports.taxes())
    margins = await exports.margins([order["id"] for order in stories], payout_fees_paise(records))
    print_figures(console, "Margin by order", ("Order", "Income", "Costs", "Margin"), margins)

    comparisons = compare(trial_balance, orders + stories, {key: accounts[key] for key in _OF_THE_SHIFT}, records)
    comparisons += compare_statements(statements, accounts, records)
    print_report(console, orders[0], trial_balance, comparisons)
    agreed = trial_balance["balanced"] and all(ours == theirs for _, ours, theirs in comparisons)
    console.print("[green]The books agree with the gateway to the paisa." if agreed else "[red]The books do not agree.")
    return bool(agreed)


async def _play_shift(platform: Platform, count: int) -> list[Json]:
    turns = asyncio.Semaphore(_ORDERS_AT_ONCE)

    async def play_in_turn(plan: Plan) -> Json:
        async with turns:
            return await play(platform, plan)

    return await asyncio.gather(*map(play_in_turn, plan_orders(count)))
