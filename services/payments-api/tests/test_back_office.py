"""Search, lists, the queue and the health check, over rows such as the ledger writes."""

import asyncio
import json
from contextlib import asynccontextmanager
from unittest.mock import patch

import pytest
import pytest_asyncio

from splitroute_api.operations import sentences
from splitroute_api.operations.timeline import activity_lines
from splitroute_common.database import connect
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.keyring import Keyring
from splitroute_common.personal import Contacts, PersonalData
from splitroute_common.settings import DatabaseSettings, EncryptionSettings, KafkaSettings, load
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.news import Resume
from splitroute_schemas.operations import Activity

pytestmark = pytest.mark.asyncio(loop_scope="module")


def order(key, **fields):
    shown = {"id": key, "number": key, "customer_id": "c1", "restaurant_id": "R1", "driver_id": None}
    shown |= {"order_status": "delivered", "payment_status": "paid", "updated_at": "2020-01-01T00:00:00Z"}
    return key, json.dumps(shown | {"transfers": [], "refunds": [], "wallet_credits": []} | fields)


def payee(kind, payee_id, status):
    shown = {"kind": kind, "id": payee_id, "name": "", "status": status, "approved": True, "updated_ms": 1}
    return f"{kind}s/{payee_id}", json.dumps(shown)


@pytest.fixture(scope="module")
def personal(environment):
    @asynccontextmanager
    async def personal():
        async with connect(DatabaseSettings(database_url=environment["SPLITROUTE_DATABASE_URL"])) as pool:
            keys = EncryptionSettings(encryption_keys=environment["SPLITROUTE_ENCRYPTION_KEYS"])
            yield PersonalData(pool, Keyring(keys))

    return personal


@pytest_asyncio.fixture(scope="module", loop_scope="module", autouse=True)
async def stored(database, personal):
    await database.executemany(
        "INSERT INTO snapshots VALUES ($1, 1, $2)",
        [
            order("Ord-1042", number="#ZX 9981", customer_id="Cust-7"),
            order("stuck", order_status="canceled", payment_status="refund_pending"),
            *(order(f"bulk{number}") for number in range(30)),
            payee("restaurant", "R1", "active"),
            payee("driver", "d1", "rejected"),
        ],
    )
    await database.execute("""
        UPDATE payees SET name = CASE kind WHEN 'driver' THEN 'Example Driver' ELSE 'Example Dosa House' END;
        INSERT INTO events VALUES
            ('Ord-1042', 1, 'payment_captured', now(), 900, 'pay_AbCdEfGh123456', false, '{}', '');
        INSERT INTO gateway_ids VALUES ('pay_AbCdEfGh123456', 'Ord-1042'), ('acc_QrStUvWx987654', 'restaurants/R1');
        INSERT INTO postings VALUES
            ('Ord-1042', 1, 1, 'transfers_held', 'restaurants/R1', 700, now()),
            ('Ord-1042', 1, 2, 'payables', 'restaurants/R1', -700, now());
    """)
    async with personal() as data:
        await data.save("Ord-1042", Contacts(phone="9000012345", email="Customer@Example.com"))


async def search(api, typed):
    found = (await api("POST", "operations/search", {"q": typed}, role="viewer")).data
    return [hit["id"] for hit in found["orders"] + found["payees"]]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *(
            (typed, ["Ord-1042"])
            for typed in (
                *("Ord-1042", " ord-1042\n", "ORD-10", 1042, "#zx 9981", "ZX9981", "cust-7"),
                *("pay_AbCdEfGh123456", '"PAY_abcd efgh\u200b123456",', "AbCdEfGh123456", "pay_AbC", "…Gh123456"),
                *("dEfGh12", "+91 90000 12345", "09000012345", " customer@example.COM"),
            )
        ),
        *((typed, ["R1"]) for typed in ("r1", "dosa", "Dosa Hou", "acc_qrst")),
        *((typed, []) for typed in ("trf_AbCdEfGh123456", "9000012346", "%", "__", "' OR 1=1 --", "\\", "😀" * 254)),
    ],
)
async def test_search_finds_what_was_meant(api, typed, expected):
    assert await search(api, typed) == expected


@pytest.mark.parametrize("typed", ["", " # ", "a\0", "a" * 255])
async def test_search_refuses_what_is_no_text(api, typed):
    assert (await api("POST", "operations/search", {"q": typed}, role="viewer")).outcome == (422, "INVALID_FIELD", "q")


async def test_a_whole_id_comes_before_its_longer_namesakes(api):
    assert (await search(api, "bulk2"))[:2] == ["bulk2", "bulk20"]
    found = (await api("POST", "operations/search", {"q": "c1"}, role="viewer")).data
    assert (len(found["orders"]), found["more"], found["orders"][0]["matched"]) == (20, True, "customer")


