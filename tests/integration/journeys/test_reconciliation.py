"""A reconciliation on every real service, asked for with the command."""

import asyncio
import json

from click.testing import CliRunner

from integration.cluster import SIMULATOR_LIST_LAG_S
from integration.journeys.test_commands import Terminal
from integration.staff import staff_token
from splitroute_cli.main import main


async def test_a_missed_dispute_is_applied_and_a_transfer_is_followed_to_its_utr(cluster, client, order_id):
    env = {"SPLITROUTE_URL": client.api_url, "SPLITROUTE_TOKEN": await staff_token(cluster.env, "finance", None)}
    payment_id = (await client.pay(await client.check_out(order_id)))["razorpay_payment_id"]
    order = await client.deliver(order_id)
    assert order["settlements"] == []
    await client.simulator("PATCH", "switches", {"webhooks_enabled": False})
    try:
        dispute = await client.simulator("POST", f"payments/{payment_id}/dispute", {})
        await client.simulator("POST", "adjustments", {"amount": 1_000_000, "description": "Goodwill"})
        await client.simulator("POST", "settlements", {})
    finally:
        await client.simulator("PATCH", "switches", {"webhooks_enabled": True})
    await asyncio.sleep(SIMULATOR_LIST_LAG_S)

    result = await asyncio.to_thread(CliRunner().invoke, main, ["reconcile", "--json"], env=env)
    run = json.loads(result.stdout)
    states = {(each["kind"], each["order_id"], each["state"]) for each in run["findings"]}
    assert ("dispute_missing_from_books", order_id, "recovered") in states
    assert [(kind, state) for kind, _, state in states if state == "open"] == [("adjustment_unexplained", "open")]
    assert result.exit_code == 1

    records, order = await client.records(), await client.call("GET", f"orders/{order_id}")
    utrs = {each["id"]: each["utr"] for each in records["recipient_settlements"]}
    paid_by = {each["id"]: each["recipient_settlement_id"] for each in records["transfers"]}
    transfer_ids = [transfer["razorpay_transfer_id"] for transfer in order["transfers"]]
    assert {s["razorpay_transfer_id"]: s["utr"] for s in order["settlements"]} == {
        t: utrs[paid_by[t]] for t in transfer_ids
    }
    assert [each["id"] for each in order["disputes"]] == [dispute["id"]]

    [own], [theirs] = records["settlements"], (await client.call("GET", "settlements?payee=drivers/d1"))["settlements"]
    assert theirs["utr"] in utrs.values()
    [shown] = (await client.call("GET", f"settlements?utr={own['utr'].upper()}"))["settlements"]
    assert (shown["id"], shown["amount_paise"], shown["adjustments_paise"]) == (own["id"], own["amount"], 1_000_000)
    rows = (await client.call("GET", f"settlements/{own['id']}?limit=1000"))["rows"]
    assert {row["entity_id"] for row in rows if row["order_id"] == order_id} == {payment_id, *transfer_ids}
    assert (await client.balances())["gateway_adjustments"] == -1_000_000

    terminal = Terminal(env)
    assert theirs["utr"] in await terminal.text("settlements list --payee driver/d1")
    assert (await terminal.json(f"settlements list --utr {own['utr']}"))["settlements"] == [shown]
    assert (await terminal.json(f"settlements show {own['id']} --limit 1000"))["rows"] == rows
    assert "These are the first 1:" in await terminal.text(f"settlements show {own['id']} --limit 1")
    assert order_id in await terminal.text(f"settlements show {theirs['id']} --limit 1000")
    assert theirs["utr"] in await terminal.text(f"order show {order_id}")
    assert (await terminal.text("reconciliations list")).splitlines()[1].split()[:2] == [str(run["id"]), "done"]

    finance = await cluster.staff(client, "finance")
    for item in (
        await finance.get("operations/attention?kind=reconciliation_disagrees", lambda q: len(q["items"]) == 2)
    )["items"]:
        await finance.call("POST", f"operations/attention/{item['id']}/close", {"note": "Razorpay's goodwill"})
    result = await asyncio.to_thread(CliRunner().invoke, main, ["reconcile", "--run", str(run["id"])], env=env)
    assert (result.exit_code, "Nothing disagrees." in result.stdout, dispute["id"] in result.stdout) == (0, True, True)

    for body in ({"since": "31/01/2030"}, {"since": "2999-01-01"}):
        status, answer = await finance.request("POST", "reconciliations", json=body)
        assert (status, answer["errors"][0]["field"]) == (422, "since")
    assert (await finance.request("GET", "reconciliations/x/findings"))[0] == 404
    assert (await finance.call("GET", "reconciliations?limit=1"))["reconciliations"][0]["id"] == run["id"]
