"""The notifier as a process, on real Kafka and PostgreSQL, through an outage of each kind and a SIGKILL."""

import asyncio
import json
import signal

import pytest

from integration.kafka import read_topic
from splitroute_cli.children import service_child
from splitroute_common.alerts import to_ledger
from splitroute_common.clock import now_ms
from splitroute_common.database import connect
from splitroute_common.host import Host
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.keyring import Keyring
from splitroute_common.personal import Contacts, PersonalData
from splitroute_common.settings import KafkaSettings, load
from splitroute_ledger.migrate import migrate
from splitroute_notifier.settings import ContactSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.events import PayeeAccount, PaymentEvent
from splitroute_schemas.news import Alert
from splitroute_schemas.operations import Activities
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.state import pack

CUSTOMER = Contacts(name="Example Customer", email="customer@example.com", phone="9000000001", push_token="device-c1")
KITCHEN = Contacts(name="Example Kitchen", push_token="unregistered-r1")
ORDER = {
    "order_status": "pending",
    "payment_method": "online",
    "fulfilment": "delivery",
    "restaurant_id": "r1",
    "driver_id": None,
    "zone": None,
    "amounts": {},
    "captured_amount_paise": 55_000,
    "schedule_at": None,
    "paid_at": "2030-01-01T00:00:00Z",
}


class Stage:
    def __init__(self, providers, producer, notifier):
        self.providers, self.producer, self.notifier = providers, producer, notifier
        self.settings = load(KafkaSettings)
        self.history = []

    def happen(self, key, name, age_ms=0, **fields):
        sequence = 1 + sum(record.key == key.encode() for record in self.history)
        snapshot = json.dumps(ORDER | {"number": key})
        event = PaymentEvent(
            key=key, sequence=sequence, name=name, at_ms=now_ms() - age_ms, snapshot=snapshot, **fields
        )
        self.history.append(Outgoing(topics.PAYMENT_EVENTS, key.encode(), encode(event)))
        self.producer.send(self.history[-1])

    def refund(self, key, contacts_ref, age_ms=0):
        self.happen(key, "order_placed", details={"contacts_ref": contacts_ref})
        self.happen(key, "refund_processed", age_ms, amount_paise=55_000, reference="rfnd_1")

    def received(self, words):
        """`until` calls this in a thread while notices arrive, so it reads a copy."""
        return sorted(each["channel"] for each in list(self.providers.inbox.received) if words in each["body"])

    def read(self, topic):
        return [message.value() or b"" for message in read_topic(self.settings, topic)]

    def fates(self, key):
        entries = [entry for value in self.read(topics.ACTIVITY) for entry in Decoder(Activities).decode(value).entries]
        latest = {entry.id: entry for entry in sorted(entries, key=lambda entry: entry.at_ms) if entry.key == key}
        return {f"{entry.outcome}, {entry.detail}" for entry in latest.values()}

    async def until(self, condition):
        async with asyncio.timeout(90):
            while not await asyncio.to_thread(condition):
                assert self.notifier.running, self.notifier.log_tail()
                await asyncio.sleep(0.1)


@pytest.fixture
async def stage(installation, providers, tmp_path):
    (tmp_path / "logs").mkdir()
    timings = {"SPLITROUTE_NOTICE_FIRST_RETRY_SECONDS": "0.02", "SPLITROUTE_SESSION_TIMEOUT_S": "3"}
    host, notifier = Host(), service_child("notifier", tmp_path, timings)
    notifier.start()
    try:
        await migrate(load(ContactSettings))
        yield Stage(providers, Producer(host, load(KafkaSettings)), notifier)
    finally:
        notifier.signal(signal.SIGKILL)
        notifier.stop()
        await host._cancel_tasks()


