import asyncio
import itertools
import json
from contextlib import aclosing
from datetime import UTC, datetime

import pytest
from sqlalchemy import text

from splitroute_common.kafka.producer import NotStored
from splitroute_common.settings import DatabaseSettings, load
from splitroute_ledger.app import INDEXED_PLANS
from splitroute_ledger.batch import Fetched, Stray
from splitroute_ledger.housekeeping import prune, review
from splitroute_ledger.matching import match
from splitroute_ledger.positions import PositionMovedBack, load_positions
from splitroute_ledger.postgres import Postgres
from splitroute_ledger.router import Router
from splitroute_ledger.store import Store
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.events import PaymentEvent, Posting
from splitroute_schemas.facts import UNSURE, RefundFact, SettlementFact
from splitroute_schemas.news import Alert, GatewayNews
from splitroute_schemas.operations import Activities, Activity

AT_MS = 1_767_225_600_123
TOPIC_IDS = {"payment-events": "e", "strays": "s", "activity": "a"}


def event(sequence=1, *, key="A", debit=500, credit=500, **fields):
    postings = [
        Posting(account="gateway", party="", amount_paise=debit),
        Posting(account="owed", party="drivers/1", amount_paise=-credit),
    ]
    return PaymentEvent(
        **{"key": key, "sequence": sequence, "name": "paid", "at_ms": AT_MS, "postings": postings} | fields
    )


def refund_news(payment_id="pay_1", event_id="evt1", status="processed"):
    refund = RefundFact(id="rfnd_1", payment_id=payment_id, status=status, amount_paise=500)
    return GatewayNews(event_id=event_id, event="refund.processed", refunds=[refund])


@pytest.fixture
async def postgres(rows):
    async with aclosing(Postgres(load(DatabaseSettings), session=INDEXED_PLANS)) as postgres:
        yield postgres


@pytest.fixture
def sent():
    return []


@pytest.fixture
async def write(postgres, sent):
    """Stores its arguments as one batch. Bytes stand for themselves, on the topic of events."""
    async with postgres.transaction() as connection:
        positions = await load_positions(connection, [(topic, 0) for topic in TOPIC_IDS], TOPIC_IDS)
    offsets = {topic: itertools.count() for topic in TOPIC_IDS}

    def fetched(record):
        topic = {GatewayNews: "strays", Alert: "strays", Activities: "activity"}.get(type(record), "payment-events")
        return Fetched(topic, 0, next(offsets[topic]), AT_MS, record if isinstance(record, bytes) else encode(record))

    return lambda *records: Store(postgres, lambda: None, sent.append).write(list(map(fetched, records)), positions)


async def test_an_event_is_stored_once_however_it_is_repeated(write, rows):
    paid = event(amount_paise=500, reference="pay_1", details={"a": 'é"', "b": ""}, snapshot="{}")

    await write(paid, paid)
    await write(event(amount_paise=500, reference="pay_1", details={"b": "", "a": 'é"'}, snapshot="{}"))

    at = datetime(2026, 1, 1, 0, 0, 0, 123_000, UTC)
    assert await rows("SELECT key, sequence, name, at, amount_paise, reference, alert, details->>'a' FROM events") == [
        ("A", 1, "paid", at, 500, "pay_1", False, 'é"')
    ]
    assert await rows("SELECT key, sequence, line, account, party, amount_paise, at FROM postings ORDER BY line") == [
        ("A", 1, 1, "gateway", "", 500, at),
        ("A", 1, 2, "owed", "drivers/1", -500, at),
    ]
    assert await rows("SELECT * FROM gateway_ids") == [("pay_1", "A")]
    assert await rows("SELECT * FROM alerts") == []
    assert await rows("SELECT next_offset FROM positions WHERE topic <> 'activity' ORDER BY topic") == [(3,), (0,)]


@pytest.mark.parametrize("same_batch", [True, False])
async def test_a_repeat_with_other_content_raises_an_alert_and_changes_nothing(write, rows, same_batch):
    first, other = event(postings=[]), event(reference="pay_2", snapshot="{}", alert=True)

    for batch in [[first, other, other]] if same_batch else [[first], [other], [other]]:
        await write(*batch)

    assert await rows("SELECT name, key FROM alerts") == [("event_conflict", "A")]
    assert await rows("SELECT reference FROM events") == [("",)]
    for table in ("postings", "snapshots", "gateway_ids"):
        assert await rows(f"SELECT * FROM {table}") == []


