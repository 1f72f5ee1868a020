"""Wires the refund agent together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import AnyHttpUrl

from splitroute_common.host import Host
from splitroute_common.http import http_session
from splitroute_common.kafka import paces
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.live_settings import LiveSettings
from splitroute_common.razorpay import client
from splitroute_common.razorpay.caller import Caller, CallerSettings
from splitroute_common.razorpay.errors import Deferred
from splitroute_common.settings import load
from splitroute_common.signed import NotDelivered, SignedEndpoint, SigningSettings
from splitroute_refunds.refunds import RefundCalls
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.events import WalletCredit

_CALLBACKS_AT_ONCE = 32


class RefundAgentSettings(CallerSettings, SigningSettings):
    wallet_callback_url: AnyHttpUrl | None = None


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(RefundAgentSettings)
    producer = Producer(host, settings)

    async def credit(request: WalletCredit) -> bool:
        """By one way or the other, never both, so that two parts of a platform cannot each act on it."""
        if callback is None:
            producer.send(Outgoing(topics.WALLET_CREDITS, request.order_id.encode(), encode(request)))
            await producer.acknowledged()
            return False
        try:
            await callback.post(request.credit_id, {"type": "wallet_credit", "data": request})
        except NotDelivered as error:
            raise Deferred(str(error)) from error
        return True

    async with http_session(_CALLBACKS_AT_ONCE) as platform, client.connect(settings) as razorpay:
        url = settings.wallet_callback_url
        callback = SignedEndpoint(platform, url, settings) if url else None
        caller = Caller(
            host,
            settings,
            producer,
            source=topics.REFUND_COMMANDS,
            changelog=topics.REFUND_AGENT_STATE,
            handlers=RefundCalls(razorpay, credit).handlers(),
            live=LiveSettings(host, settings),
        )
        # Each batch costs a claim and a commit, and a refund that takes days to arrive can wait this long.
        caller.pace = paces.REFUNDS
        async with caller.running():
            yield