async def test_each_notice_arrives_once_or_is_shown_as_failed_whatever_is_away(stage):
    conditions, settings = stage.providers.inbox.conditions, load(ContactSettings)
    async with connect(settings) as database:
        personal = PersonalData(database, Keyring(settings))
        customer, kitchen = await personal.save("o1", CUSTOMER), await personal.save("restaurants/r1", KITCHEN)
        standing = {"approved": True, "open": True, "status": "active", "updated_ms": 0, "profile_ref": kitchen}
        account = PayeeAccount(kind="restaurant", id="r1", version=1, name="Example Kitchen", **standing)
        stage.producer.send(Outgoing(topics.PAYEE_ACCOUNTS, b"restaurants/r1", encode(account)))

        # The mail server hangs with more in line than it has senders, and the SMS provider is down.
        conditions.email, conditions.sms = "hanging", "down"
        for number in range(12):
            stage.refund(f"busy{number}", customer)
        await stage.until(lambda: stage.received("order busy") == ["push"] * 12)
        await stage.until(lambda: "retrying, customer by sms: Exotel answered 503" in stage.fates("busy0"))
        conditions.email = "up"
        await stage.until(lambda: stage.received("order busy") == ["email"] * 12 + ["push"] * 12)

        # Contacts cannot be read, which holds up no push to a topic.
        await database.fetch("ALTER TABLE personal_data RENAME TO away")
        stage.happen("o1", "order_placed", details={"contacts_ref": customer})
        stage.happen("o1", "payment_captured", amount_paise=55_000, reference="pay_1")
        stage.happen("o2", "restaurant_accepted")
        stage.happen("o2", "refund_failed", alert=True)
        stage.producer.send(to_ledger(Alert(id="1", name="webhook_unreadable", key="", at_ms=now_ms(), message="")))
        await stage.until(lambda: stage.received("Order o2 from Example Kitchen needs a driver"))
        await stage.until(lambda: stage.received("what order o2 needs") and stage.received("what the system needs"))
        assert stage.received("order o1") == []
        await database.fetch("ALTER TABLE away RENAME TO personal_data")
    await stage.until(lambda: stage.received("₹550.00 for order o1") == ["email", "push"])
    await stage.until(lambda: "failed, restaurant by push: FCM answered UNREGISTERED" in stage.fates("o1"))
    await stage.until(lambda: stage.received("what order o1 needs"))

    # Once a later change is in the changelog, so is all of the above.
    stage.happen("mark", "order_placed", details={"contacts_ref": "saved-by-now"})
    await stage.until(lambda: any(pack("saved-by-now") in value for value in stage.read(topics.NOTIFIER_STATE)))
    stage.notifier.signal(signal.SIGKILL)
    await asyncio.to_thread(stage.notifier.wait, 10)
    conditions.sms = "up"
    for record in stage.history:
        stage.producer.send(record)
    stage.refund("erased", "no-such-row")
    stage.refund("stale", customer, age_ms=4 * DAY_MS)
    stage.notifier.start()

    ways = ("push", "email", "sms")
    expected = {
        "busy0": {f"sent, customer by {way}" for way in ways},
        "erased": {f"skipped, customer by {way}: the contacts were erased" for way in ways},
        "stale": {f"failed, customer by {way}: it expired before it could be sent" for way in ways}
        | {"sent, admins by push"},
    }
    await stage.until(lambda: all(stage.fates(key) == fates for key, fates in expected.items()))
    await stage.until(lambda: sum(each["channel"] == "sms" for each in list(stage.providers.inbox.received)) >= 13)

    ids = [(each["channel"], each["id"]) for each in stage.providers.inbox.received]
    assert len(ids) == len(set(ids))
    assert stage.received("order busy") == ["email"] * 12 + ["push"] * 12 + ["sms"] * 12
    assert stage.received("for order stale") == []
    written = b"".join(value for topic in topics.ALL for value in stage.read(topic)) + stage.notifier.log.read_bytes()
    for contact in (CUSTOMER.name, CUSTOMER.email, CUSTOMER.phone, CUSTOMER.push_token, KITCHEN.push_token):
        assert contact.encode() not in written