async def test_a_snapshot_never_moves_back(write, rows):
    await write(event(1, snapshot="one"))
    await write(event(3, snapshot="three"), event(2, snapshot="two"), event(4))
    await write(event(2, snapshot="two"))

    assert await rows("SELECT key, sequence, snapshot FROM snapshots") == [("A", 3, "three")]


ORDER = {
    **dict.fromkeys(("customer_id", "restaurant_id", "driver_id", "payment_status", "payment_method"), 'é"\0'),
    **dict.fromkeys(("paid_at", "schedule_at", "updated_at"), "2030-01-01T00:00:00Z"),
    "number": "7",
    "order_status": "pending",
    "total_paise": 900,
    "admin_review": True,
    "refunds": [{"status": "failed"}, {"status": "pending", "gateway_refund_at": "2030-01-02T00:00:00Z"}],
    "transfers": [],
}


async def test_an_outline_lists_an_order_as_its_whole_snapshot_does(write, rows, connection):
    await write(event(key="outlined", snapshot=json.dumps(ORDER)), event(key="whole"))
    await connection.execute("INSERT INTO snapshots VALUES ('whole', 1, $1)", json.dumps(ORDER))

    outlined, whole = [row[1:] for row in await rows("SELECT * FROM orders ORDER BY key")]
    assert outlined == whole
    assert None not in whole
    assert await rows("SELECT key FROM snapshots WHERE outline NOT LIKE '%transfers%'") == [("outlined",)]


async def test_an_outline_that_its_snapshot_has_left_behind_is_not_read(write, rows, connection):
    await write(event(snapshot=json.dumps(ORDER)))

    delivered = json.dumps(ORDER | {"order_status": "delivered"})
    await connection.execute("UPDATE snapshots SET sequence = 2, snapshot = $1", delivered)

    assert await rows("SELECT order_status FROM orders") == [("delivered",)]


async def test_alerts_come_from_events_and_from_services(write, rows):
    flagged = event(name="transfer_failed", alert=True, details={"message": "No balance"})
    alert = Alert(id="1", name="input_parked", key="B", at_ms=AT_MS, message="Parked")

    await write(flagged, alert, alert)
    await write(flagged, alert)

    assert await rows("SELECT name, key, message FROM alerts ORDER BY key") == [
        ("transfer_failed", "A", "No balance"),
        ("input_parked", "B", "Parked"),
    ]


async def test_only_the_ledgers_own_alerts_are_sent_to_the_admins_and_once(write, sent):
    parked = Alert(id="1", name="input_parked", key="B", at_ms=AT_MS, message="Parked")

    await write(event(alert=True), parked, b"not Avro", event(key="B", credit=499), event(reference="other"))
    await write(event(reference="other"))

    names = sorted(Decoder(Alert).decode(record.value).name for record in sent)
    assert names == ["event_conflict", "postings_unbalanced", "record_unreadable"]
    assert {record.topic.name for record in sent} == {"event-alerts"}


async def test_each_bad_record_becomes_an_alert_and_stops_nothing(write, rows):
    bad = [
        (b"not Avro", "record_unreadable"),
        (encode(event(key="B"))[:-9], "record_unreadable"),
        (event(key="B", credit=499), "postings_unbalanced"),
        (event(key="B\0", credit=499), "record_unstorable"),
        (event(key="B", name="\0"), "record_unstorable"),
        (event(key="B", details={"a": "\0"}), "record_unstorable"),
        (event(key="B", snapshot="\0"), "record_unstorable"),
        (event(2**31, key="B"), "record_unstorable"),
        (event(0, key="B"), "record_unstorable"),
        (event(key="B", at_ms=2**62), "record_unstorable"),
        (event(key="".join(str(n**9) for n in range(2000))), "record_unstorable"),
    ]

    await write(event(1), *(record for record, _ in bad), refund_news("\0"), event(2), refund_news())

    alerts = {message.split(":")[0]: name for name, message in await rows("SELECT name, message FROM alerts")}
    assert alerts == {
        "Left out topic strays, partition 0, offset 0": "record_unstorable",
        **{f"Left out topic payment-events, partition 0, offset {n}": name for n, (_, name) in enumerate(bad, 1)},
    }
    assert await rows("SELECT key, count(*) FROM postings GROUP BY key") == [("A", 4)]
    assert await rows("SELECT count(*) FROM unmatched_webhooks") == [(1,)]
    assert await rows("SELECT next_offset FROM positions WHERE topic <> 'activity' ORDER BY topic") == [
        (len(bad) + 2,),
        (2,),
    ]


