"""Joins the notifier's parts, leaving out those of every channel that is not configured."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp

from splitroute_common.database import connect
from splitroute_common.durable.agent import DurableAgent
from splitroute_common.host import Host
from splitroute_common.http import http_session
from splitroute_common.kafka.producer import Producer
from splitroute_common.keyring import Keyring
from splitroute_common.payees import PayeeDirectory
from splitroute_common.personal import PersonalData
from splitroute_common.settings import load
from splitroute_common.signed import SignedEndpoint
from splitroute_notifier.admins import Admins
from splitroute_notifier.alert_feed import AlertFeed
from splitroute_notifier.channels.base import Send
from splitroute_notifier.channels.fcm import Fcm
from splitroute_notifier.channels.sms import Exotel
from splitroute_notifier.channels.smtp import Smtp
from splitroute_notifier.contacts import ContactReader
from splitroute_notifier.courier import Courier
from splitroute_notifier.fates import Fates
from splitroute_notifier.job import Notifier
from splitroute_notifier.kinds import Channel
from splitroute_notifier.settings import ContactSettings, NotifierSettings
from splitroute_notifier.wording import Wording


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(NotifierSettings)
    wording = Wording(settings.notice_templates_dir)
    producer = Producer(host, settings)
    fates = Fates(producer)
    async with AsyncExitStack() as stack:
        platform, courier = None, None
        # The lanes set the limits. One on the pool would let a hanging provider starve another.
        http = await stack.enter_async_context(http_session())
        if settings.webhook_url:
            platform = SignedEndpoint(http, settings.webhook_url, settings)
        if settings.tells_people:
            contact_settings = load(ContactSettings)
            channels = _channels(settings, http)
            personal = PersonalData(
                await stack.enter_async_context(connect(contact_settings)), Keyring(contact_settings)
            )
            courier = Courier(
                settings, channels, wording, ContactReader(host, personal), PayeeDirectory(host, settings)
            )
            if "topic" in channels:
                admins = Admins(channels["topic"], wording, fates, round(settings.notice_first_retry_seconds * 1000))
                stack.callback(host.spawn(AlertFeed(settings, admins).run()).cancel)
        async with DurableAgent(host, settings, Notifier(host, settings, fates, platform, courier), producer).running():
            yield


def _channels(settings: NotifierSettings, http: aiohttp.ClientSession) -> dict[Channel, Send]:
    channels: dict[Channel, Send] = {}
    if settings.fcm_credentials_file:
        fcm = Fcm(http, settings.fcm_credentials_file, str(settings.fcm_base_url))
        channels["push"], channels["topic"] = fcm.to_device, fcm.to_topic
    if settings.smtp_host:
        channels["email"] = Smtp(settings).send
    if settings.sms_account_sid:
        channels["sms"] = Exotel(http, settings).send
    return channels
