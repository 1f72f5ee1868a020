"""Wires the refund agent together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from splitroute_common.host import Host
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.razorpay import client
from splitroute_common.razorpay.caller import Caller, CallerSettings
from splitroute_common.settings import load
from splitroute_refunds.refunds import RefundCalls
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.events import WalletCredit


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(CallerSettings)
    producer = Producer(host, settings)

    async def publish(credit: WalletCredit) -> None:
        producer.send(Outgoing(topics.WALLET_CREDITS, credit.order_id.encode(), encode(credit)))
        await producer.acknowledged()

    async with client.connect(settings) as razorpay:
        caller = Caller(
            host,
            settings,
            producer,
            source=topics.REFUND_COMMANDS,
            changelog=topics.REFUND_AGENT_STATE,
            handlers=RefundCalls(razorpay, publish).handlers(),
        )
        async with caller.running():
            yield
