"""Reads people's contacts for the messages that are being sent, many in one query. Nothing is kept."""

from collections.abc import Mapping

from splitroute_common.database import DatabaseUnavailable
from splitroute_common.host import Host
from splitroute_common.personal import Contacts, PersonalData
from splitroute_common.shared_reads import SharedReads


class ContactReader:
    def __init__(self, host: Host, personal: PersonalData) -> None:
        self._personal = personal
        self._reads = SharedReads(host, self._read_many)

    async def read(self, reference: str) -> Contacts | None:
        """None if they were erased. A miss is read again by itself, so that a fault is laid on its own message."""
        found = await self._reads.get(reference)
        if isinstance(found, DatabaseUnavailable):
            raise DatabaseUnavailable(*found.args)
        return found or await self._personal.load(reference, Contacts)

    async def _read_many(self, references: list[str]) -> Mapping[str, Contacts | DatabaseUnavailable]:
        try:
            # A payee's profile has the same fields, and reading it so leaves its bank details alone.
            return await self._personal.load_many(references, Contacts)
        except DatabaseUnavailable as outage:  # a query for each would only add to it
            return dict.fromkeys(references, outage)
        except Exception:  # the message whose fault it is meets it again in `read`
            return {}
