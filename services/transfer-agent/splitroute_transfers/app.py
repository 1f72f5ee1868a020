"""Wires the transfer agent together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from splitroute_common import database
from splitroute_common.host import Host
from splitroute_common.kafka.producer import Producer
from splitroute_common.keyring import Keyring, UnknownKey
from splitroute_common.live_settings import LiveSettings
from splitroute_common.payees import PayeeDirectory
from splitroute_common.personal import PersonalData, Profile
from splitroute_common.razorpay import client
from splitroute_common.razorpay.caller import Caller, CallerSettings
from splitroute_common.razorpay.errors import Deferred, Refused
from splitroute_common.settings import DatabaseSettings, EncryptionSettings, load
from splitroute_schemas import topics
from splitroute_schemas.events import PayeeAccount
from splitroute_transfers.accounts import AccountCalls
from splitroute_transfers.money import MoneyCalls


class TransferAgentSettings(CallerSettings, DatabaseSettings, EncryptionSettings):
    pass


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    settings = load(TransferAgentSettings)
    directory = PayeeDirectory(host, settings)

    async def payee(key: str) -> PayeeAccount | None:
        if not directory.caught_up.is_set():
            try:
                await asyncio.wait_for(directory.caught_up.wait(), 2)
            except TimeoutError:
                raise Deferred("the payees are still being loaded") from None
        return directory.get(key)

    async def profile(reference: str) -> Profile:
        try:
            found = await personal_data.load(reference, Profile)
        except (database.DatabaseUnavailable, UnknownKey) as error:
            raise Deferred(str(error)) from error
        if found is None:
            raise Refused("the payee's details are missing from the database: send them again")
        return found

    async with database.connect(settings) as postgres, client.connect(settings) as razorpay:
        personal_data = PersonalData(postgres, Keyring(settings))
        caller = Caller(
            host,
            settings,
            Producer(host, settings),
            source=topics.TRANSFER_COMMANDS,
            changelog=topics.TRANSFER_AGENT_STATE,
            handlers=MoneyCalls(razorpay, payee).handlers() | AccountCalls(razorpay, profile).handlers(),
            live=LiveSettings(host, settings),
        )
        async with caller.running():
            yield
