"""The finance team's work, from the command line to the gateway, on every real service."""

import asyncio
import csv
import secrets
import shutil
import signal

import openpyxl
import pytest

from integration.client import REFERENCE, order_body
from integration.cluster import ready
from integration.journeys.test_commands import terminal
from integration.kafka import write_record
from integration.waiting import eventually
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PlatformCommand

__all__ = ["terminal"]

REFUND = "POST /v1/payments/{id}/refund"


class Team:
    """With payees of its own, so that no other journey meets their balances."""

    def __init__(self, client, finance, approver):
        self.client, self.finance, self.approver = client, finance, approver
        self.id = secrets.token_hex(3)
        self.restaurant, self.driver = f"restaurants/{self.id}", f"drivers/{self.id}"

    async def delivered(self, order_id, **amounts):
        await self.client.pay(await self.client.check_out(order_id, REFERENCE | amounts, self.id))
        return await self.client.deliver(order_id, self.id)

    async def balances(self, *expected):
        """As the engine and the ledger both have them."""
        for key, paise in zip((self.restaurant, self.driver), expected, strict=True):
            for path in (f"{key}/balance", key):
                await self.client.get(path, lambda shown, paise=paise: shown["balance_paise"] == paise)

    async def requested(self, method, *payees):
        run = await self.finance.json(f"payouts preview --method {method} " + " ".join(f"--payee {p}" for p in payees))
        return run, await self.finance.json(f"payouts request {run['id']}")

    async def approve(self, approval):
        assert (await self.approver.json(f"approvals approve {approval['id']}"))["status"] == "done"

    async def run(self, run, status):
        return await self.finance.until(f"payouts show {run['id']}", lambda shown: shown["status"] == status)


@pytest.fixture
async def team(client, terminal):
    team = Team(client, await terminal("finance"), await terminal("admin"))
    team.accounts = await asyncio.gather(client.onboard(team.restaurant), client.onboard(team.driver))
    return team


def refunds_of(records, order):
    return [r["amount"] for r in records["refunds"] if r["payment_id"] == order["razorpay_payment_id"]]


async def test_a_week_of_refunds_cash_payouts_and_a_dispute_survives_a_replay(cluster, client, team, tmp_path):
    finance, (restaurant_account, driver_account) = team.finance, team.accounts
    first, cash, last = (f"{team.id}-{n}" for n in (1, 2, 3))

    # The wallet paid ₹100 of the restaurant's share, which is still owed after a refund of a fifth is reversed.
    order = await team.delivered(first, wallet=10_000)
    await team.balances(10_000, 0)
    refund = f"order refund {first} --amount 110 --borne-by pro_rata --reason Cold"
    assert "Nothing was changed" in await finance.text(f"{refund} --dry-run")
    for _ in range(2):
        assert "restaurant ₹91.00, driver ₹10.00, platform ₹9.00" in await finance.text(refund)
    records = await eventually(client.records, lambda records: refunds_of(records, order))
    assert refunds_of(records, order) == [11_000]
    reversals = {t["recipient"]: t["amount_reversed"] for t in records["transfers"]}
    assert (reversals[restaurant_account], reversals[driver_account]) == (9100, 1000)
    await team.balances(10_000, 0)

    # The driver holds ₹550 in cash, of which ₹50 is its own. Its next transfer goes towards the rest.
    await client.call("PUT", f"orders/{cash}", order_body(restaurant=team.id) | {"payment_method": "cash_on_delivery"})
    await client.deliver(cash, team.id)
    await team.balances(55_500, -50_000)
    order = await team.delivered(last)
    await team.balances(55_500, -45_000)
    await team.approve(await finance.json(f"adjust {team.driver} --amount 450 --cash-deposit --reason Receipt"))
    tip = PlatformCommand(id="t1", order_id=last, action="tips", body='{"amount_paise": 2000, "wallet": "cash"}')
    await asyncio.to_thread(write_record, cluster.settings, topics.PLATFORM_COMMANDS, last, encode(tip))
    await team.balances(55_500, 2000)

    # Two runs for the same money, approved at once.
    both = [await team.requested("direct_transfer", team.driver) for _ in range(2)]
    await finance.json(f"approvals approve {both[0][1]['id']}", code=1)
    approver = await cluster.staff(client, "admin")
    await asyncio.gather(*(approver.call("POST", f"admin/approvals/{asked['id']}/approve") for _, asked in both))
    ended = [await team.run(run, "finished") for run, _ in both]
    assert sorted(run["lines"][0]["status"] for run in ended) == ["paid", "refused"]

    run, approval = await team.requested("bank_file", team.restaurant, team.driver)
    assert [(line["status"], line["amount_paise"]) for line in run["lines"]] == [("left_out", 0), ("planned", 55_500)]
    await team.approve(approval)
    await team.run(run, "awaiting_bank")
    for name in ("bank.csv", "bank.xlsx"):
        await finance.text(f"payouts file {run['id']} --output {tmp_path / name}")
    _, row = csv.reader((tmp_path / "bank.csv").read_text().splitlines())
    assert row[2:] == ["000123456789", "HDFC0000001", "555.00", team.restaurant]
    assert list(openpyxl.load_workbook(tmp_path / "bank.xlsx").active.values)[1] == (*row[:4], 555, row[5])
    (tmp_path / "said.csv").write_text(
        f"Report\nCustomer Ref No;Amount;Status;UTR No.\n{row[0]};555,00;SUCCESS;N1234567\n"
    )
    for option, outcome in (("--dry-run", "paid"), ("", "paid"), ("", "unchanged")):
        said = await finance.json(f"payouts confirm {run['id']} {tmp_path / 'said.csv'} {option}")
        assert said["counts"] == {outcome: 1}
    again = await finance.json(f"payouts file {run['id']} --output {tmp_path / 'again.csv'}", code=1)
    assert again["error"]["code"] == "NOTHING_TO_PAY"
    assert (await team.run(run, "finished"))["lines"][1]["utr"] == "N1234567"

    dispute = await client.simulator("POST", f"payments/{order['razorpay_payment_id']}/dispute", {"amount": 20_000})
    await finance.until("disputes list --status open", lambda page: dispute["id"] in str(page))
    page = await approver.get(f"operations/orders/{last}", lambda page: page["attention"] and page["actions"])
    assert [action["name"] for action in page["actions"]] == ["assign_dispute"]
    await finance.text(f"disputes assign {last} {dispute['id']} --borne-by restaurant")
    await finance.text(f"disputes evidence {last} {dispute['id']} --output {tmp_path / 'evidence.html'}")
    evidence = (tmp_path / "evidence.html").read_text()
    assert "The order was delivered" in evidence
    assert not [secret for secret in ("trf_", "acc_", "borne", "finance") if secret in evidence]
    await client.simulator("POST", f"disputes/{dispute['id']}/status", {"status": "lost"})
    await approver.get(f"operations/orders/{last}", lambda page: not page["attention"])
    await eventually(
        client.records,
        lambda now: [
            t for t in now["transfers"] if t["amount_reversed"] == 20_000 and t["recipient"] == restaurant_account
        ],
    )
    await team.approve(await finance.json(f"adjust {team.restaurant} --amount 12.34 --reason Goodwill"))
    await team.balances(1234, 0)

    paths = [f"{key}/balance" for key in (team.restaurant, team.driver)]
    before = [await client.call("GET", path) for path in paths]
    [engine] = cluster.replicas["split-engine"]
    engine.signal(signal.SIGKILL)
    shutil.rmtree(engine.state_dir)
    engine.start()
    await ready(engine)
    # A later message between the same keys arrives behind whatever the replay sent again.
    for order_id in (first, cash, last):
        await eventually(
            lambda order_id=order_id: finance.json(
                f"order compensate {order_id} --to driver --amount 1 --reason Wait", None
            ),
            lambda said: "error" not in said,
        )
    await team.balances(1234, 300)
    after = [await client.call("GET", path) for path in paths]
    assert after == [before[0], before[1] | {"balance_paise": 300, "available_paise": 300}]
    transfers = (await client.records())["transfers"]
    assert [t["amount"] for t in transfers if t["source"].startswith("acc_") and t["recipient"] in team.accounts] == [
        2000
    ]
    assert not [alert for alert in await client.alerts() if alert["name"] == "event_conflict"]


