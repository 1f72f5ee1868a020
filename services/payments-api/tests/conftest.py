"""The service on real Kafka and PostgreSQL, with a scripted engine behind it."""

import asyncio
import json
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import asyncpg
import jwt
import pytest
import pytest_asyncio
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from integration.staff import staff_token
from splitroute_api.app import service
from splitroute_api.http.router import ROUTER
from splitroute_common.clock import now_ms
from splitroute_common.host import Host
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.kafka.reader import open_reader
from splitroute_common.settings import DatabaseSettings, KafkaSettings, load
from splitroute_engine.decide import decide
from splitroute_engine.preview import preview
from splitroute_engine.turn import Answer
from splitroute_ledger.migrate import migrate
from splitroute_schemas import commands, topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.commands import Reply
from splitroute_schemas.operations import Preview
from splitroute_schemas.policy import OrderPolicy, PayeePolicy, Timing
from splitroute_stack.ports import free_port

SECRETS = {
    "SPLITROUTE_API_KEY": "new-key, old-key",
    "SPLITROUTE_JWT_SECRET": "a secret that the platform signs tokens with",
    "SPLITROUTE_CORS_ORIGINS": "https://App.example.com/",
    "RAZORPAY_KEY_ID": "rzp_test_example",
    "RAZORPAY_KEY_SECRET": "example_key_secret",
}


@pytest.fixture
def payee_body():
    return {
        "name": "Example Kitchen",
        "email": "kitchen@example.com",
        "phone": "9000090000",
        "pan": "ABCPD1234E",
        "address": {"street": "12 Example Road", "city": "Bengaluru", "state": "Karnataka", "postal_code": "560001"},
        "bank": {"account_number": "001234567890", "ifsc": "HDFC0000317", "beneficiary_name": "Example Kitchen"},
    }


@pytest.fixture
def order_body():
    return {
        "customer_id": "c1",
        "restaurant_id": "r1",
        "payment_method": "online",
        "amounts": {"food": 45_500, "delivery": 4000, "tip": 1000, "handling_fee": 1500, "tax": 2500},
    }


@pytest.fixture
def put():
    """Sets a dotted path in a body, or with `...` removes it."""

    def put(body, path, value):
        *parents, name = path.split(".")
        for parent in parents:
            body = body.setdefault(parent, {})
        if value is ...:
            del body[name]
        else:
            body[name] = value

    return put


class ScriptedEngine:
    """Gives the scripted replies in turn, None being silence, and then an empty order."""

    def __init__(self):
        self.script = []
        self.received = []

    @asynccontextmanager
    async def service(self, host):
        host.spawn(self._answer(host, load(KafkaSettings)))
        yield

    def reply_to(self, key, command):
        return Reply(data=json.dumps({"id": key}).encode())

    async def _answer(self, host, settings):
        decoder, producer = Decoder(*commands.Command.__subclasses__(), commands.AdoptOrder), Producer(host, settings)
        inbox = [
            TopicPartition(settings.name_of(topics.INBOX), p, OFFSET_BEGINNING) for p in range(settings.partitions)
        ]
        async with open_reader(settings, "scripted", {}) as reader:
            await reader.call(lambda: reader.consumer.assign(inbox))
            while True:
                for message in await reader.batch():
                    key, command = message.key().decode(), decoder.decode(message.value())
                    self.received.append((key, command))
                    reply = self.script.pop(0) if self.script else self.reply_to(key, command)
                    request_id, partition = command.caller.request_id.encode(), command.caller.reply_partition
                    producer.send(Outgoing(topics.REPLIES, b"another replica's", b"not Avro", partition))
                    for _ in range(2 if reply else 0):  # as after a crash
                        producer.send(Outgoing(topics.REPLIES, request_id, encode(reply), partition))


