"""What admins ask of orders, payees and settings."""

import json

import msgspec
import pytest

from splitroute_api.routes import backfill
from splitroute_schemas import commands
from splitroute_schemas.commands import Caller, Reply
from splitroute_schemas.events import PayeeAccount
from splitroute_schemas.policy import Gate, Slab

pytestmark = pytest.mark.asyncio(loop_scope="module")

ADMIN = {"admin": "finance"}
NOTED = {"notes": "UPI 42", "amount_paise": 500}
CLOSING = {"reason": "Spilled", "refund_customer": True, "pay_driver": False}
BANK = {"bank_last4": "0042"}
REPORT = {"order_id": "o1", "driver_id": "d1", "reason": "Shut"}
REPORT_PATH = "delivery-man/report-restaurant-closed"


def payee(kind, payee_id, **changes):
    usual = {"version": 1, "name": "Example", "approved": True, "open": True, "status": "active", "updated_ms": 1}
    return Reply(payee=PayeeAccount(kind=kind, id=payee_id, **usual | changes))


@pytest.mark.parametrize(
    ("path", "body", "key", "command_type", "fields"),
    [
        ("admin/order/retry-refund/o1", {}, "o1", commands.RetryRefund, ADMIN),
        ("/admin/order/retry-refund/o1", None, "o1", commands.RetryRefund, ADMIN),
        ("orders/o1/close-undelivered", CLOSING, "o1", commands.CloseUndelivered, ADMIN | CLOSING),
        ("orders/o1/cancel", {"by": "Driver", "reason": "x"}, "o1", commands.Cancel, {"by": "driver", "reason": "x"}),
    ],
)
async def test_a_request_becomes_its_command(api, engine, path, body, key, command_type, fields):
    assert (await api("POST", path, body, role="finance" if "admin" in fields else None)).status == 200

    [(received_key, command)] = engine.received
    assert received_key == key
    assert msgspec.structs.replace(command, caller=Caller()) == command_type(caller=Caller(), **fields)


@pytest.mark.parametrize(
    ("method", "path", "body", "field"),
    [
        ("POST", "admin/order/retry-refund/o1", ADMIN, "admin"),
        ("POST", "admin/order/mark-manually-refunded/o1", {}, "notes"),
        ("POST", "admin/order/mark-manually-refunded/o1", NOTED | {"notes": "\n"}, "notes"),
        ("POST", "orders/o1/close-undelivered", CLOSING | {"pay_driver": "no"}, "pay_driver"),
        ("POST", "orders/o1/close-undelivered", CLOSING | {"borne_by": "customer"}, "borne_by"),
        ("POST", "drivers/1/bank-change/approve", BANK | {"bank_last4": "42"}, "bank_last4"),
        ("POST", "drivers/1/bank-change/approve", BANK | {"bank_last4": 1042}, "bank_last4"),
        ("POST", REPORT_PATH, REPORT | {"reason": " no "}, "reason"),
        ("POST", REPORT_PATH, REPORT | {"reason": "x" * 256}, "reason"),
        ("POST", "admin/confirmations/backfill?cursor=x", None, "cursor"),
        ("POST", "orders/o1/close-undelivered?dry_run=true", CLOSING, "dry_run"),
        ("POST", "admin/order/retry-refund/o1?dry_run=true", None, "dry_run"),
        ("POST", "periods/close?dry_run=true", {"through": "2020-01-01"}, "dry_run"),
        ("POST", "operations/attention/retry?dry_run=true", None, "dry_run"),
        ("POST", "operations/sweeps/sweep-refunds?dry-run=true", None, "dry-run"),
        ("PUT", "settings/fee-slabs/%20", {"slabs": []}, "zone"),
        ("GET", "webhooks/unmatched?foreign=maybe", None, "foreign"),
    ],
)
async def test_a_bad_request_names_its_field_and_sends_nothing(api, engine, method, path, body, field):
    status, _, named = (await api(method, path, body, role=None if path == REPORT_PATH else "admin")).outcome

    assert (status, named, engine.received) == (422, field, [])


async def test_the_platform_is_refused_a_dry_run_that_a_route_lacks(api, engine, order_body, payee_body):
    adoption = order_body | {"razorpay_order_id": "order_1", "status": "pending"}
    for method, path, body in (
        ("POST", "orders/o1/adopt", adoption),
        ("PUT", "drivers/d1", payee_body),
        ("POST", "drivers/d1/retry-onboarding", None),
        ("POST", "payment/create-order", {"order_id": "o1"}),
        ("POST", "payment/verify-signature", {}),
    ):
        assert (await api(method, f"{path}?dry_run=true", body)).outcome == (422, "INVALID_FIELD", "dry_run")
    assert engine.received == []


async def test_an_admin_route_outside_the_api_prefix_needs_a_token(api):
    assert (await api("POST", "/admin/order/retry-refund/o1", ADMIN, headers={})).status == 401


async def test_a_closed_restaurant_is_reported_with_its_standing(api, engine):
    engine.script = [Reply(code="RESTAURANT_NEEDED", message="r5"), payee("restaurant", "r5", open=False)]

    assert (await api("POST", REPORT_PATH, REPORT)).data == {"id": "o1"}

    _, report = engine.received[-1]
    assert (report.driver_id, report.reason) == ("d1", "Shut")
    assert (report.restaurant.payee_id, report.restaurant.available) == ("r5", False)


