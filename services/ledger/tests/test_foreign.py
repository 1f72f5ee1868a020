from contextlib import aclosing

from structlog.testing import capture_logs

from splitroute_common.settings import DatabaseSettings, load
from splitroute_ledger.batch import Fetched
from splitroute_ledger.positions import load_positions
from splitroute_ledger.postgres import Postgres
from splitroute_ledger.store import Store
from splitroute_schemas.codec import encode
from splitroute_schemas.facts import PaymentFact, RefundFact, TransferFact
from splitroute_schemas.news import GatewayNews


def payment(gateway_id="order_other", noted=""):
    paid = {"status": "captured", "captured": True, "amount_paise": 100, "currency": "INR"}
    return {"payments": [PaymentFact(id="pay_1", razorpay_order_id=gateway_id, noted_order_id=noted, **paid)]}


def transfer(reference):
    held = {"recipient": "acc_1", "status": "processed", "amount_paise": 100, "on_hold": True}
    return {"transfers": [TransferFact(id="trf_1", source="pay_1", reference=reference, **held)]}


REFUND = {"refunds": [RefundFact(id="rfnd_1", payment_id="pay_1", status="processed", amount_paise=100)]}
# The record's key, its facts, and whether it is foreign.
WEBHOOKS = {
    "no notes": (b"order_other", payment(), True),
    "another system's order": (b"theirs", payment(noted="theirs"), True),
    "another system's transfer": (b"pay_1", transfer(""), True),
    "a key that is no id": (b"\xff\0", REFUND, True),
    "our order in a payment's notes": (b"theirs", payment(noted="ours"), False),
    "our order in a refund's notes": (b"ours", REFUND, False),
    "our transfer reference": (b"pay_1", transfer("ours-1"), False),
    "our Razorpay order": (b"order_ours", payment("order_ours"), False),
}


async def test_foreign_traffic_is_flagged_and_only_the_rest_is_warned_of(rows):
    await rows("INSERT INTO snapshots VALUES ('ours', 1, '{}')")
    await rows("INSERT INTO gateway_ids VALUES ('order_ours', 'ours')")
    records = [
        Fetched("strays", 0, offset, 1, encode(GatewayNews(event_id=name, event="any", **facts)), key)
        for offset, (name, (key, facts, _)) in enumerate(WEBHOOKS.items())
    ]

    async with aclosing(Postgres(load(DatabaseSettings))) as postgres:
        async with postgres.transaction() as connection:
            positions = await load_positions(connection, [("strays", 0)], {"strays": "s"})
        with capture_logs() as logs:
            await Store(postgres, lambda: None, lambda record: None).write(records, positions)

    foreign = {name: is_foreign for name, (_, _, is_foreign) in WEBHOOKS.items()}
    assert dict(await rows("SELECT event_id, is_foreign FROM unmatched_webhooks")) == foreign
    assert {line["event_id"]: line["log_level"] for line in logs} == {
        name: "info" if is_foreign else "warning" for name, is_foreign in foreign.items()
    }
    assert await rows("SELECT * FROM alerts") == []
