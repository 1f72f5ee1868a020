"""From the platform's topic to the engine's inbox, or to a refusal."""

import asyncio
import json
from contextlib import closing

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from integration.kafka import read_topic
from integration.waiting import eventually
from splitroute_api.actions import ACTIONS
from splitroute_api.bodies import answer_times
from splitroute_api.kafka import translator
from splitroute_api.kafka.translator import Translator
from splitroute_api.refusal import Refusal
from splitroute_common.kafka.registry import CommandReader
from splitroute_common.settings import KafkaSettings, load
from splitroute_schemas import commands, finance, topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.commands import Caller
from splitroute_schemas.events import CommandResult, PayeeAccount, PlatformCommand
from splitroute_schemas.policy import AnswerTimes, Gate, OrderPolicy, Timing
from splitroute_stack.ports import free_port

COMMANDS = Decoder(*commands.Command.__subclasses__())
RESULTS = Decoder(CommandResult)
ORDER = {"customer_id": 1, "restaurant_id": "r1", "payment_method": "online", "amounts": {"food": 100}}
REPORT = {"driver_id": "d1", "reason": "Shut", "restaurant_id": "r1"}
GOOD = {
    "place": (ORDER | {"customer": {"wallet_refund_consent": True}}, commands.PlaceOrder),
    "accept": ({}, commands.Accept),
    "reject": ({"reason": "Busy"}, commands.Reject),
    "cancel": ({"by": "admin", "reason": "Asked"}, commands.Cancel),
    "assign-driver": ({"driver_id": "d1"}, commands.AssignDriver),
    "picked-up": ({}, commands.PickUp),
    "delivered": ({}, commands.Deliver),
    "wallet-debit/confirm": ({"amount_paise": 1}, commands.ConfirmWalletDebit),
    "wallet-credits/confirm": ({"credit_id": "o1:cash"}, commands.ConfirmWalletCredit),
    "report-restaurant-closed": (REPORT, commands.ReportRestaurantClosed),
    "refunds": ({"amount_paise": 100, "borne_by": "pro_rata", "reason": "Cold"}, finance.RefundPart),
    "compensations": ({"to": "driver", "amount_paise": 100, "reason": "Wasted trip"}, finance.Compensate),
    "tips": ({"amount_paise": 100, "wallet": "cash"}, finance.AddTip),
}


def record(action="accept", body=None, **changes):
    return encode(
        PlatformCommand(**{"id": "c1", "order_id": "o1"} | changes, action=action, body=json.dumps(body or {}))
    )


class Surroundings:
    """Stands in for the payees and the live settings. Each look-up first takes one of `failures`."""

    def __init__(self, *failures):
        self.failures = list(failures)
        self.rule_kinds = set()

    async def named(self, kind, payee_id):
        if self.failures:
            raise self.failures.pop()
        if payee_id == "nobody":
            raise Refusal(422, "PAYEE_NOT_FOUND", "", f"{kind}_id")
        return PayeeAccount(
            kind=kind, id=payee_id, version=1, name="", approved=True, open=True, status="active", updated_ms=1
        )

    def confirmation(self):
        return Gate()

    def fee_slabs(self, _zone):
        return []

    def order_policy(self, from_environment):
        return answer_times.applied(AnswerTimes(timeout_ms=600_000), from_environment)

    async def translate(self, value, key=b"o1"):
        translator = Translator(self, self, OrderPolicy(timing=Timing()), CommandReader())
        return await translator.translate(key, value, "offset 7")


@pytest.mark.parametrize("action", ACTIONS)
async def test_every_action_goes_to_the_inbox_with_no_expiry(action):
    body, command_type = GOOD[action]

    outgoing = await Surroundings().translate(record(action, body))

    command = COMMANDS.decode(outgoing.value)
    assert (outgoing.topic, outgoing.key) == (topics.INBOX, b"o1")
    assert (type(command), command.caller) == (command_type, Caller(command_id="c1"))
    assert getattr(command, "idempotency_key", "c1") == "c1"


async def test_a_placed_order_gets_the_live_answer_times():
    outgoing = await Surroundings().translate(record("place", GOOD["place"][0]))

    assert COMMANDS.decode(outgoing.value).policy.answer_timeout_ms == 600_000


