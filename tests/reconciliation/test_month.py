"""A month with faults, and then discrepancies planted in what it left. The tests share one world, and run in order."""

import asyncio
import json
from collections import Counter

import pytest
import pytest_asyncio

from reconciliation.books import books_of
from reconciliation.month import Month, live_through
from reconciliation.plants import Plants
from simulation.clock import DAY, HOUR
from simulation.world import World
from splitroute_common.razorpay.client import Answer
from splitroute_schemas.finance import AdjustBalance
from splitroute_simulator import Razorpay

pytestmark = pytest.mark.asyncio(loop_scope="module")

HOUR_S, DAY_S = HOUR / 1000, DAY / 1000
NO_SUCH_ID = Answer(400, json.dumps({"error": {"description": "The id provided does not exist"}}).encode())


@pytest.fixture(scope="module")
def database_url(install):
    return install(partitions=1)["SPLITROUTE_DATABASE_URL"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def books(database_url):
    async with books_of(World(7), database_url) as books:
        yield books


@pytest.fixture(scope="module")
def month(books):
    return Month(books.world)


async def check_a_month(books, month, orders_a_day, every_days):
    """Returns how often each kind of thing was recovered."""
    found = await live_through(books, month, 30, orders_a_day, every_days)
    assert [each["message"] for each in found if each["state"] == "open"] == []
    assert await books.reconcile() == []
    assert await books.rows("SELECT message FROM attention WHERE name LIKE 'reconciliation%'") == []

    # Everything has settled, so every paisa of ours has reached the bank, and none of the other system's is booked.
    records, named = month.gateway.do("records"), {event.reference for _, event in books.world.ledger.journal}
    payments = {p["id"]: p for p in records["payments"] if p["captured"] and p["order_id"] not in named}
    transfers = [t for t in records["transfers"] if t["processed_at"] and t["id"] not in named]
    refunds = [r for r in records["refunds"] if r["payment_id"] in payments and r["status"] != "failed"]
    foreign_paise = (
        sum(p["amount"] - p["fee"] for p in payments.values())
        - sum(t["amount"] + t["fees"] - t["amount_reversed"] for t in transfers)
        - sum(r["amount"] + records["refund_fees"].get(r["id"], 0) for r in refunds)
    )
    settled_paise = sum(each["amount"] for each in records["settlements"] if each["status"] == "processed")
    assert records["balance"] == records["opening_balance"]
    assert await books.balance("gateway_balance") == 0
    assert await books.balance("bank", "settlements/%") == settled_paise - foreign_paise
    fees_paise = sum(paise for refund_id, paise in records["refund_fees"].items() if refund_id in named)
    assert await books.balance("gateway_fees", "settlements/%") == fees_paise > 0

    utrs = {each["id"]: each["utr"] for each in records["recipient_settlements"]}
    settled = [t for t in records["transfers"] if t["id"] in named and t["recipient_settlement_id"]]
    expected = {(t["id"], utrs[t["recipient_settlement_id"]]) for t in settled}
    assert set(await books.rows("SELECT transfer_id, utr FROM transfer_settlements")) == expected != set()
    return Counter(each["kind"] for each in found if each["state"] == "recovered")


async def test_a_month_with_faults_leaves_nothing_to_find(books, month):
    recovered = await check_a_month(books, month, orders_a_day=6, every_days=5)
    assert {"refund_missing_from_books", "dispute_missing_from_books", "transfer_reversal"} <= recovered.keys()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 7))
async def test_other_months(install, seed):
    installation = await asyncio.to_thread(install, 1)
    async with books_of(World(seed), installation["SPLITROUTE_DATABASE_URL"]) as books:
        assert await check_a_month(books, Month(books.world), orders_a_day=20, every_days=1)


def assert_exactly(found, state, planted):
    assert sorted((each["kind"], each["entity_id"], each["state"]) for each in found) == sorted(
        (kind, entity_id, state) for kind, entity_id, _ in planted
    )
    messages = {(each["kind"], each["entity_id"]): each["message"] for each in found}
    for kind, entity_id, words in planted:
        assert entity_id in messages[kind, entity_id]
        assert words in messages[kind, entity_id]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def plants(books, month):
    """Three settlements of calm orders, and then orders that are not settled yet."""
    since_s = month.clock.now_s
    month.switch(daily_settlements=False)
    # A driver who holds cash has its transfers taken back, and so would have nothing to be settled.
    deposit = {"kind": "cash_deposit", "amount_paise": 10**7, "reason": "All of it", "idempotency_key": "k"}
    by = {"requested_ms": month.clock.now_ms, "requested_by": "a1", "approved_by": "a2"}
    month.finish(month.world.platform.ask("drivers/d1", AdjustBalance, **deposit, **by))
    for orders in (8, 8, 8, 60):
        month.gateway.do("settle")
        month.place(orders, HOUR)
        month.sell_elsewhere(5_000_000)
        await books.wait(4 * HOUR_S)
    plants = Plants(month, since_s)
    plants.prepare()
    await books.wait(DAY_S)
    assert [each for each in await books.reconcile() if each["state"] != "recovered"] == []
    return plants