async def test_nothing_is_stored_past_a_gap(write, rows):
    await write(event(1))
    await rows("UPDATE positions SET next_offset = 0")

    with pytest.raises(PositionMovedBack):
        await write(event(2))

    assert await rows("SELECT sequence FROM events") == [(1,)]


async def test_the_first_sure_report_of_a_settlement_stands(write, rows):
    def report(status, amount_paise):
        settlement = SettlementFact(id="setl_1", status=status, amount_paise=amount_paise)
        return GatewayNews(event_id="evt1", event="settlement.processed", settlements=[settlement])

    await write(report(UNSURE, 1))
    await write(report(UNSURE, 2), report("processed", 3))
    await write(report(UNSURE, 4))

    assert await rows("SELECT id, status, amount_paise FROM settlements") == [("setl_1", "processed", 3)]
    assert await rows("SELECT * FROM unmatched_webhooks") == []


@pytest.mark.parametrize("batches", ["n a b", "a b n", "a n b", "nab", "nn a n b a"])
async def test_a_webhook_finds_every_owner_whatever_comes_first(write, rows, batches):
    records = {"n": refund_news(), "a": event(reference="pay_1"), "b": event(key="B", reference="pay_1")}

    for batch in batches.split():
        await write(*(records[letter] for letter in batch))

    assert await rows("SELECT key FROM webhook_routes ORDER BY key") == [("A",), ("B",)]


async def test_an_event_id_does_not_hide_another_body(write, rows):
    await write(refund_news(status="pending"))
    await write(refund_news(status="processed"), event(reference="pay_1"))

    assert await rows("SELECT key FROM webhook_routes") == [("A",), ("A",)]


@pytest.mark.parametrize("order", [1, -1])
async def test_halves_stored_at_the_same_moment_still_meet(postgres, rows, order):
    first, second = [([event(reference="pay_1")], []), ([], [Stray(refund_news(), AT_MS)])][::order]

    async def other_replica():
        async with postgres.transaction() as connection:
            await match(connection, *second)

    async with postgres.transaction() as connection:
        await match(connection, *first)
        other = asyncio.create_task(other_replica())
        while not other.done() and not await rows("SELECT 1 FROM pg_locks WHERE NOT granted"):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    await other

    assert await rows("SELECT key FROM webhook_routes") == [("A",)]


async def test_matching_does_not_read_the_webhooks_that_stay_unmatched(write, postgres):
    for sequence in range(1, 12):  # enough for PostgreSQL to settle on a plan while the tables are empty
        await write(event(sequence, reference=f"trf_{sequence}"))
    await write(*(refund_news(f"pay_other{n}") for n in range(2000)))
    rows_read = text("SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname LIKE '%webhook%'")

    async with postgres.transaction() as connection:
        before = await connection.scalar(rows_read)
        matched = await match(connection, [event(reference="pay_other7")], [Stray(refund_news("trf_1"), AT_MS)])
        assert await connection.scalar(rows_read) - before < 10

    assert matched.route_count == 2


class FlakyProducer:
    def __init__(self):
        self.sent, self.working = [], False

    def send(self, record):
        self.sent.append(record.key)

    async def acknowledged(self):
        if not self.working:
            raise NotStored


async def test_a_webhook_is_marked_routed_only_once_kafka_has_it(write, postgres, rows):
    await write(refund_news(), event(reference="pay_1"))
    router = Router(postgres, producer := FlakyProducer())

    with pytest.raises(NotStored):
        await router.send_round()
    assert await rows("SELECT routed_at FROM unmatched_webhooks") == [(None,)]

    producer.working = True
    assert [await router.send_round(), await router.send_round()] == [1, 0]
    assert producer.sent == [b"A", b"A"]
    assert await rows("SELECT count(routed_at) FROM unmatched_webhooks") == [(1,)]


OPEN = "SELECT name FROM attention WHERE closed_at IS NULL"


