"""Brings the database's schema up to this release, and checks that this has been done."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text

from splitroute_common.database import DatabaseUnavailable
from splitroute_common.settings import CannotStart, DatabaseSettings
from splitroute_ledger.postgres import Postgres

_MIGRATIONS = Path(__file__).with_name("migrations")
_TAKE_TURN = text("SELECT pg_advisory_xact_lock(hashtext('splitroute migrate'))")


async def migrate(settings: DatabaseSettings) -> None:
    """All or nothing. Safe to repeat, and to run from several places at once."""
    postgres = Postgres(settings)
    try:
        async with postgres.transaction() as connection:
            await connection.execute(_TAKE_TURN)
            await connection.run_sync(_upgrade)
    except DatabaseUnavailable as error:
        raise CannotStart(f"cannot migrate the database: {error}") from error
    finally:
        await postgres.aclose()


async def check_schema(postgres: Postgres) -> None:
    async with postgres.transaction() as connection:
        if await connection.run_sync(_is_behind):
            raise CannotStart("the database's schema is behind this release: run `splitroute migrate`")


def _upgrade(connection: Connection) -> None:
    if _is_behind(connection):
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _is_behind(connection: Connection) -> bool:
    """A revision that we do not know is a later release's, as during a rolling upgrade or after a rollback."""
    _newest, *earlier = (script.revision for script in ScriptDirectory(_MIGRATIONS).walk_revisions())
    return MigrationContext.configure(connection).get_current_revision() in (None, *earlier)