async def test_what_no_webhook_told_of_is_applied(books, month, plants):
    month.switch(webhooks_enabled=False)
    planted = list(plants.unheard())
    await books.wait(HOUR_S)
    old = next(each for each in planted if each[0] == "transfer_reversal")
    planted.remove(old)

    assert_exactly(await books.reconcile(), "recovered", planted)
    assert await books.reconcile() == []
    plants.old_reversal = old


async def test_each_planted_discrepancy_is_explained_once_and_closes_when_it_is_gone(books, month, plants):
    gateway = month.gateway
    sound, config = gateway.core.snapshot(), gateway.core._world.config
    planted = [*plants.in_entities(), *plants.in_settlements()]
    assert len({kind for kind, *_ in planted}) >= 20

    async def refuse_what_is_hidden(path):
        return NO_SUCH_ID if path.rpartition("/")[2] in plants.hidden else None

    books.tamper = refuse_what_is_hidden
    await books.wait(HOUR_S)
    found = await books.reconcile()
    assert_exactly(found, "open", planted)
    queue = await books.queue("reconciliation_disagrees")
    assert {(each["key"], each["message"]) for each in found} < {item[1:] for item in queue}
    assert len(queue) == len(planted) + 1  # and the alert

    accepted = next(each for each in found if each["kind"] == "payout_made_outside")
    await books.rows("UPDATE attention SET closed_at = now() WHERE id = $1", accepted["attention_id"])
    again = await books.reconcile()
    assert sorted(each["id"] for each in again) == sorted(each["id"] for each in found)
    assert set(await books.queue("reconciliation_disagrees")) == {i for i in queue if i[0] != accepted["attention_id"]}
    assert await books.rows("SELECT count(*) FROM alerts WHERE name = 'reconciliation_disagrees'") == [(1,)]

    gateway.core, books.tamper = Razorpay.restore(config, sound), None
    assert await books.reconcile() == []
    assert await books.queue("reconciliation_disagrees") == []
    assert await books.balance("gateway_adjustments") == 0


async def test_the_report_leads_to_an_old_transfer_and_a_failed_settlement_is_undone(books, month, plants):
    bank_paise, unsettled_paise = await books.balance("bank"), await books.balance("gateway_balance") + 300
    settlement = month.gateway.do("settle")[0]
    await books.wait(HOUR_S)
    assert_exactly(await books.reconcile(), "recovered", [plants.old_reversal])
    assert await books.balance("gateway_balance") == 0
    fees_paise = bank_paise + unsettled_paise - await books.balance("bank")
    assert fees_paise == await books.balance("gateway_fees", f"settlements/{settlement['id']}")

    month.gateway.do("fail_settlement", settlement["id"])
    assert_exactly(await books.reconcile(), "open", [("settlement_failed", settlement["id"], "still at Razorpay")])
    assert (await books.balance("bank"), await books.balance("gateway_balance")) == (bank_paise, unsettled_paise)

    month.place(4, HOUR)
    await books.wait(11 * DAY_S)
    overdue = {each["kind"] for each in await books.reconcile() if each["state"] == "open"}
    assert overdue == {"settlement_failed", "payments_overdue", "transfers_overdue"}

    month.gateway.do("settle")
    await books.wait(HOUR_S)
    assert await books.reconcile() == []
    assert await books.balance("gateway_balance") == 0


async def test_a_payees_settlement_of_old_transfers_is_seen_to_fail(books, month):
    account_id = month.account_of("restaurants/r1")
    settlement = [
        each for each in month.gateway.do("records")["recipient_settlements"] if each["recipient"] == account_id
    ][-1]
    month.gateway.do("fail_settlement", settlement["id"])
    failed = "recipient_settlement_failed", settlement["id"], "no longer settled"
    assert_exactly(await books.reconcile(), "open", [failed, ("transfers_overdue", account_id, "in no settlement")])
    assert await books.rows("SELECT FROM transfer_settlements WHERE settlement_id = $1", settlement["id"]) == []
