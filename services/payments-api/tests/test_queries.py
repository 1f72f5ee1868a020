"""What is read from the ledger's tables."""

import asyncio

import pytest
import pytest_asyncio

from splitroute_schemas.commands import Reply

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module", autouse=True)
async def books(database):
    await database.execute("""
        INSERT INTO snapshots VALUES ('o1', 2, '{"id":"o1"}'), ('o2', 1, '{"id":"o2"}');
        INSERT INTO events VALUES
            ('o1', 2, 'payment_captured', '2030-01-01 05:30:01.5+05:30', 900, 'pay_1', false, '{"by": "upi"}', ''),
            ('o1', 1, 'order_placed', '2030-01-01Z', 0, '', false, '{}', ''),
            ('o2', 1, 'order_placed', '2030-01-01Z', 0, '', false, '{}', '');
        INSERT INTO postings VALUES
            ('o1', 2, 1, 'owed', 'drivers/d#1', -900, now()), ('o1', 2, 0, 'gateway', '', 900, now()),
            ('o3', 1, 0, 'owed', 'drivers/d#1', 200, now()), ('o3', 1, 1, 'owed', '', -200, now());
        INSERT INTO alerts VALUES
            ('a', 'late', 'o1', '2030-01-02Z', ''), ('b', 'late', 'o1', '2030-01-02Z', ''),
            ('c', 'late', '', '2030-01-01Z', ''), ('d', 'late', 'o2', '2030-01-03Z', '');
    """)


async def pages(api, path, name):
    found, cursor = [], ""
    while cursor is not None:
        page = (await api("GET", f"{path}?limit=1&cursor={cursor}")).data
        found, cursor = [*found, *page[name]], page["next_cursor"]
    return found


async def test_an_order_comes_with_its_timeline(api, engine):
    order = (await api("GET", "orders/o1")).data

    placed, captured = order["timeline"]
    assert (order["id"], placed["sequence"], placed["postings"]) == ("o1", 1, [])
    assert captured == {
        "sequence": 2,
        "name": "payment_captured",
        "at": "2030-01-01T00:00:01.500Z",
        "amount_paise": 900,
        "reference": "pay_1",
        "alert": False,
        "details": {"by": "upi"},
        "postings": [
            {"account": "gateway", "party": "", "amount_paise": 900},
            {"account": "owed", "party": "drivers/d#1", "amount_paise": -900},
        ],
    }
    assert engine.received == []


async def test_an_orders_settlements_come_oldest_first(api, database):
    await database.execute("""
        INSERT INTO transfer_settlements SELECT id, 'o2', 'acc_1', 'setl_1', '', at::timestamptz
        FROM (VALUES ('trf_a', '2030-01-02Z'), ('trf_c', '2030-01-01Z'), ('trf_b', '2030-01-01Z')) AS paid (id, at)
    """)

    settlements = (await api("GET", "orders/o2")).data["settlements"]

    assert [each["razorpay_transfer_id"] for each in settlements] == ["trf_b", "trf_c", "trf_a"]


async def test_concurrent_reads_each_get_their_own_order(api):
    answers = await asyncio.gather(*(api("GET", f"orders/{order_id}") for order_id in ["o1", "o2"] * 20))

    assert [(answer.data["id"], len(answer.data["timeline"])) for answer in answers] == [("o1", 2), ("o2", 1)] * 20


async def test_the_engine_is_asked_about_an_order_that_the_ledger_lacks(api, engine):
    assert (await api("GET", "orders/new")).data == {"id": "new", "settlements": None, "timeline": None}

    engine.script = [Reply(code="ORDER_NOT_FOUND", message="No such order")]
    assert (await api("GET", "orders/none")).outcome == (404, "ORDER_NOT_FOUND", None)


async def test_the_trial_balance_has_gross_sums(api):
    assert (await api("GET", "books/trial-balance")).data == {
        "accounts": [
            {"account": "gateway", "debit_paise": 900, "credit_paise": 0, "balance_paise": 900},
            {"account": "owed", "debit_paise": 200, "credit_paise": 1100, "balance_paise": -900},
        ],
        "debit_paise": 1100,
        "credit_paise": 1100,
        "balanced": True,
    }


async def test_an_account_is_paged_by_party(api):
    assert await pages(api, "books/accounts/owed", "parties") == [
        {"party": "", "debit_paise": 0, "credit_paise": 200, "balance_paise": -200},
        {"party": "drivers/d#1", "debit_paise": 200, "credit_paise": 900, "balance_paise": -700},
    ]


async def test_alerts_are_paged_newest_first(api):
    alerts = await pages(api, "alerts", "alerts")

    assert [alert["id"] for alert in alerts] == ["d", "b", "a", "c"]
    assert alerts[0] == {"id": "d", "name": "late", "key": "o2", "at": "2030-01-03T00:00:00.000Z", "message": ""}


async def test_unmatched_webhooks_are_paged_newest_first_and_can_leave_out_foreign_ones(api, database):
    await database.execute("""
        INSERT INTO unmatched_webhooks (digest, event_id, received_at, is_foreign, routed_at, event, owner_ids, record)
        SELECT id::bytea, id, at::timestamptz, is_foreign, routed_at, 'order.paid', '["order_1"]', ''
        FROM (VALUES
            ('a', '2030-01-02Z', true, NULL), ('b', '2030-01-02Z', true, NULL), ('c', '2030-01-01Z', false, NULL),
            ('routed', '2030-01-03Z', false, now())
        ) AS kept (id, at, is_foreign, routed_at)
    """)

    assert [webhook["event_id"] for webhook in await pages(api, "webhooks/unmatched", "webhooks")] == ["b", "a", "c"]
    assert (await api("GET", "webhooks/unmatched?foreign=false")).data["webhooks"] == [
        {
            "event_id": "c",
            "event": "order.paid",
            "received_at": "2030-01-01T00:00:00.000Z",
            "gateway_ids": ["order_1"],
            "foreign": False,
        }
    ]