async def test_an_item_is_closed_only_by_a_snapshot_that_knows_of_it(write, rows, postgres):
    await write(event(1, snapshot='{"status": "pending"}'), event(2, name="account_rejected", alert=True))
    for change in (event(3, snapshot='{"status": "rejected"}'), event(4, snapshot='{"status": "active"}')):
        await review(postgres)
        assert await rows(OPEN) == [("account_rejected",)]
        await write(change)

    await review(postgres)

    assert await rows(OPEN) == []


async def test_an_item_is_judged_by_its_events_in_sequence_wherever_their_rows_lie(write, rows, postgres):
    later = {"at_ms": AT_MS + 1, "snapshot": "{}"}
    await write(event(1, name="payout_failed", alert=True), event(3, name="payout_paid", **later))
    await write(event(2, name="payout_begun", **later))

    await review(postgres)

    assert await rows(OPEN) == []


async def test_within_its_own_millisecond_an_alert_is_cured_only_by_what_follows_it(write, rows, postgres):
    refused, changed = {"name": "bank_change_refused", "alert": True}, {"name": "bank_changed"}
    for key, first, second in (("cured", refused, changed), ("refused", changed, refused)):
        await write(event(1, key=key, **first), event(2, key=key, snapshot="{}", **second))

    await review(postgres)

    assert await rows("SELECT key FROM attention WHERE closed_at IS NULL") == [("refused",)]


def raised(name="input_parked", key="A"):
    return Alert(id="1", name=name, key=key, at_ms=AT_MS, message="")


def cleared(at_ms, name="input_parked", key="A"):
    earlier = Activity(key=key, id="0", at_ms=AT_MS - 5, kind="command", name="Cancel")
    quoting = Activity(key=key, id="1", at_ms=AT_MS + 5, kind="command", name="Cancel", detail=f'"clears":"{name}"')
    clearing = Activity(key=key, id="2", at_ms=at_ms, kind="command", name="Resume", clears=name)
    return Activities(entries=[earlier, clearing]), Activities(entries=[quoting])


async def test_activity_clears_only_an_alert_that_came_before_it(write, rows):
    before, quoting = cleared(AT_MS - 1)
    await write(quoting)
    await write(raised(), before, *cleared(AT_MS + 1, key="B"), *cleared(AT_MS + 1, "gateway_outage"))
    assert await rows(OPEN) == [("input_parked",)]
    await write(*cleared(AT_MS + 1))
    assert await rows(OPEN) == []


@pytest.mark.parametrize("about", [("input_parked", "A"), ("gateway_outage", "")])
async def test_activity_clears_an_alert_that_is_stored_after_it(write, rows, postgres, about):
    await write(*cleared(AT_MS, *about))
    await write(raised(*about))

    await review(postgres)

    assert await rows("SELECT closed_at IS NOT NULL FROM attention") == [(True,)]


async def test_with_its_activity_expired_a_parked_input_is_closed_by_a_later_event(write, rows, postgres):
    await write(event(1, at_ms=AT_MS + 2000, snapshot="{}"), raised())  # from a clock that runs ahead
    await review(postgres)
    assert await rows(OPEN) == [("input_parked",)]

    await write(event(2, at_ms=AT_MS + 600_000, snapshot="{}"))
    await review(postgres)

    assert await rows(OPEN) == []


async def test_only_old_activity_and_old_foreign_webhooks_are_pruned(rows, connection, postgres):
    await connection.execute("""
        INSERT INTO activity SELECT days::text, now() - days * interval '1 day', '[]'
        FROM unnest('{199,201}'::int[]) days;
        INSERT INTO unmatched_webhooks
        SELECT id::bytea, id, '', now() - days * interval '1 day', '[]', '', is_foreign
        FROM (VALUES ('old', 201, true), ('ours', 201, false), ('young', 199, true)) AS kept (id, days, is_foreign);
        INSERT INTO webhook_owner_ids SELECT event_id, digest FROM unmatched_webhooks;
    """)

    await prune(postgres)

    assert await rows("SELECT key FROM activity") == [("199",)]
    assert await rows("SELECT event_id FROM unmatched_webhooks ORDER BY 1") == [("ours",), ("young",)]
    assert await rows("SELECT gateway_id FROM webhook_owner_ids ORDER BY 1") == [("ours",), ("young",)]
