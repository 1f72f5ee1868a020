"""Creates what the services expect to find: the topics and the database's schema."""

import asyncio

from splitroute_common.kafka.admin import create_topics
from splitroute_common.settings import DatabaseSettings, KafkaSettings, load
from splitroute_ledger.migrate import migrate


class InstallSettings(KafkaSettings, DatabaseSettings):
    pass


async def install() -> list[str]:
    """Returns the topics that were created."""
    settings = load(InstallSettings)
    created, _ = await asyncio.gather(create_topics(settings), migrate(settings))
    return created
