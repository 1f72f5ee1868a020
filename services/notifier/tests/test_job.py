"""A key's webhooks while the platform fails, on a real store."""

import asyncio
import base64

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from splitroute_common.durable.job import Input
from splitroute_common.durable.room import Room
from splitroute_common.durable.shard import Shard
from splitroute_common.durable.store import PartitionStore
from splitroute_common.host import Host
from splitroute_common.http import http_session
from splitroute_common.signed import SignedEndpoint
from splitroute_notifier.job import Notifier
from splitroute_notifier.outbox import Outbox
from splitroute_notifier.settings import NotifierSettings
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.state import unpack
from splitroute_stack.ports import free_port


class Watched(SignedEndpoint):
    posts = 0

    async def post(self, identity, message):
        self.posts += 1
        await super().post(identity, message)


class Outcomes(asyncio.Queue):
    def report(self, key, item, outcome, reason=""):
        self.put_nowait((item.id, outcome))


@pytest.mark.parametrize(("listens", "posts"), [(False, 1), (True, 3)])
async def test_only_a_failure_to_connect_puts_off_a_keys_other_webhooks(tmp_path, listens, posts):
    async def refuse(_):
        return web.Response(status=503)

    host, outcomes, store = Host(), Outcomes(), PartitionStore(tmp_path, "changelog")
    async with RawTestServer(refuse) as server, http_session() as http:
        settings = NotifierSettings(
            kafka_bootstrap_servers="127.0.0.1:1",
            state_dir=tmp_path,
            webhook_url=f"http://127.0.0.1:{server.port if listens else free_port()}/",
            webhook_secret="whsec_" + base64.b64encode(bytes(24)).decode(),
            webhook_first_retry_seconds=3600,
        )
        platform = Watched(http, settings.webhook_url, settings)
        notifier = Notifier(host, settings, outcomes, platform, None)
        shard = Shard(notifier, 0, store, source_id="source", send=None)
        events = [encode(PaymentEvent(key="a", sequence=n, name="paid", at_ms=0)) for n in (1, 2, 3)]
        shard.apply([Input(b"a", event, offset, 0) for offset, event in enumerate(events)], 0)
        notifier.start_senders(Room([shard], 10**6, None))
        async with asyncio.timeout(90):
            reported = [await outcomes.get() for _ in events]
        await host._cancel_tasks()
    waiting = unpack(shard.state(b"a"), Outbox).webhooks
    store.close()

    assert reported == [(f"webhook/{n}", "retrying") for n in (1, 2, 3)]
    assert (platform.posts, [webhook.failures for webhook in waiting]) == (posts, [1, 1, 1])