async def test_contacts_saved_without_digests_become_searchable(api, database, personal):
    await database.execute("UPDATE personal_data SET phone_digest = NULL, email_digest = NULL")
    assert await search(api, "9000012345") == []

    async with personal() as data:
        await data.add_missing_digests()

    assert await search(api, "9000012345") == await search(api, "customer@example.com") == ["Ord-1042"]


async def test_orders_of_one_moment_are_paged_without_gaps(api):
    found, cursor = [], ""
    while cursor is not None:
        page = (await api("GET", f"operations/orders?customer_id=c1&limit=7&cursor={cursor}", role="viewer")).data
        found, cursor = found + [line["id"] for line in page["orders"]], page["next_cursor"]

    assert sorted(found) == sorted(["stuck", *(f"bulk{number}" for number in range(30))])


async def test_payees_are_listed_with_badges_and_shown_with_their_money(api):
    listed = (await api("GET", "operations/payees?status=Rejected&q=driv", role="viewer")).data
    page = (await api("GET", "operations/restaurants/R1", role="viewer")).data

    [driver] = listed["payees"]
    assert (driver["badge"], driver["can_retry"]) == ({"label": "Action Required", "colour": "red"}, True)
    assert (listed["counts"]["active"], page["held_paise"], page["owed_paise"]) == (1, 700, 700)
    assert "postings" not in page


async def test_the_overview_has_every_day(api):
    overview = (await api("GET", "operations/overview?days=3", role="viewer")).data

    assert sorted(day["captured_paise"] for day in overview["days"]) == [0, 0, 900]
    assert (overview["held_paise"], overview["owed_to_payees_paise"]) == (700, 700)


async def test_the_page_is_shown_when_the_engine_is_silent(api, engine, monkeypatch):
    monkeypatch.setattr("splitroute_api.operations.offers.PREVIEW_WAIT_S", 0.05)
    engine.script = [None]

    page = (await api("GET", "operations/orders/stuck", role="support")).data

    assert (page["order"]["id"], page["actions"], page["actions_are_known"]) == ("stuck", [], False)


