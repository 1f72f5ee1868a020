"""The ways to try something again. Each is an ordinary input to the engine, so every guard applies."""

from dataclasses import dataclass

import asyncpg

from splitroute_api.engine import Engine, accepted
from splitroute_api.live import LiveEditor
from splitroute_api.operations.kinds import kind_of
from splitroute_api.operations.outbox import Outbox
from splitroute_api.operations.refund_retry import retry_refund
from splitroute_api.operations.replay import Replays
from splitroute_common.database import Database
from splitroute_common.kafka.producer import Outgoing
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.commands import RetryOnboarding
from splitroute_schemas.events import is_payee_key
from splitroute_schemas.news import Resume
from splitroute_schemas.operations import RetryNow


@dataclass(frozen=True)
class Remedies:
    engine: Engine
    live: LiveEditor
    outbox: Outbox
    replays: Replays
    database: Database

    async def retry(self, item: asyncpg.Record, who: str) -> None:
        key, way = item["key"], kind_of(item["name"]).retry
        if way == "refund":
            await retry_refund(self.engine, self.database, key, who)
        elif way == "resume":
            await self.resume(key)
        elif way == "replay":
            await self.replays.replay(item["subject"])
        elif is_payee_key(key):
            accepted(await self.engine.ask(key, RetryOnboarding(caller=self.engine.caller())))
        else:
            await self.retry_now(key)

    async def retry_now(self, order_id: str) -> bytes:
        command = RetryNow(caller=self.engine.caller(), gate=self.live.confirmation())
        return accepted(await self.engine.ask(order_id, command)).data

    async def resume(self, key: str, drop_offset: int | None = None) -> None:
        await self.outbox.send(Outgoing(topics.INBOX, key.encode(), encode(Resume(drop_offset=drop_offset))))
