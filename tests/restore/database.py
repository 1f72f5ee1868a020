"""Runs docs/backup.md on a cluster's database, and reads back what the ledger derives from Kafka."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import asyncpg

from integration.waiting import eventually
from manual.pages import blocks, page, section
from splitroute_stack.postgres_install import find_postgres

RESTORE = "1. Restore beside the live database"
CLOSE = "2. Close what was open"
SWAP = "3. Swap the two"
MEND = "4. Once it has caught up, mend the payout runs"

_WHOLE = ("events", "postings", "snapshots", "gateway_ids", "alerts", "orders", "holds")
_SIDES = "sum(debit_paise), sum(credit_paise)"
# Which slot a sum was added to depends on timing, and no reader sees it.
_DERIVED = {table: f"TABLE {table}" for table in (*_WHOLE, "payouts", "disputes")} | {
    # Names are not in the events: payments-api writes them.
    "payees": "SELECT (to_jsonb(payees) - 'name' - 'name_version')::text FROM payees",
    "search_terms": "SELECT * FROM search_terms WHERE strpos(key, '/') = 0",
    "balances": f"SELECT account, party, {_SIDES} FROM balances GROUP BY 1, 2",
    "daily_balances": f"SELECT day, account, {_SIDES} FROM daily_balances GROUP BY 1, 2",
    "daily_events": "SELECT day, name, sum(count), sum(amount_paise) FROM daily_events GROUP BY 1, 2",
}


class Operator:
    def __init__(self, cluster, folder):
        self._folder = folder
        self._server, _, self.name = cluster.env["SPLITROUTE_DATABASE_URL"].rpartition("/")
        path = os.pathsep.join(
            [str(Path(sys.executable).parent), str(find_postgres(None, for_another_user=False)), os.environ["PATH"]]
        )
        self._env = os.environ | cluster.env | {"SERVER": self._server, "DB": self.name, "PATH": path}

    async def back_up(self):
        await self.follow("Backing up")

    async def restore(self, *steps, without_backup=False):
        await self.fetch(f"DROP DATABASE IF EXISTS {self.name}_replaced", "postgres")
        await self.follow(*steps, leaving_out="pg_restore" if without_backup else None)

    async def follow(self, *headings, leaving_out=None):
        for heading in headings:
            [(_, script)] = blocks(section(page("backup.md"), heading))
            script = "\n".join(line for line in script.splitlines() if line.split()[0] != leaving_out)
            options = {"cwd": self._folder, "env": self._env, "capture_output": True, "text": True, "timeout": 200}
            done = await asyncio.to_thread(subprocess.run, ["sh", "-ec", script], **options)
            assert done.returncode == 0, done.stderr

    async def fetch(self, statement, database=None):
        connection = await asyncpg.connect(f"{self._server}/{database or self.name}")
        try:
            return [row[0] for row in await connection.fetch(statement)]
        finally:
            await connection.close()

    async def event_count(self, database=None):
        return (await self.fetch("SELECT count(*) FROM events", database))[0]

    async def derived(self, database=None):
        """Every row of each table, as text."""
        return {
            table: await self.fetch(f"SELECT found::text FROM ({rows}) found ORDER BY 1", database)
            for table, rows in _DERIVED.items()
        }

    async def require_caught_up(self):
        """The restored database must come to hold exactly what the replaced one did."""
        replaced = await self.derived(f"{self.name}_replaced")
        await eventually(self.event_count, lambda count: count >= len(replaced["events"]))
        assert await self.derived() == replaced
        return replaced
