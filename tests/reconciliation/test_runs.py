"""Runs that overlap, crash or fail, and what is only early."""

import asyncio
import json
from datetime import UTC, datetime

import pytest
import pytest_asyncio

from integration.waiting import eventually
from reconciliation.books import books_of
from reconciliation.month import Month
from simulation.clock import DAY, HOUR
from simulation.world import World
from splitroute_common.razorpay.client import Answer
from splitroute_ledger.reconciliation import schedule
from splitroute_ledger.reconciliation.settings import ReconciliationSettings
from splitroute_schemas import finance
from splitroute_simulator import Fault

pytestmark = pytest.mark.asyncio(loop_scope="module")

HOUR_S = HOUR / 1000
LATEST = "SELECT status, attempts, error FROM reconciliations ORDER BY id DESC LIMIT 1"


@pytest.fixture(scope="module")
def database_url(install):
    return install(partitions=1)["SPLITROUTE_DATABASE_URL"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def books(database_url):
    async with books_of(World(1), database_url) as books:
        books.month = Month(books.world)
        books.month.switch(daily_settlements=False)
        books.month.place(12, HOUR)
        await books.wait(5 * HOUR_S)
        await books.reconcile()
        yield books


def delivered(books):
    views = (books.world.platform.view(key) for key in list(books.world.ledger.events) if "/" not in key)
    paid = (v for v in views if v and v["order_status"] == "delivered" and v["razorpay_payment_id"])
    return [v for v in paid if not (v["disputes"] or v["refunds"])]


async def test_one_run_at_a_time_and_one_that_was_cut_short_is_begun_again(books):
    reached = asyncio.Event()

    async def hang_among_the_transfers(path):
        if path.startswith("/v1/transfers"):
            reached.set()
            await asyncio.Event().wait()

    await books.ask()
    books.tamper = hang_among_the_transfers
    first = asyncio.create_task(books.reconciler().take_next())
    await reached.wait()
    books.tamper = None
    assert await books.reconciler().take_next() is None

    first.cancel()
    await asyncio.wait([first])
    await eventually(books.reconciler().take_next)  # once the server has noticed
    assert await books.rows(LATEST) == [("done", 2, None)]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(401, b'{"error": {"description": "Authentication failed"}}'), "does not accept RAZORPAY_KEY_ID"),
        (Answer(200, b'{"items": [{"id": "pay_1"}]}'), "could not be read"),
        (
            Answer(
                200,
                json.dumps(
                    {"items": [{"id": "pay_1", "amount": 1, "currency": "INR", "created_at": 1}] * 100}
                ).encode(),
            ),
            "every page alike",
        ),
    ],
)
async def test_a_failure_is_one_alert_until_a_run_succeeds(books, answer, reason):
    async def answer_so(_):
        return answer

    books.tamper = answer_so
    for _ in range(2):
        await books.ask()
        await books.reconciler().take_next()
    books.tamper = None
    [(status, _, error)] = await books.rows(LATEST)
    assert (status, reason in error) == ("failed", True)
    queued = "SELECT occurrences FROM attention WHERE name = 'reconciliation_failed' AND closed_at IS NULL"
    assert await books.rows(queued) == [(1,)]
    await books.reconcile()
    assert await books.rows(queued) == []


async def test_without_keys_it_says_so(books):
    await books.ask()
    await books.reconciler(has_keys=False).take_next()
    [(status, _, error)] = await books.rows(LATEST)
    assert (status, "give it RAZORPAY_KEY_ID and RAZORPAY_KEY_SECRET" in error) == ("failed", True)


async def test_what_the_lists_leave_out_is_fetched(books):
    books.month.switch(list_lag_s=30 * 86_400)
    assert await books.reconcile() == []
    books.month.switch(list_lag_s=2)


async def test_news_that_is_not_applied_waits_before_it_disagrees(books):
    async def states():
        return [(each["kind"], each["state"]) for each in await books.reconcile()]

    books.month.switch(webhooks_enabled=False)
    path = f"/v1/payments/{delivered(books)[0]['razorpay_payment_id']}/refund"
    assert books.world.gateway.by_hand("POST", path, {"amount": 100})
    books.is_stalled = True
    await books.wait(10)
    assert await states() == await states() == [("refund_missing_from_books", "waiting")]
    assert await books.queue("reconciliation_disagrees") == []

    await books.wait(HOUR_S)
    books.is_stalled = False
    books.world.engine.checkpoint()
    books.world.engine.crash(HOUR)
    assert await states() == [("refund_missing_from_books", "open")]
    await schedule.report(books.pool)
    assert [(s.labels, s.value) for s in schedule.OPEN_FINDINGS.collect()[0].samples] == [
        ({"kind": "refund_missing_from_books"}, 1)
    ]
    assert abs(schedule.LAST_SUCCESS.collect()[0].samples[0].value - books.world.clock.now_s) < 5

    await books.wait(2 * HOUR_S)
    assert await states() == []
    assert await books.queue("reconciliation_disagrees") == []
    books.month.switch(webhooks_enabled=True)


async def test_it_warns_once_when_the_balance_will_not_cover_a_refund(books):
    month, order = books.month, delivered(books)[1]
    month.sell_elsewhere(5_000_000)
    await books.wait(2 * HOUR_S)
    month.gateway.do("settle")
    month.gateway.core.add_fault(Fault(route="POST /v1/payments/{id}/refund", kind="refuse", rate=1))
    asked = {"idempotency_key": "late", "amount_paise": 5000, "borne_by": "platform", "reason": "Cold", "by": "a1"}
    assert not month.finish(books.world.platform.ask(order["id"], finance.RefundPart, **asked))[0].code
    await books.wait(HOUR_S)

    for _ in range(2):
        await books.reconcile(gateway_reserve_paise=1000)
    [(_, _, message)] = await books.queue("balance_too_low")
    assert "Refunds of ₹50.00 are still to be made, and our books put the balance at Razorpay at ₹10.00" in message
    assert await books.rows("SELECT count(*) FROM alerts WHERE name = 'balance_too_low'") == [(1,)]
    await books.reconcile(gateway_reserve_paise=5000)
    assert await books.queue("balance_too_low") == []


async def test_the_daily_run_is_asked_for_once_from_its_hour_in_ist_and_a_failed_one_again(books):
    async def asked_at(at_ms):
        await schedule.ask_if_due(books.pool, ReconciliationSettings(), at_ms)
        rows = await books.rows("SELECT day::text FROM reconciliations WHERE status = 'requested'")
        return [day for (day,) in rows]

    four_ms = int(datetime(2031, 1, 1, 22, 30, tzinfo=UTC).timestamp() * 1000)
    assert await asked_at(four_ms - 1000) == []
    assert await asked_at(four_ms) == await asked_at(four_ms + HOUR) == ["2031-01-02"]
    ended = "UPDATE reconciliations SET status = $1, finished_at = to_timestamp($2) WHERE status = 'requested'"
    await books.rows(ended, "failed", four_ms / 1000)
    assert await asked_at(four_ms + HOUR - 1000) == []
    assert await asked_at(four_ms + HOUR + 1000) == [None]
    await books.rows(ended, "done", four_ms / 1000)
    assert await asked_at(four_ms + 3 * HOUR) == []
    assert await asked_at(four_ms + DAY) == ["2031-01-03"]
