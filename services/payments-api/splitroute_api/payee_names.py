"""Writes payees' names to the read model. The ledger cannot: events are kept for ever, so they hold no name."""

import asyncio
from collections.abc import Iterable

from splitroute_api.queries import DATABASE_FAILURES
from splitroute_common.database import Database
from splitroute_common.logs import log
from splitroute_common.payees import PayeeDirectory
from splitroute_schemas.events import PayeeAccount, payee_key

CATCH_UP_EVERY_S = 60

# The other columns are the ledger's, and are given only for a row that it has not made yet.
_STORE = """
INSERT INTO payees (key, kind, id, name, name_version, status, approved, open) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
ON CONFLICT (key) DO UPDATE SET name = excluded.name, name_version = excluded.name_version
WHERE payees.name_version < excluded.name_version
"""


async def store(database: Database, payee: PayeeAccount) -> None:
    named = (payee_key(payee.kind, payee.id), payee.kind, payee.id, payee.name, payee.version)
    await database.fetch(_STORE, *named, payee.status, payee.approved, payee.open)


async def catch_up(database: Database, payees: Iterable[tuple[str, PayeeAccount]]) -> None:
    stored = {row["key"]: row["name"] for row in await database.fetch("SELECT key, name FROM payees")}
    for payee in [payee for key, payee in payees if stored.get(key) != payee.name]:
        await store(database, payee)


async def keep_up(database: Database, directory: PayeeDirectory) -> None:
    """For a put whose answer was lost, and a database that was restored or rebuilt."""
    await directory.caught_up.wait()
    while True:
        try:
            await catch_up(database, directory.every())
        except DATABASE_FAILURES as error:
            log.warning("database_unavailable", error=str(error))
        await asyncio.sleep(CATCH_UP_EVERY_S)
