"""Puts events into an installation's database, through the ledger's own store and without Kafka."""

from contextlib import aclosing

from splitroute_common.settings import DatabaseSettings
from splitroute_ledger.batch import Fetched
from splitroute_ledger.positions import load_positions
from splitroute_ledger.postgres import Postgres
from splitroute_ledger.store import Store
from splitroute_schemas import topics
from splitroute_schemas.codec import encode


async def store_events(database_url, events):
    topic = topics.PAYMENT_EVENTS.name
    async with aclosing(Postgres(DatabaseSettings(database_url=database_url))) as postgres:
        async with postgres.transaction() as connection:
            positions = await load_positions(connection, [(topic, 0)], {topic: "id"})
        numbered = enumerate(events, positions[topic, 0])
        records = [Fetched(topic, 0, offset, event.at_ms, encode(event)) for offset, event in numbered]
        await Store(postgres, lambda: None, lambda record: None).write(records, positions)