class RuledEngine(ScriptedEngine):
    """Answers by the real rules, from one cash order: o1 of customer c1, restaurant r1 (vendor v1) and driver d1.

    No request changes it, and nothing that the rules ask of Razorpay is done.
    """

    def __init__(self):
        super().__init__()
        self.states = {}
        for key in ("restaurants/r1", "restaurants/r2", "drivers/d1", "drivers/d2"):
            details = commands.PayeeDetails(name="Example", vendor_id=f"v{key[-1]}", business_type="", profile_ref="")
            self.apply(key, commands.PutPayee, details=details, policy=PayeePolicy(timing=Timing()))
        self.place("o1")
        driver = commands.Standing(payee_id="d1", version=1, account_id="acc_1", active=True, available=True)
        self.apply("o1", commands.AssignDriver, driver=driver)

    def place(self, order_id, **changes):
        usual = {"number": order_id, "customer_id": "c1", "restaurant_id": "r1", "payment_method": "cash_on_delivery"}
        amounts = commands.Amounts(food=45_500, delivery=4000, driver_pay=3500)
        terms = commands.Terms(amounts=amounts, **usual | changes)
        self.apply(order_id, commands.PlaceOrder, terms=terms, policy=OrderPolicy(timing=Timing()))

    def apply(self, key, command_type, **fields):
        self.states[key] = self._decide(key, command_type(caller=commands.Caller(), **fields)).state

    def reply_to(self, key, command):
        return next(output.reply for output in self._decide(key, command).outputs if isinstance(output, Answer))

    def _decide(self, key, command):
        if isinstance(command, Preview):
            return preview(key, self.states.get(key, b""), command, now_ms())
        return decide(key, self.states.get(key, b""), command, now_ms())


class Client:
    def __init__(self, http, environment, host):
        self.http = http
        self._environment = environment
        self._host = host
        self._tokens = {}

    @property
    def endpoints(self):
        return self._host.app[ROUTER].endpoints

    async def token(self, role, username=None):
        """Of a user with that role, who is named after it unless a username is given."""
        username = username or role
        if username not in self._tokens:
            self._tokens[username] = await staff_token(self._environment, role, username)
        return self._tokens[username]

    @staticmethod
    def signed(role, subject, **changes):
        """A JWT of a customer, guest, vendor or driver."""
        claims = {"sub": subject, "role": role, "aud": "splitroute", "exp": time.time() + 600} | changes
        return jwt.encode(claims, jwt.Key.load(SECRETS["SPLITROUTE_JWT_SECRET"], "HS256"))

    async def __call__(self, method, path, body=None, *, role=None, token="new-key", **options):
        """A path with no leading slash is under /api/v1. `outcome` is the status with the refusal's code and field.

        The caller is the platform, unless a `role` or a `token` is given.
        """
        options.setdefault("headers", {"Authorization": f"Bearer {await self.token(role) if role else token}"})
        url = path if path.startswith("/") else f"/api/v1/{path}"
        async with self.http.request(method, url, json=body, **options) as response:
            text = await response.text()
        answer = json.loads(text) if response.content_type == "application/json" else {}
        error = answer.get("errors", [{}])[0]
        return SimpleNamespace(
            status=response.status,
            headers=response.headers,
            text=text,
            data=answer.get("data"),
            message=error.get("message"),
            outcome=(response.status, error.get("code"), error.get("field")),
        )

    async def wait_for(self, probe):
        while True:
            try:
                if (await self("GET", probe)).status == 200:
                    return
            except aiohttp.ClientConnectionError:
                pass
            await asyncio.sleep(0.05)


@pytest.fixture(scope="session")
def serve():
    @asynccontextmanager
    async def serve(environment, *other_services, probe="/readyz"):
        host, port = Host(), free_port()
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http, asyncio.TaskGroup() as tasks:
            with pytest.MonkeyPatch.context() as patch:
                for name, value in (environment | SECRETS).items():
                    patch.setenv(name, value)
                tasks.create_task(host.run([service, *other_services], "127.0.0.1", port))
                client = Client(http, environment, host)
                await client.wait_for(probe)
            yield client
            host.stop()

    return serve


@pytest.fixture(scope="module")
def environment(install):
    return install()


@pytest.fixture(scope="module")
def scripted_engine():
    return ScriptedEngine()


@pytest.fixture(scope="module")
def ruled_engine():
    return RuledEngine()


@pytest.fixture
def engine(scripted_engine):
    scripted_engine.script.clear()
    scripted_engine.received.clear()
    return scripted_engine


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def database(environment):
    await migrate(DatabaseSettings(database_url=environment["SPLITROUTE_DATABASE_URL"]))
    connection = await asyncpg.connect(environment["SPLITROUTE_DATABASE_URL"])
    yield connection
    await connection.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def api(serve, environment, database, scripted_engine):
    async with serve(environment, scripted_engine.service) as client:
        yield client