async def test_an_order_is_canceled_once_with_a_charge(client, terminal, order_id):
    support, cancel = await terminal("support"), f"order cancel {order_id} --reason Mistake"
    await client.pay(await client.check_out(order_id))
    await client.get(f"orders/{order_id}", lambda order: order["payment_status"] == "paid_held")

    assert "would be canceled, with a charge of ₹10.00" in await support.text(f"{cancel} --charge 10 --dry-run")
    assert (await support.json(f"{cancel} --charge 550.01", 1))["error"]["code"] == "CHARGE_EXCEEDS_PAYMENT"
    for _ in range(2):
        assert "is canceled, with a charge of ₹40.50" in await support.text(f"{cancel} --charge 40.5")
    assert (await support.json(cancel, 1))["error"]["code"] == "ORDER_CANCELED"

    order = await client.get(f"orders/{order_id}", lambda order: order["payment_status"] == "refunded")
    assert refunds_of(await client.records(), order) == [50_950]
    assert "₹40.50  cancellation charge" in await support.text(f"order show {order_id}")


async def test_a_failed_partial_refund_is_queued_until_it_is_repaid_by_hand(cluster, client, team, order_id):
    support, path = await cluster.staff(client, "support"), f"operations/orders/{order_id}"
    await team.delivered(order_id)
    await client.simulator("POST", "faults", {"route": REFUND, "kind": "refuse"})

    await team.finance.text(f"order refund {order_id} --amount 50 --borne-by platform --reason Late")
    await client.get(f"orders/{order_id}", lambda order: [r["status"] for r in order["refunds"]] == ["failed"])

    page = await support.get(path, lambda page: page["attention"] and page["actions"])
    assert ([item["kind"] for item in page["attention"]], page["order"]["payment_status"]) == (
        ["refund_failed"],
        "paid",
    )
    assert [action["name"] for action in page["actions"]] == ["retry_refund", "refund_by_hand"]
    assert "borne by platform ₹50.00: Late" in await team.finance.text(f"order show {order_id}")
    body = {"amount_paise": page["order"]["refund_owed_paise"], "notes": "UPI 1"}
    await team.approve(await support.call("POST", f"admin/order/mark-manually-refunded/{order_id}", body))
    page = await support.get(path, lambda page: not page["attention"])
    assert (page["order"]["refund_owed_paise"], page["order"]["refundable_paise"]) == (0, 50_000)
