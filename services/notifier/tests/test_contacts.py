import asyncio

from cryptography.exceptions import InvalidTag

from splitroute_common.database import connect
from splitroute_common.host import Host
from splitroute_common.keyring import Keyring
from splitroute_common.personal import Contacts, PersonalData
from splitroute_common.settings import load
from splitroute_ledger.migrate import migrate
from splitroute_notifier.contacts import ContactReader
from splitroute_notifier.settings import ContactSettings


async def test_contacts_that_are_damaged_or_erased_fail_no_others_read_with_them(installation):
    settings, host = load(ContactSettings), Host()
    await migrate(settings)
    async with connect(settings) as database:
        personal = PersonalData(database, Keyring(settings))
        whole, damaged = [await personal.save(name, Contacts(name=name)) for name in ("whole", "damaged")]
        swap = "UPDATE personal_data SET sealed = (SELECT sealed FROM personal_data WHERE reference = $1)"
        await database.fetch(swap, whole)
        reader = ContactReader(host, personal)

        found = await asyncio.gather(*map(reader.read, (whole, damaged, "erased")), return_exceptions=True)
        await host._cancel_tasks()

    assert (found[0].name, type(found[1]), found[2]) == ("whole", InvalidTag, None)
