"""The end of the day: a reconciliation with Razorpay, and closing a period."""

from datetime import datetime, timedelta

from splitroute_cli.demo.balances import BANKED_DIRECTLY_PAISE
from splitroute_cli.demo.check import balances_of
from splitroute_cli.demo.platform import DemoFailed
from splitroute_cli.demo.team import Scene, Team, expect
from splitroute_common.rupees import IST, rupees

_DAY = timedelta(days=1)


async def reconcile(team: Team) -> list[Scene]:
    """Razorpay settles everything. Its lists lag behind its writes, which a daily run would not notice."""
    platform, clerk = team.platform, team.clerk
    lag = {"list_lag_s": (await platform.simulator("GET", "switches"))["list_lag_s"]}
    await platform.simulator("PATCH", "switches", {"list_lag_s": 0})
    await platform.simulator("POST", "settlements", {})
    path = f"reconciliations/{(await clerk.call('POST', 'reconciliations', {}))['id']}"
    run = await clerk.call("GET", path, until=lambda run: run["status"] in ("done", "failed"))
    await platform.simulator("PATCH", "switches", lag)
    findings = (await clerk.call("GET", f"{path}/findings"))["findings"]
    if differences := run["error"] or [each["message"] for each in findings if each["state"] != "recovered"]:
        raise DemoFailed(f"The reconciliation does not agree: {differences}")
    await clerk.call("GET", "books/trial-balance", until=lambda now: balances_of(now)["bank"] != BANKED_DIRECTLY_PAISE)
    [own] = (await clerk.call("GET", "settlements"))["settlements"]
    compared = "{payments} payments, {transfers} transfers and {refunds} refunds".format_map(run["counts"])
    return [
        ("Settlement", f"{rupees(own['amount_paise'])} reached our bank, with the UTR {own['utr']}"),
        ("Reconciliation", f"Compared {compared}: nothing disagrees"),
    ]


async def close_period(team: Team) -> Scene:
    """Only a day that has ended can be closed, so the demo's own postings stay in the open period."""
    yesterday = datetime.now(IST).date() - _DAY
    await team.clerk.call("POST", "periods/close", {"through": str(yesterday)})
    # Tomorrow, since today may end while this runs.
    for day, code in ((yesterday - _DAY, "PERIOD_CLOSED"), (yesterday + 2 * _DAY, "DAY_NOT_ENDED")):
        refused = await team.clerk.refusal("POST", "periods/close", {"through": str(day)})
        expect(f"The answer to closing through {day}", refused, code)
    closed = (await team.clerk.call("GET", "periods"))["periods"][0]
    expect("The last closed day", closed["through"], str(yesterday))
    done = "{closed_by} closed the books through {through}".format_map(closed)
    return "Closed period", f"{done}. Reopening a day, or closing one that has not ended, was refused"
