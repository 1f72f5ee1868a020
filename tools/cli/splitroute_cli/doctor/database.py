"""Whether PostgreSQL answers, and has this release's schema."""

import asyncio

from sqlalchemy.exc import DBAPIError

from splitroute_cli.doctor.check import Check
from splitroute_common.database import DatabaseUnavailable
from splitroute_common.settings import CannotStart, DatabaseSettings
from splitroute_ledger.migrate import check_schema
from splitroute_ledger.postgres import Postgres


async def check_database(settings: DatabaseSettings, timeout_s: float) -> list[Check]:
    postgres, reached = Postgres(settings), Check("database", "ok", "it answers")
    try:
        async with asyncio.timeout(timeout_s):
            await check_schema(postgres)
    except CannotStart:
        return [reached, Check("schema", "failed", "it is behind this release", "Run `splitroute migrate`.")]
    except DBAPIError:
        advice = "Grant the user in SPLITROUTE_DATABASE_URL access to splitroute's tables."
        return [reached, Check("schema", "failed", "its version cannot be read", advice)]
    except (DatabaseUnavailable, TimeoutError, ValueError) as error:
        # Only the kind of error: its text can quote a part of the URL, and so of the password.
        kind = type(error.__cause__ if isinstance(error, DatabaseUnavailable) else error).__name__
        advice = (
            "Check that PostgreSQL is running, and SPLITROUTE_DATABASE_URL, whose password must be percent-encoded."
        )
        return [Check("database", "failed", f"no connection ({kind})", advice)]
    finally:
        await postgres.aclose()
    return [reached, Check("schema", "ok", "up to date")]
