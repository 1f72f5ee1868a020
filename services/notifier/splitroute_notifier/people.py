"""Joins the parts that reach people, leaving out those of every channel that is not configured."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp

from splitroute_common.database import connect
from splitroute_common.host import Host
from splitroute_common.keyring import Keyring
from splitroute_common.payees import PayeeDirectory
from splitroute_common.personal import PersonalData
from splitroute_common.settings import load
from splitroute_notifier.admins import Admins
from splitroute_notifier.alert_feed import AlertFeed
from splitroute_notifier.channels.base import Send
from splitroute_notifier.channels.fcm import Fcm
from splitroute_notifier.channels.sms import Exotel
from splitroute_notifier.channels.smtp import Smtp
from splitroute_notifier.contacts import ContactReader
from splitroute_notifier.courier import Courier
from splitroute_notifier.fates import Fates
from splitroute_notifier.kinds import Channel
from splitroute_notifier.settings import ContactSettings, NotifierSettings
from splitroute_notifier.wording import Wording


@asynccontextmanager
async def open_courier(
    host: Host, settings: NotifierSettings, http: aiohttp.ClientSession, wording: Wording, fates: Fates
) -> AsyncIterator[Courier]:
    """With FCM, alerts are pushed to the admins for as long as it is open."""
    contact_settings = load(ContactSettings)
    channels: dict[Channel, Send] = {}
    async with AsyncExitStack() as stack:
        if settings.smtp_host:
            smtp = Smtp(settings)
            stack.push_async_callback(smtp.close)
            channels["email"] = smtp.send
        if settings.sms_account_sid:
            channels["sms"] = Exotel(http, settings).send
        if settings.fcm_credentials_file:
            fcm = Fcm(http, settings.fcm_credentials_file, str(settings.fcm_base_url))
            channels["push"], channels["topic"] = fcm.to_device, fcm.to_topic
            admins = Admins(fcm.to_topic, wording, fates, round(settings.notice_first_retry_seconds * 1000))
            stack.callback(host.spawn(AlertFeed(settings, admins).run()).cancel)
        personal = PersonalData(await stack.enter_async_context(connect(contact_settings)), Keyring(contact_settings))
        yield Courier(settings, channels, wording, ContactReader(host, personal), PayeeDirectory(host, settings))