async def test_an_item_of_any_kind_is_assigned_and_closed_with_a_trail(api, database):
    await database.execute("INSERT INTO alerts VALUES ('1', 'something_new', 'bulk1', now() - interval '1 h', 'Look')")
    [item] = (await api("GET", "operations/attention?team=operations", role="viewer")).data["items"]
    path = f"operations/attention/{item['id']}"
    assert (item["title"], item["owner"], item["age_s"] // 3600) == ("Something new", "operations", 1)
    assert (await api("GET", "operations/attention?team=finance", role="viewer")).data["items"] == []

    assert (await api("POST", f"{path}/retry", role="support")).outcome[1] == "NOT_RETRYABLE"
    assert (await api("POST", f"{path}/assign", {"assignee": "nobody"}, role="support")).outcome[2] == "assignee"
    assert (await api("POST", f"{path}/assign", {"assignee": "Support"}, role="support")).data["owner"] == "support"
    assert (await api("POST", f"{path}/close", {"note": "Seen"}, role="support")).data["closed_by"] == "support"
    assert (await api("POST", f"{path}/close", {"note": "Seen"}, role="support")).outcome[1] == "ITEM_CLOSED"

    [closed] = (await api("GET", "operations/attention?closed=true", role="viewer")).data["items"]
    timeline = (await api("GET", "operations/orders/bulk1", role="viewer")).data["timeline"]
    assert (closed["note"], [line["name"] for line in timeline]) == ("Seen", ["attention.assign", "attention.close"])


async def test_a_failure_is_new_to_one_check_and_a_stuck_refund_to_all(api, database):
    await database.execute("INSERT INTO alerts VALUES ('2', 'refund_failed', 'bulk2', now(), '')")

    first = (await api("POST", "operations/health-check", role="support")).data
    second = (await api("POST", "operations/health-check?failed_threshold=1", role="support")).data

    stuck = "refunds: 1 pending for too long"
    assert (first["healthy"], first["problems"]) == (False, ["refunds: 1 failed since the last check", stuck])
    assert second["problems"] == ["1 failures are open, and the limit is 1", stuck]
    assert (
        await database.fetchval("SELECT count(*) FROM audit WHERE action = 'health.check' AND actor = 'support'") == 2
    )


async def test_of_several_scheduled_checks_in_one_period_only_one_is_made(api):
    [health] = (endpoint.route.__self__ for endpoint in api.endpoints if endpoint.template.endswith("/health"))

    with patch("splitroute_api.operations.health.log") as log:
        await asyncio.gather(*(health.check_once_in(300) for _ in range(3)))

    assert [call.args for call in log.critical.call_args_list] == [("health_check_failed",)]


async def test_a_lane_that_nobody_reads_has_a_backlog(api, environment, monkeypatch):
    monkeypatch.setattr("splitroute_api.operations.backlog.SETTLES_MS", -1000)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    producer = Producer(api._host, load(KafkaSettings), timeout_s=10)
    for key in (b"a", b"b", b"c"):
        producer.send(Outgoing(topics.TRANSFER_COMMANDS, key, b""))
    await producer.acknowledged()

    lanes = (await api("GET", "operations/lanes", role="viewer")).data["lanes"]
    problems = (await api("GET", "operations/health?threshold=3", role="viewer")).data["problems"]

    backlogs = {lane["lane"]: lane["backlog"] for lane in lanes}
    assert (backlogs["gateway"], backlogs["refunds"]) == (3, 0)
    assert "gateway: 3 waiting, and the limit is 3" in problems


async def test_a_call_joins_its_result_and_repeats_become_one_line():
    def entry(entry_id, at_ms, kind, name, outcome="", detail=""):
        return Activity(key="A", id=entry_id, at_ms=at_ms, kind=kind, name=name, outcome=outcome, detail=detail)

    def stored():
        return [
            entry("call/1", 1, "call", "ReleaseTransfer", "sent"),
            entry("call/1/7", 2, "call", "", "refused", "No balance"),
            *(entry(str(offset), offset, "webhook", "refund.failed", detail="evt1") for offset in range(10, 1010)),
        ]

    assert [(line["sentence"], line["times"]) for line in activity_lines(stored() + stored())] == [
        ("We asked Razorpay to release a transfer, and it refused: No balance", 1),
        ("Razorpay reported: refund failed", 1000),
    ]


async def test_inputs_of_one_moment_are_shown_in_the_order_of_the_inbox():
    inputs = {"10": "Deliver", "8": "Accept", "9": "PickUp"}
    stored = [Activity(key="A", id=offset, at_ms=1, kind="command", name=name) for offset, name in inputs.items()]

    assert [line["name"] for line in activity_lines(stored)] == ["Accept", "PickUp", "Deliver"]


async def test_a_new_name_is_spelt_out_and_a_reason_stays_text():
    assert sentences.of_event("payout_sent", 12_345_678, {}) == "Payout sent (₹1,23,456.78)"
    assert sentences.of_event("restaurant_rejected", 0, {"reason": "{amount}"}).endswith(": {amount}")


async def open_item(api, database, name, key, message=""):
    await database.execute("INSERT INTO alerts VALUES ($1 || $2, $1, $2, now(), $3)", name, key, message)
    items = (await api("GET", f"operations/attention?kind={name}", role="viewer")).data["items"]
    return next(item for item in items if key in (item["order_id"], item["payee"]))


@pytest.mark.parametrize(
    "name", ["refund_failed", "refund_blocked_low_balance", "transfer_release_job_permanently_failed"]
)
async def test_an_item_about_money_still_owed_cannot_be_closed_by_hand(api, database, name):
    item = await open_item(api, database, name, "bulk3")

    closed = await api("POST", f"operations/attention/{item['id']}/close", {"note": "Seen"}, role="admin")

    assert (item["can_close"], closed.outcome[:2]) == (False, (409, "MONEY_STILL_OWED"))


async def test_only_an_admin_drops_a_parked_input_and_only_the_one_named(api, database):
    message = "split-engine could not apply inbox partition 1, offset 81: ValueError: partition 2, offset 5:"
    item = await open_item(api, database, "input_parked", "drivers/unknown", message)
    ways = {
        f"operations/attention/{item['id']}/drop": lambda offset: {"offset": offset},
        "operations/resume": lambda offset: {"key": "drivers/unknown", "drop_offset": offset},
    }

    with patch("splitroute_api.operations.outbox.Outbox.send") as send:
        for path, body in ways.items():
            tries = (("finance", 81), ("admin", 5), ("admin", 81))
            assert [(await api("POST", path, body(at), role=role)).status for role, at in tries] == [403, 409, 200]

    sent = [(call.args[0].key, Decoder(Resume).decode(call.args[0].value).drop_offset) for call in send.call_args_list]
    assert sent == [(b"drivers/unknown", 81)] * 2
    audited = await database.fetch("SELECT action FROM audit WHERE subject = 'drivers/unknown' ORDER BY id")
    assert [row["action"] for row in audited] == ["attention.drop", "inputs.resume"]
