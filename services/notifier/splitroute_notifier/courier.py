"""Sends one message. Only here is a contact ever in hand, and only for the length of an attempt."""

from collections.abc import Mapping

import asyncpg
from cryptography.exceptions import InvalidTag

from splitroute_common.database import DatabaseUnavailable
from splitroute_common.keyring import UnknownKey
from splitroute_common.payees import PayeeDirectory
from splitroute_common.personal import Contacts
from splitroute_notifier.channels.base import Letter, Send, Skipped, TryLater
from splitroute_notifier.contacts import ContactReader
from splitroute_notifier.kinds import KINDS, Channel
from splitroute_notifier.notice import CUSTOMER, Notice
from splitroute_notifier.outbox import Message
from splitroute_notifier.settings import NotifierSettings
from splitroute_notifier.wording import Wording
from splitroute_schemas.events import is_payee_key

_CONTACT_FIELDS = {"push": "push_token", "email": "email", "sms": "phone"}


class Courier:
    def __init__(
        self,
        settings: NotifierSettings,
        channels: Mapping[Channel, Send],
        wording: Wording,
        contacts: ContactReader,
        payees: PayeeDirectory,
    ) -> None:
        self._settings = settings
        self._channels = channels
        self._wording = wording
        self._reader = contacts
        self._payees = payees

    def channels_for(self, name: str) -> list[Channel]:
        by_sms = name in self._settings.sms_template_ids
        return [
            channel for channel in KINDS[name].channels if channel in self._channels and (channel != "sms" or by_sms)
        ]

    async def send(self, key: str, message: Message) -> None:
        notice, channel = message.notice, message.channel
        if channel not in self._channels:
            raise TryLater("the channel is not configured")
        if not self._payees.caught_up.is_set():
            raise TryLater("the payees are still being loaded")
        restaurant = self._payees.get(notice.restaurant)
        values = notice.values | {"restaurant": restaurant.name if restaurant else "the restaurant"}
        data = {"payee" if is_payee_key(key) else "order_id": key}
        if channel == "topic":
            address, data["zone"] = self._settings.fcm_driver_topic, notice.values.get("zone", "")
        else:
            contacts = await self._contacts(notice)
            address, values["name"] = getattr(contacts, _CONTACT_FIELDS[channel]), contacts.name
            if not address:
                raise Skipped(f"no {_CONTACT_FIELDS[channel].replace('_', ' ')} was given")
        title, body, html = self._wording.words(notice.name, channel, values)
        letter = Letter(
            identity=f"{self._settings.topic_prefix} {key} {message.id}",
            name=notice.name,
            address=address,
            title=title,
            body=body,
            html=html,
            expires_ms=message.expires_ms,
            data=data,
        )
        await self._channels[channel](letter)

    async def _contacts(self, notice: Notice) -> Contacts:
        reference = notice.contacts_ref
        if not reference and notice.to != CUSTOMER:
            if (payee := self._payees.get(notice.to)) is None:
                raise TryLater("the payee is not known yet")
            reference = payee.profile_ref
        if not reference:
            raise Skipped("no contacts were given")
        try:
            contacts = await self._reader.read(reference)
        except (DatabaseUnavailable, asyncpg.PostgresError, UnknownKey, InvalidTag) as error:
            raise TryLater(f"the contacts could not be read ({type(error).__name__})") from None
        if contacts is None:
            raise Skipped("the contacts were erased")
        return contacts
