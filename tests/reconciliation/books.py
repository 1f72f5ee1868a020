"""Joins a simulated world to the real ledger's store and the real reconciler, on the world's clock."""

from contextlib import aclosing, asynccontextmanager

from splitroute_common import database
from splitroute_common.razorpay import client
from splitroute_common.razorpay.errors import Deferred
from splitroute_common.settings import DatabaseSettings
from splitroute_ledger.batch import Fetched
from splitroute_ledger.migrate import migrate
from splitroute_ledger.positions import load_positions
from splitroute_ledger.postgres import Postgres
from splitroute_ledger.reconciliation.reconciler import Reconciler
from splitroute_ledger.reconciliation.run import Outside
from splitroute_ledger.reconciliation.settings import ReconciliationSettings
from splitroute_ledger.store import Store
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.news import GatewayNews
from splitroute_schemas.settlements import BookSettlement
from splitroute_simulator import Request

OPENING_PAISE = 10_000_000

_FOR_THE_ENGINE = Decoder(GatewayNews, BookSettlement)
_TOPICS = (topics.PAYMENT_EVENTS.name, topics.STRAYS.name)


@asynccontextmanager
async def books_of(world, database_url):
    settings = DatabaseSettings(database_url=database_url)
    await migrate(settings)
    async with aclosing(Postgres(settings)) as postgres, database.connect(settings) as pool:
        async with postgres.transaction() as connection:
            positions = await load_positions(connection, [(name, 0) for name in _TOPICS], dict.fromkeys(_TOPICS, "id"))
        yield Books(world, Store(postgres, lambda: None, lambda record: None), positions, pool, database_url)


class Books:
    """While `is_stalled`, what is sent to the engine is lost. `tamper` can answer a call in Razorpay's place."""

    def __init__(self, world, store, positions, pool, database_url):
        self.world, self.pool = world, pool
        self.is_stalled = False
        self.tamper = None
        self._store, self._positions, self._url = store, positions, database_url
        self._stored, self._strays = 0, []
        keep_stray = world.ledger.keep_stray

        def keep_settlements_too(news):
            keep_stray(news)
            self._strays += [encode(news)] if news.settlements else []

        world.ledger.keep_stray = keep_settlements_too

    def reconciler(self, *, has_keys=True, **settings):
        gateway = self.world.gateway
        razorpay = client.Razorpay(self._exchange, gateway.key_id, gateway.key_secret) if has_keys else None
        settings = {"reconcile_calls_per_second": 1e9, "gateway_reserve_paise": OPENING_PAISE} | settings
        outside = Outside(self._send, lambda: self.world.clock.now_ms, self.wait)
        return Reconciler(self._url, self.pool, razorpay, ReconciliationSettings(**settings), outside)

    async def ask(self, since=None):
        await self.wait(0)
        await self.rows("INSERT INTO reconciliations (requested_by, since) VALUES ('a test', $1)", since)

    async def reconcile(self, since=None, **settings):
        """Returns the run's findings."""
        await self.ask(since)
        run_id = await self.reconciler(**settings).take_next()
        await self.wait(1)
        assert await self.rows("SELECT status, error FROM reconciliations WHERE id = $1", run_id) == [("done", None)]
        return [dict(row) for row in await self.pool.fetch("SELECT * FROM findings WHERE last_run = $1", run_id)]

    async def wait(self, seconds):
        clock, journal = self.world.clock, self.world.ledger.journal
        clock.run_until(clock.now_ms + int(seconds * 1000))
        events, self._stored = [encode(event) for _, event in journal[self._stored :]], len(journal)
        strays, self._strays = self._strays, []
        for topic, values in zip(_TOPICS, (events, strays), strict=True):
            numbered = enumerate(values, self._positions[topic, 0])
            if records := [Fetched(topic, 0, offset, clock.now_ms, value) for offset, value in numbered]:
                await self._store.write(records, self._positions)

    async def rows(self, query, *arguments):
        return [tuple(row) for row in await self.pool.fetch(query, *arguments, timeout_s=60)]

    async def balance(self, account, keys="%"):
        query = "SELECT coalesce(sum(amount_paise), 0)::bigint FROM postings WHERE account = $1 AND key LIKE $2"
        return (await self.rows(query, account, keys))[0][0]

    async def queue(self, name):
        return await self.rows("SELECT id, key, message FROM attention WHERE name = $1 AND closed_at IS NULL", name)

    async def _send(self, records):
        for record in records:
            if record.topic is topics.STRAYS:
                self._strays.append(record.value)
            elif not self.is_stalled:
                self.world.engine.send(record.key.decode(), _FOR_THE_ENGINE.decode(record.value))

    async def _exchange(self, method, path, headers, body):
        assert method == "GET"
        if self.tamper and (answer := await self.tamper(path)):
            return answer
        if self.world.gateway.is_unreachable():
            raise Deferred("could not connect to Razorpay", outage=True)
        response = self.world.gateway.handle("reconciliation", Request(method, path, headers, b""))
        return client.Answer(response.status, response.body)
