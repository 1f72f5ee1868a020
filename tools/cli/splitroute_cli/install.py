"""Creates what the services expect to find: the topics, this release's schemas, and the database's tables."""

import asyncio
from importlib import import_module

from splitroute_common.kafka.admin import create_topics
from splitroute_common.kafka.registry import register
from splitroute_common.kafka.releases import publish
from splitroute_common.settings import DatabaseSettings, KafkaSettings, load
from splitroute_ledger.migrate import migrate
from splitroute_schemas.releases import this_release

# A record that is left out is safe: an earlier release then waits at any new field of it, in use or not.
_DEFINE_RECORDS = ("splitroute_cli.schemas", "splitroute_notifier.outbox")


class InstallSettings(KafkaSettings, DatabaseSettings):
    pass


async def install() -> list[str]:
    """Returns the topics that were created."""
    settings = load(InstallSettings)
    created, _ = await asyncio.gather(create_topics(settings), migrate(settings))
    await asyncio.to_thread(publish_release, settings)
    return created


def publish_release(settings: KafkaSettings) -> None:
    for module in _DEFINE_RECORDS:
        import_module(module)
    publish(settings, this_release(register(settings)))