@pytest.mark.parametrize(
    ("key", "value", "code", "field"),
    [
        (b"o1", b"not Avro", "UNREADABLE_RECORD", ""),
        (b"\xff" * 500_000, None, "UNREADABLE_RECORD", ""),
        (b"o1", record(id=""), "INVALID_FIELD", "id"),
        (b"o1", record(id="x" * 999_000), "INVALID_FIELD", "id"),
        (b"drivers/1", record(order_id="drivers/1"), "INVALID_FIELD", "order_id"),
        (b"o2", record(), "WRONG_KEY", ""),
        (b"", record(), "WRONG_KEY", ""),
        (b"o1", record("retry-refund"), "UNKNOWN_ACTION", "action"),
        (b"o1", encode(PlatformCommand(id="c1", order_id="o1", action="accept", body="{")), "INVALID_JSON", ""),
        (b"o1", record("reject", {"reason": " " * 70_000}), "BODY_TOO_LARGE", ""),
        (b"o1", record("reject"), "MISSING_FIELD", "reason"),
        (b"o1", record("assign-driver", {"driver_id": "nobody"}), "PAYEE_NOT_FOUND", "driver_id"),
        (b"o1", record("place", ORDER | {"customer": {"phone": "9000090000"}}), "CONTACTS_NOT_ALLOWED", "customer"),
        (b"o1", record("report-restaurant-closed", REPORT | {"order_id": "o2"}), "INVALID_FIELD", "order_id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_what_the_api_refuses_becomes_a_small_result(key, value, code, field):
    outgoing = await Surroundings().translate(value, key)

    result = RESULTS.decode(outgoing.value)
    assert (outgoing.topic, result.outcome, result.code, result.field) == (
        topics.COMMAND_RESULTS,
        "refused",
        code,
        field,
    )
    assert len(outgoing.key + outgoing.value) < 2000


async def test_a_passing_failure_waits_and_never_refuses(monkeypatch):
    monkeypatch.setattr(translator, "RETRY_AFTER_S", 0)
    surroundings = Surroundings(*(Refusal(503, code, "") for code in ("NO_ANSWER", "NOT_READY", "OVERLOADED")))

    outgoing = await surroundings.translate(record("assign-driver", {"driver_id": "d1"}))

    assert (outgoing.topic, surroundings.failures) == (topics.INBOX, [])


class Platform:
    """Writes in transactions to a topic of one partition, and watches what comes of it."""

    def __init__(self, settings):
        self.settings, self.topic = settings, settings.name_of(topics.PLATFORM_COMMANDS)
        self.config = {"bootstrap.servers": settings.kafka_bootstrap_servers}
        self.producer = Producer(self.config | {"transactional.id": self.topic})
        self.producer.init_transactions()

    def send(self, *values, abort=False):
        self.producer.begin_transaction()
        for value in values:
            self.producer.produce(self.topic, value, b"o1")
        self.producer.flush()
        (self.producer.abort_transaction if abort else self.producer.commit_transaction)()

    def expire_before(self, offset):
        admin = AdminClient(self.config)
        for request in admin.delete_records([TopicPartition(self.topic, 0, offset)]).values():
            request.result()

    async def committed(self):
        def look():
            with closing(Consumer(self.config | {"group.id": f"{self.settings.topic_prefix}.payments-api"})) as group:
                return group.committed([TopicPartition(self.topic, 0)])[0].offset

        return await asyncio.to_thread(look)

    def read(self, topic, decoder):
        return [decoder.decode(message.value()) for message in read_topic(self.settings, topic)]


@pytest.fixture
def away(install, monkeypatch):
    """An installation whose PostgreSQL is away."""
    environment = install(partitions=1) | {"SPLITROUTE_DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/away"}
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return environment


async def test_a_transactional_backlog_is_passed_on_in_order_and_a_loss_is_reported(serve, away):
    platform, ids = Platform(load(KafkaSettings)), [f"c{n}" for n in range(2000)]
    platform.send(record(id="aborted"), abort=True)
    platform.send(b"not Avro", *(record(id=command_id) for command_id in ids))
    end = 2 + 1 + len(ids) + 1  # each transaction's marker takes an offset

    async with serve(away):
        await eventually(platform.committed, lambda offset: offset == end)
    platform.send(record(id="expired"))
    platform.send(record(id="last"))
    platform.expire_before(end + 2)
    async with serve(away):
        await eventually(platform.committed, lambda offset: offset == end + 4)

    assert [command.caller.command_id for command in platform.read(topics.INBOX, COMMANDS)] == [*ids, "last"]
    results = platform.read(topics.COMMAND_RESULTS, RESULTS)
    assert [result.code for result in results] == ["UNREADABLE_RECORD", "COMMANDS_LOST"]
