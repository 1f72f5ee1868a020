"""Joins the notifier's parts. Those that reach people have large libraries, so they are imported only if used."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from splitroute_common.durable.agent import DurableAgent
from splitroute_common.host import Host
from splitroute_common.http import http_session
from splitroute_common.kafka import paces
from splitroute_common.kafka.producer import Producer
from splitroute_common.settings import load
from splitroute_common.signed import SignedEndpoint
from splitroute_notifier.fates import Fates
from splitroute_notifier.job import Notifier
from splitroute_notifier.settings import NotifierSettings
from splitroute_notifier.wording import Wording


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(NotifierSettings)
    wording = Wording(settings.notice_templates_dir)
    # Checkpoints and timelines come in batches already, and senders may be waiting for a checkpoint.
    producer = Producer(host, settings, pace=paces.AT_ONCE)
    fates = Fates(producer)
    async with AsyncExitStack() as stack:
        platform, courier = None, None
        # The lanes set the limits. One on the pool would let a hanging provider starve another.
        http = await stack.enter_async_context(http_session())
        if settings.webhook_url:
            platform = SignedEndpoint(http, settings.webhook_url, settings)
        if settings.tells_people:
            from splitroute_notifier.people import open_courier

            courier = await stack.enter_async_context(open_courier(host, settings, http, wording, fates))
        notifier = Notifier(host, settings, fates, platform, courier)
        agent = DurableAgent(host, settings, notifier, producer)
        notifier.start_senders(agent.room)
        async with agent.running():
            yield
