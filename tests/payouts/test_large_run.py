"""A bank file for 50,000 payees, with one of two API processes killed halfway through reserving it."""

import asyncio
import csv
import os
import signal
import time
from collections import deque
from contextlib import contextmanager

import aiohttp
import psutil
import pytest

from integration.bare_engine import BareEngine
from integration.client import Client
from integration.cluster import ready
from integration.staff import staff_token
from integration.waiting import eventually
from splitroute_cli.children import service_child, stop_all
from splitroute_common.database import connect
from splitroute_common.host import Host
from splitroute_common.keyring import Keyring
from splitroute_common.personal import Address, Bank, PersonalData, Profile
from splitroute_common.settings import DatabaseSettings, EncryptionSettings, load
from splitroute_ledger.migrate import migrate
from splitroute_schemas.finance import PayOut
from splitroute_stack.ports import free_port

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

COUNT = int(os.environ.get("PAYEES", 50_000))
OWED = {f"drivers/{n}": 100 + n for n in range(COUNT)}
PATIENCE_S = 900
GROWTH_BYTES_MAX = 64 * 2**20

_AS_THE_LEDGER_WOULD = """
WITH owed AS (SELECT * FROM unnest($1::text[], $2::bigint[]) AS given (key, paise)),
    listed AS (INSERT INTO payees (key, kind) SELECT key, 'driver' FROM owed)
INSERT INTO balances SELECT 'payables', key, 0, 0, paise FROM owed
"""


async def fill(engine):
    await migrate(load(DatabaseSettings))
    bank = Bank(account_number="000123456789", ifsc="HDFC0000001", beneficiary_name="Example Driver")
    blank = dict.fromkeys(("name", "email", "phone", "pan", "legal_business_name", "business_type", "contact_name"), "")
    async with connect(load(DatabaseSettings)) as database:
        personal = PersonalData(database, Keyring(load(EncryptionSettings)))
        reference = await personal.save("any", Profile(bank=bank, address=Address(), **blank))
        await database.fetch(_AS_THE_LEDGER_WOULD, list(OWED), list(OWED.values()), timeout_s=120)
    for n, (key, paise) in enumerate(OWED.items()):
        engine.add_payee(key, paise, reference, "6789")
        if n % 500 == 0:
            await asyncio.sleep(0.01)


@contextmanager
def measured(step, child):
    process, began = psutil.Process(child.pid), time.monotonic()
    cpu_s, rss = sum(process.cpu_times()[:2]), process.memory_info().rss
    yield
    cpu_s, growth = sum(process.cpu_times()[:2]) - cpu_s, process.memory_info().rss - rss
    print(
        f"{step}: {time.monotonic() - began:.1f} s, {cpu_s:.1f} s of the API's CPU, {growth / 2**20:+.0f} MiB",
        flush=True,
    )
    assert growth < GROWTH_BYTES_MAX


async def test_a_large_run_pays_each_payee_once_in_bounded_memory(installation, tmp_path):
    (tmp_path / "logs").mkdir()
    keys = {"RAZORPAY_KEY_ID": "rzp_test_example", "RAZORPAY_KEY_SECRET": "secret"}
    doomed, survivor = replicas = [service_child("payments-api", tmp_path, keys, f"api-{n}") for n in (1, 2)]
    engine, host = BareEngine(), Host()
    engine.unheard = deque(maxlen=0)
    running = asyncio.create_task(host.run([engine.service], "127.0.0.1", free_port()))
    try:
        await eventually(lambda: asyncio.sleep(0, hasattr(engine, "producer")))
        await fill(engine)
        doomed.start()
        await ready(doomed)
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(PATIENCE_S)) as http:
            token = await staff_token(os.environ, "finance")
            finance = Client(http, doomed.url, "", token)
            approver = Client(http, doomed.url, "", await staff_token(os.environ, "admin"))

            async def until(status):
                return await eventually(
                    lambda: finance.call("GET", path), lambda run: run["status"] == status, PATIENCE_S, lambda _: 3
                )

            with measured("preview", doomed):
                path = f"payout-runs/{(await finance.call('POST', 'payout-runs', {'method': 'bank_file'}))['id']}"
                assert (await until("previewed"))["total_paise"] == sum(OWED.values())
            approval = await finance.call("POST", f"{path}/request")
            assert len(str(approval)) < 1000
            await approver.call("POST", f"admin/approvals/{approval['id']}/approve")
            survivor.start()
            await eventually(
                lambda: asyncio.sleep(0, len(engine.paid_out)), lambda n: n > COUNT // 10, PATIENCE_S, lambda _: 0.01
            )
            doomed.signal(signal.SIGKILL)
            assert len(engine.paid_out) < COUNT
            await ready(survivor)
            finance.api_url = survivor.url
            with measured("the rest, after the kill", survivor):
                assert (await until("awaiting_bank"))["line_count"] == COUNT
            assert engine.paid_out == OWED
            print(f"{engine.received[PayOut] - COUNT} lines were sent twice")

            with measured("file", survivor):
                url, headers = f"{survivor.url}/api/v1/{path}/file", {"Authorization": f"Bearer {token}"}
                async with http.get(url, headers=headers) as response:
                    rows = list(csv.DictReader((await response.text()).splitlines()))
            assert {row["Payee"]: int(row["Amount"].replace(".", "")) for row in rows} == OWED
            assert len({row["Reference"] for row in rows}) == len(rows) == COUNT
    finally:
        stop_all(replicas)
        host.stop()
        await running