async def test_a_driver_who_is_not_approved_may_not_go_online(api, engine):
    engine.script = [payee("driver", "barred", approved=False)]

    assert (await api("GET", "drivers/barred/may-go-online")).outcome == (409, "DRIVER_UNAVAILABLE", None)


@pytest.mark.parametrize(
    ("amounts", "slabs"),
    [
        ({}, [Slab(from_paise=0, flat_paise=700)]),
        ({"handling_fee": None}, [Slab(from_paise=0, flat_paise=700)]),
        ({"handling_fee": 0}, None),
    ],
)
async def test_slabs_are_stamped_only_when_no_fee_is_given(api, engine, order_body, amounts, slabs):
    engine.script = [payee("restaurant", "r1")]
    await api("POST", "restaurants/r1/retry-onboarding")
    await api("PUT", "settings/fee-slabs/Old Town", {"slabs": [{"from_paise": 0, "flat_paise": 700}]})

    await api("PUT", "orders/o1", order_body | {"zone": "OLD  TOWN", "amounts": {"food": 100} | amounts})

    assert engine.received[-1][1].fee_slabs == slabs


async def test_a_razorpay_order_is_adopted_under_one_order_only(api, engine, database, order_body):
    async def adopt(order_id, gateway_id, *replies):
        engine.script = list(replies)
        body = order_body | {"restaurant_id": "r6", "razorpay_order_id": gateway_id, "status": "Processing"}
        return (await api("POST", f"orders/{order_id}/adopt", body | {"amounts": {"food": 100}})).outcome[:2]

    await database.execute("INSERT INTO gateway_ids VALUES ('order_known', 'a0')")

    assert await adopt("a1", "order_known", payee("restaurant", "r6")) == (409, "ADOPTION_MISMATCH")
    assert await adopt("a1", "order_new", Reply(code="ORDER_EXISTS")) == (409, "ORDER_EXISTS")
    assert [await adopt("a2", "order_new") for _ in range(2)] == [(200, None)] * 2
    assert await adopt("a1", "order_new") == (409, "ADOPTION_MISMATCH")  # though the ledger has yet to hear of a2

    assert [key for key, _ in engine.received] == ["restaurants/r6", "a1", "a2", "a2"]
    _, command = engine.received[-1]
    assert (command.status, command.terms.amounts.handling_fee, command.fee_slabs) == ("processing", 0, None)


@pytest.mark.parametrize("scanned_rows_max", [10_000, 7])
async def test_the_backfill_pages_through_the_orders_that_need_it(api, engine, database, monkeypatch, scanned_rows_max):
    monkeypatch.setattr(backfill, "SCANNED_ROWS_MAX", scanned_rows_max)
    due = {"order_status": "handover", "answer": None, "paid_at": "2029-12-31T23:59:59.999Z"}
    snapshots = {f"due{n:03}": due for n in range(101)} | {
        "answered": due | {"answer": "yes"},
        "cash": due | {"paid_at": None},
        "drivers/1": {"status": "active"},
        "late": due | {"paid_at": "2030-01-01T00:00:00Z"},
        "waiting": due | {"order_status": "pending"},
    }
    rows = [(key, json.dumps(snapshot)) for key, snapshot in snapshots.items()]
    await database.executemany("INSERT INTO snapshots VALUES ($1, 1, $2) ON CONFLICT DO NOTHING", rows)
    await api("PUT", "settings/confirmation", {"feature_enabled_from": "2030-01-01 00:00:00"})
    engine.script = [Reply(code="ORDER_NOT_FOUND"), *[Reply(data=b'{"answer_reason": "backfilled"}')] * 100]

    pages, cursor = [], ""
    while cursor is not None:
        pages.append((await api("POST", f"admin/confirmations/backfill?cursor={cursor}", role="admin")).data)
        cursor = pages[-1]["next_cursor"]

    assert max(page["found"] for page in pages) == min(100, scanned_rows_max)
    assert [sum(page[count] for page in pages) for count in ("found", "backfilled", "skipped")] == [101, 100, 1]
    assert sorted(key for key, _ in engine.received) == [f"due{n:03}" for n in range(101)]
    assert all(command.gate == Gate(from_ms=1_893_456_000_000) for _, command in engine.received)


async def test_answer_times_are_stamped_on_orders_with_the_warning_ahead_of_the_timeout(api, engine, order_body):
    async def stamped(**change):
        assert (await api("PUT", "settings/answer-times", change, role="finance")).status == 200
        await api("PUT", "orders/o1", order_body)
        policy = engine.received[-1][1].policy
        return policy.answer_warning_ms, policy.answer_timeout_ms, policy.schedule_lead_ms

    engine.script = [payee("restaurant", "r1")]
    await api("POST", "restaurants/r1/retry-onboarding")

    assert await stamped(timeout_minutes=10) == (180_000, 600_000, 1_800_000)
    assert await stamped(schedule_lead_minutes=0) == (180_000, 600_000, 0)
    assert await stamped(timeout_minutes=3) == (108_000, 180_000, 0)
    assert await stamped(timeout_minutes=None, schedule_lead_minutes=None) == (180_000, 300_000, 1_800_000)
    assert (await api("PUT", "settings/answer-times", {"timeout_minutes": 0})).outcome[2] == "timeout_minutes"
