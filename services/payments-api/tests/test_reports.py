"""Simulated worlds go through the ledger's store. Each report is checked against sums made here from their events."""

import asyncio
import csv
import io
import json
import re
from collections import Counter, defaultdict, namedtuple
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import aiohttp
import msgspec
import openpyxl
import pytest
import pytest_asyncio
from beancount import loader
from beancount.core import data as entries

from integration.stored import store_events
from rules.marketplace import Marketplace
from simulation.day import run_world
from splitroute_api.http.paging import cursor_for
from splitroute_api.reports import snapshot, xlsx_file
from splitroute_api.reports.books import BALANCES, JOURNAL, MARGINS
from splitroute_api.reports.csv_file import as_text
from splitroute_api.reports.report import Period
from splitroute_api.reports.statement import STATEMENT
from splitroute_api.reports.taxes import COMMISSION_INVOICES, FEE_INVOICES
from splitroute_common.keyring import Keyring
from splitroute_common.rupees import IST, in_ist
from splitroute_common.settings import EncryptionSettings
from splitroute_schemas.commands import Reply
from splitroute_schemas.events import PayeeAccount, PaymentEvent, Posting
from splitroute_schemas.policy import Rates

pytestmark = pytest.mark.asyncio(loop_scope="module")

SEEDS_BEFORE_CLOSING, SEEDS_AFTER_CLOSING = (1, 2, 3), (4, 5)
START_MS = int(datetime(2023, 3, 31, tzinfo=IST).timestamp() * 1000)
CLOSED, FIRST_OPEN = date(2023, 3, 31), date(2023, 4, 1)
PERIODS = [(date(2000, 1, 1), date(2099, 1, 1)), (date(2023, 3, 1), CLOSED), (FIRST_OPEN, FIRST_OPEN)]
AWKWARD = ['=HYPERLINK("x")', "007", 'a "b" \\ <c> & इडली\n2023-01-01 open Assets:X']
REPORTS = ("journal", "trial-balance", "balances", "margins", "tax-summary", "commission-invoices", "fee-invoices")
MARGIN = """platform_fees delivery_margin commission cancellation_charges gateway_fees platform_discounts refund_costs
compensations dispute_losses outside_refunds undelivered_losses"""

Line = namedtuple("Line", "day key account party paise")


def moved(world, suffix):
    """Its events under ids of their own, in the past, with each hour stretched to a day."""
    events = [event for _, event in world.ledger.journal]
    first_ms = next(event.at_ms for event in events if "/" not in event.key)
    text = re.sub(r"\b([ord]\d+)\b", rf"\1.{suffix}", msgspec.json.encode(events).decode())
    events = msgspec.json.decode(text, type=list[PaymentEvent])
    return [msgspec.structs.replace(event, at_ms=START_MS + 24 * (event.at_ms - first_ms)) for event in events]


def known_orders():
    marketplace = Marketplace()
    marketplace.play(
        "pay accept assign pick_up deliver", rates=Rates(gst_on_delivery_ppm=180_000, gst_on_fees_ppm=180_000)
    )
    rates = Rates(commission_ppm=200_000, gst_on_fees_ppm=180_000, tds_ppm=1000)
    order = marketplace.play("pay accept assign", rates=rates)
    order.refund(1000, "restaurant", "early")
    order.play("pick_up deliver").refund(2000, "restaurant", "late")
    order = marketplace.play("pay accept assign", rates=Rates(commission_ppm=200_000))
    order.refund(36_400, "restaurant", "all")
    order.play("pick_up deliver")
    for bearer in ("platform", "driver", "restaurant"):
        order = marketplace.play("pay accept assign pick_up", rates=Rates(tds_ppm=1000, tds_threshold_paise=10**7))
        order.close(refund_customer=True, pay_driver=False, borne_by=bearer)
    return marketplace.world


def awkward_events():
    lines = [Posting(account="payables", party=party, amount_paise=7) for party in ("drivers/a.b", "drivers/a-2Eb", "")]
    lines.append(Posting(account="bank", party="", amount_paise=-21))
    return [
        PaymentEvent(key="drivers/x", sequence=number, name="odd", at_ms=START_MS, reference=text, postings=lines)
        for number, text in enumerate(AWKWARD, 1)
    ]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def books(api, environment, scripted_engine):
    def worlds(seeds):
        return [event for seed in seeds for event in moved(run_world(seed)[0], seed)]

    known = known_orders()
    early, late = worlds(SEEDS_BEFORE_CLOSING) + moved(known, "k") + awkward_events(), worlds(SEEDS_AFTER_CLOSING)
    await store_events(environment["SPLITROUTE_DATABASE_URL"], early)
    closing = await api("POST", "periods/close", {"through": " 31 mar 2023"}, role="finance")
    when_closed = [await rows_of(api, f"reports/{name}", *PERIODS[1]) for name in REPORTS]
    await store_events(environment["SPLITROUTE_DATABASE_URL"], late)

    latest = {event.key: json.loads(event.snapshot) for event in early + late if event.snapshot}
    scripted_engine.reply_to = lambda key, _: Reply(data=b"{}", payee=msgspec.convert(latest[key], PayeeAccount))
    lines = [
        Line(max(in_ist(event.at_ms).date(), first_day), event.key, line.account, line.party, line.amount_paise)
        for events, first_day in ((early, date.min), (late, FIRST_OPEN))
        for event in events
        for line in event.postings
    ]
    profile = next(iter(known.platform.profiles.values()))
    return SimpleNamespace(
        lines=lines, latest=latest, events=early + late, closing=closing, when_closed=when_closed, profile=profile
    )


async def rows_of(api, path, first=PERIODS[0][0], last=PERIODS[0][1], limit=1000, **who):
    rows, cursor = [], ""
    while cursor is not None:
        answer = await api("GET", f"{path}?from={first}&to={last}&limit={limit}&cursor={cursor}", **who)
        assert answer.status == 200, answer.text
        rows, cursor = rows + answer.data["rows"], answer.data["next_cursor"]
    return rows


def getting(api, path, format, first=PERIODS[0][0], last=PERIODS[0][1], token="new-key", **headers):
    query = {"from": str(first), "to": str(last), "format": format}
    return api.http.get(f"/api/v1/{path}", params=query, headers={"Authorization": f"Bearer {token}", **headers})


async def file_of(*arguments, **options):
    async with getting(*arguments, **options) as response:
        assert response.status == 200
        return await response.read()


def summed(pairs):
    totals = Counter()
    for name, paise in pairs:
        totals[name] += paise
    return {name: paise for name, paise in totals.items() if paise}


def within(books, first, last):
    return [line for line in books.lines if first <= line.day <= last]


def month(line):
    return str(line.day.replace(day=1))


@pytest.mark.parametrize(("first", "last"), PERIODS)
async def test_beancount_loads_the_journal_and_gives_the_same_balances(api, books, first, last):
    text = (await file_of(api, "reports/journal", "beancount", first, last)).decode()

    loaded, errors, _ = loader.load_string(text)

    assert errors == []
    names = {e.account: (e.meta.get("account"), e.meta.get("party")) for e in loaded if isinstance(e, entries.Open)}
    postings = [posting for entry in loaded if isinstance(entry, entries.Transaction) for posting in entry.postings]
    assert summed((names[posting.account], posting.units.number * 100) for posting in postings) == summed(
        ((line.account, line.party), line.paise) for line in books.lines if line.day <= last
    )
    assert loader.load_string(text[: text.rindex("\n\n")])[1], "a file that lacks its last entry must not load"


@pytest.mark.parametrize(("first", "last"), PERIODS)
async def test_the_reports_of_the_books_add_up(api, books, first, last):
    journal, trial, balances, margins, taxes, commissions, fees = [
        await rows_of(api, f"reports/{name}", first, last) for name in REPORTS
    ]
    lines, before = within(books, first, last), [line for line in books.lines if line.day < first]

    def credits(name, *accounts):
        return summed((name(line), -line.paise) for line in lines if line.account in accounts)

    def of_order(line):
        return line.key

    assert sorted(
        (r["day"], r["key"], r["account"], r["party"] or "", (r["debit_paise"] or 0) - (r["credit_paise"] or 0))
        for r in journal
    ) == sorted((str(line.day), *line[1:]) for line in lines)
    for column, expected in {
        "opening_paise": before,
        "debit_paise": [line for line in lines if line.paise > 0],
        "credit_paise": [line._replace(paise=-line.paise) for line in lines if line.paise < 0],
        "balance_paise": before + lines,
    }.items():
        assert summed((r["account"], r[column]) for r in trial) == summed((e.account, e.paise) for e in expected)
        assert summed(((r["account"], r["party"] or ""), r[column]) for r in balances) == summed(
            ((e.account, e.party), e.paise) for e in expected
        )
    for column, accounts in {"margin": MARGIN.split(), **{account: [account] for account in MARGIN.split()}}.items():
        of_orders = {key: paise for key, paise in credits(of_order, *accounts).items() if "/" not in key}
        assert summed((r["order_id"], r[f"{column}_paise"]) for r in margins) == of_orders
    accounts = {"gst_on_food": "tax_to_remit", "tds": "tds_payable", "tds_caught_up": "tds_payable"}
    assert summed(((r["month"], accounts.get(r["tax"], r["tax"])), r["amount_paise"]) for r in taxes) == credits(
        lambda line: (month(line), line.account),
        *("tax_to_remit", "tds_payable", "gst_on_delivery", "gst_on_fees", "gst_on_commission"),
    )
    for tax, account in (("gst_on_food", "tax_to_remit"), ("tds", "tds_payable")):
        amounts = [books.latest[key]["amounts"] for key in credits(of_order, account) if "/" not in key]
        sales = sum(a["food"] + a["packaging"] - a["discount"] + a["platform_discount"] for a in amounts)
        assert sum(r["reckoned_on_paise"] for r in taxes if r["tax"] == tax) == sales
    for column, account in (("commission_paise", "commission"), ("gst_paise", "gst_on_commission")):
        shown = summed(((r["month"], f"restaurants/{r['restaurant_id']}"), r[column]) for r in commissions)
        assert shown == credits(lambda line: (month(line), line.party), account)
    for column, account in (("fees_paise", "platform_fees"), ("gst_paise", "gst_on_fees")):
        assert summed((r["order_id"], r[column]) for r in fees) == credits(of_order, account)
    assert all((journal, trial, balances, margins, taxes, commissions, fees))


async def test_the_reference_order_loses_four_rupees_seventy_two(api, books):
    assert {row["order_id"]: row["margin_paise"] for row in await rows_of(api, "reports/margins")}["o1.k"] == -472


async def test_a_statement_tells_released_from_settled(api, books, database):
    path, order = "restaurants/r1.k/statement", books.latest["o2.k"]
    names = ("gross", "commission", "gst_on_commission", "tds", "refunds", "net", "released", "to_balance", "settled")

    async def shown():
        rows = [row for row in await rows_of(api, path) if row["id"] == "o2.k"]
        return [sum(row[f"{name}_paise"] for row in rows) for name in names], {row["utr"] for row in rows}

    figures = [45_500, -9100, -1638, -46, -3000, 31_716, 31_716, 0]
    assert await shown() == ([*figures, 0], {None})
    transfer_id = next(t["razorpay_transfer_id"] for t in order["transfers"] if t["type"] == "restaurant")
    settle = "INSERT INTO transfer_settlements VALUES ($1, 'o2.k', 'acc', 'setl_1', '00123', now())"
    await database.execute(settle, transfer_id)
    assert await shown() == ([*figures, 31_716], {"00123"})


async def test_a_statement_shows_a_refund_that_took_the_whole_share(api, books):
    rows = [row for row in await rows_of(api, "restaurants/r1.k/statement") if row["id"] == "o3.k"]

    sums = [sum(row[f"{name}_paise"] for row in rows) for name in ("gross", "commission", "refunds", "net")]
    assert sums == [45_500, -9100, -36_400, 0]


async def test_every_statement_agrees_with_the_books_and_with_its_orders(api, books):
    seen, posted = Counter(), {(line.key, line.party) for line in books.lines}
    for payee in [key for key in books.latest if "/" in key]:
        own = [line for line in books.lines if line.party == payee and line.account in ("payables", "cash_collected")]
        by_order = defaultdict(Counter)
        for first, last in (PERIODS[1], (FIRST_OPEN, PERIODS[0][1])):
            opening, *rows, closing = await rows_of(api, f"{payee}/statement", first, last)
            balance = opening["balance_paise"]
            assert balance == -sum(line.paise for line in own if line.day < first)
            for row in rows:
                balance += row["to_balance_paise"] + row["cash_paise"]
                assert row["balance_paise"] == balance
                figures = {name.removesuffix("_paise"): row[name] for name in row if name.endswith("_paise")}
                assert sum(list(figures.values())[:8]) == figures["net"]
                by_order[row["id"] if row["kind"] == "order" else None].update(figures)
                seen.update(name for name, paise in figures.items() if paise)
            assert closing["balance_paise"] == balance == -sum(line.paise for line in own if line.day <= last)

        payouts = {e.details["run_id"]: e for e in books.events if e.key == payee and "returned_paise" in e.details}
        paid = [
            e.amount_paise - int(e.details["returned_paise"]) for e in payouts.values() if e.details["status"] == "paid"
        ]
        assert by_order[None]["paid_out"] == sum(paid)
        for key, order in books.latest.items():
            if "/" not in key:
                expected = from_the_order(order, payee, books.latest[payee]["razorpay_account_id"])
                if (key, payee) not in posted:  # as when all of its share was refunded before any was transferred
                    assert expected["released"] == sum(expected.values()) == 0, (payee, key)
                    expected = dict.fromkeys(expected, 0)
                assert {name: by_order[key][name] for name in expected} == expected, (payee, key)
    assert seen.keys() >= {"refunds", "disputes", "tips_and_compensation", "cash", "paid_out", "commission", "tds"}


def from_the_order(order, payee, account_id):
    is_of_another_world = payee.partition(".")[2] != order["id"].partition(".")[2]
    if is_of_another_world or (payee.startswith("restaurants/") and payee != f"restaurants/{order['restaurant_id']}"):
        return {"released": 0, "gross": 0}  # though it may share a linked account's id with one of the order's payees
    transfers = [t for t in order["transfers"] if t["linked_account_id"] == account_id and t["status"] == "released"]
    expected = {"released": sum(t["amount_paise"] - t["reversed_paise"] for t in transfers if t["type"])}
    if order["order_status"] == "delivered":
        share = next((share for share in order["shares"] if share["payee"] == payee), None)
        charges = order["charges"] if share and share["type"] == "restaurant" and order["charges"] else Counter()
        taken = charges["commission"] + charges["gst_on_commission"] + charges["tds"]
        refunds = sum(part[f"{payee.partition('s/')[0]}_paise"] for part in order["partial_refunds"]) if share else 0
        expected |= {"gross": share["amount_paise"] + taken if share else 0, "refunds": -refunds}
        expected["disputes"] = refunds - share["deducted_paise"] if share else 0
    return expected


async def test_tds_goes_by_pan_and_is_audited(api, books, database, environment):
    keyring = Keyring(EncryptionSettings(encryption_keys=environment["SPLITROUTE_ENCRYPTION_KEYS"]))
    tds = summed((line.party, -line.paise) for line in books.lines if line.account == "tds_payable")
    no_pan, erased, *outlets = sorted(tds)
    for key in (no_pan, *outlets):
        profile = msgspec.structs.replace(books.profile, pan="" if key == no_pan else "AAAPA0000A")
        reference = books.latest[key]["profile_ref"]
        sealed = keyring.seal(msgspec.json.encode(profile), reference)
        await database.execute("INSERT INTO personal_data VALUES ($1, $2, $3)", reference, key, sealed)

    rows = [row for row in await rows_of(api, "reports/tds", role="finance") if row["tds_paise"]]

    assert len(outlets) > 1
    assert [(row["pan"], row["pan_status"], row["restaurant_ids"].split(), row["tds_paise"]) for row in rows] == [
        (pan, status, [key.partition("/")[2] for key in keys], sum(tds[key] for key in keys))
        for pan, status, keys in (
            ("AAAPA0000A", "given", outlets),
            (None, "none", [no_pan]),
            (None, "erased", [erased]),
        )
    ]
    sold = [order for order in books.latest.values() if order.get("charges") and order["rates"]["tds_ppm"]]
    standing = {line.key for line in books.lines if line.account == "platform_fees"}
    standing |= {
        key
        for key, bearer in await database.fetch(
            "SELECT key, details->>'borne_by' FROM events WHERE name = 'order_closed_undelivered'"
        )
        if bearer != "restaurant"
    }
    assert ("restaurants/r1.k" in outlets, standing & {"o4.k", "o5.k", "o6.k"}) == (True, {"o4.k", "o5.k"})
    assert rows[0]["sales_paise"] == sum(
        order["charges"]["gross"]
        for order in sold
        if f"restaurants/{order['restaurant_id']}" in outlets and order["id"] in standing
    )
    [entry] = await database.fetch("SELECT actor, audit::text FROM audit WHERE action = 'reports.tds'")
    assert (entry[0], "AAAPA" in entry[1]) == ("finance", False)


async def test_a_closed_period_stays_closed(api, books):
    async def close(through):
        return await api("POST", "periods/close", {"through": str(through)}, role="finance")

    assert [await rows_of(api, f"reports/{name}", *PERIODS[1]) for name in REPORTS] == books.when_closed
    late = [row for row in await rows_of(api, "reports/journal", *PERIODS[2]) if row["at"] < "2023-03-31T18:30"]
    assert {row["day"] for row in late} == {"2023-04-01"}
    assert (await close(CLOSED)).data == books.closing.data == (await api("GET", "periods")).data["periods"][0]
    assert books.closing.data["debit_paise"] == sum(max(line.paise, 0) for line in books.lines if line.day <= CLOSED)
    assert (await close("2023-03-30")).outcome == (409, "PERIOD_CLOSED", "through")
    assert (await close((datetime.now(IST) + timedelta(minutes=1)).date())).outcome == (422, "DAY_NOT_ENDED", "through")


@pytest.mark.parametrize("path", [*(f"reports/{name}" for name in REPORTS), "drivers/d1.1/statement"])
async def test_files_and_small_pages_hold_the_same_rows(api, books, path, monkeypatch):
    monkeypatch.setattr(xlsx_file, "SHEET_ROWS_MAX", 300)
    rows = await rows_of(api, path, *PERIODS[1])

    heading, *lines = csv.reader(io.StringIO((await file_of(api, path, "csv", *PERIODS[1])).decode("utf-8-sig")))
    workbook = openpyxl.load_workbook(io.BytesIO(await file_of(api, path, "XLSX", *PERIODS[1])))

    assert await rows_of(api, path, *PERIODS[1], limit=len(rows) // 3 + 1) == rows
    assert heading == [name.replace("_paise", "_inr") for name in rows[0]]
    assert [[cell.value for cell in sheet[1]] for sheet in workbook] == [heading] * -(-len(rows) // 300)
    cells = [row for sheet in workbook for row in sheet.iter_rows(min_row=2)]
    for row, line, in_sheet in zip(rows, lines, cells, strict=True):
        for (name, value), text, cell in zip(row.items(), line, in_sheet, strict=True):
            if value is None:
                assert (text, cell.value) == ("", None)
            elif name.endswith("_paise"):
                assert Decimal(text) * 100 == Decimal(str(cell.value)) * 100 == value
            elif name in ("day", "month"):
                assert text == str(cell.value.date()) == value
            elif name in ("at", "settled_at"):
                assert datetime.fromisoformat(text) == cell.value.replace(tzinfo=IST) == datetime.fromisoformat(value)
            else:
                assert (text.removeprefix("'"), cell.value, cell.data_type != "f") == (str(value), value, True)


@pytest.mark.parametrize("path", ["reports/margins", "reports/commission-invoices", "restaurants/r1.1/statement"])
async def test_pages_go_on_across_days_and_months(api, books, path):
    rows = await rows_of(api, path)
    lines = (await file_of(api, path, "csv")).splitlines()

    assert await rows_of(api, path, limit=len(rows) // 5 + 1) == rows
    assert len(rows) == len(lines) - 1 > 5


MANY_ORDERS = """
INSERT INTO postings (key, sequence, line, account, party, amount_paise, at)
SELECT md5(n::text), 1, line, account, party, paise, timestamptz '{first} 00:00+05:30' + n * interval '{apart}'
FROM generate_series({numbers}) n, LATERAL (VALUES
    (1, 'platform_fees', '', -1), (2, 'commission', 'restaurants/' || n % 500, -1), (3, 'bank', '', 3),
    (4, 'payables', CASE WHEN n % 10 = 0 THEN 'restaurants/busy' ELSE 'drivers/' || n % 500 END, -1)
) lines (line, account, party, paise)
"""
POSTINGS_READ = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'postings'"


async def test_a_page_reads_a_small_part_of_a_period_that_is_newer_than_the_statistics(books, database):
    period, orders, read = Period(date(2024, 2, 1), date(2024, 2, 29)), 3000, {}
    await (transaction := database.transaction()).start()
    try:
        await database.execute(MANY_ORDERS.format(first="2024-01-01", apart="1 s", numbers="5001, 7000"))
        await database.execute("ANALYZE postings, balances, daily_balances")
        await database.execute(MANY_ORDERS.format(first=period.first, apart="10 min", numbers=f"1, {orders}"))
        await database.execute(snapshot._PLANS)
        for report in (JOURNAL, BALANCES, MARGINS, COMMISSION_INVOICES, FEE_INVOICES, STATEMENT):
            arguments, after = ("restaurants/busy", True) if report is STATEMENT else (), ()
            for limit in (150, 10):
                statement, values = report.statement(period, arguments, after, limit)
                before = await database.fetchval(POSTINGS_READ)
                rows = await database.fetch(statement, *values)
                read[report.name] = await database.fetchval(POSTINGS_READ) - before
                after = rows[limit - 1][len(report.columns) :]
    finally:
        await transaction.rollback()

    assert all(0 < count < orders / 5 for count in read.values()), read


async def test_text_stays_text(api, books):
    loaded, _, _ = loader.load_string((await file_of(api, "reports/journal", "beancount", CLOSED, CLOSED)).decode())

    references = [entry.meta["reference"] for entry in loaded if getattr(entry, "narration", "") == "odd"]
    assert references == [text.replace("\n", " ") for text in AWKWARD]
    marked = ["=1+1", "+91", "-x", "@a", "\t=1", "007", "123456789012", "1e5", "3-4", "'a"]
    assert [as_text(text) for text in marked] == [f"'{text}" for text in marked]
    assert [as_text(text) for text in ("1042", "ORD-7", "7 Spices")] == ["1042", "ORD-7", "7 Spices"]


async def test_a_driver_downloads_its_statement_from_a_browser_without_the_staffs_notes(api, books):
    adjusted = next(e for e in books.events if e.name == "balance_adjusted" and e.key.startswith("drivers/"))
    path, token = f"{adjusted.key}/statement", api.signed("driver", adjusted.key.partition("/")[2])

    async with getting(api, path, "csv", token=token, Origin="https://app.example.com") as response:
        text = await response.text()

    assert response.headers["Access-Control-Allow-Origin"] == "https://app.example.com"
    assert "balance_adjusted" in text
    assert adjusted.details["reason"] in {row["note"] for row in await rows_of(api, path)}
    assert {row["note"] for row in await rows_of(api, path, token=token)} == {None}


async def test_a_download_that_breaks_off_does_not_look_whole(api, books, database, monkeypatch):
    async def losing_the_database(self, *arguments):
        async for rows in batches(self, *arguments):
            yield rows
            await database.execute("""
                SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                WHERE application_name = 'splitroute-report' AND datname = current_database()
            """)

    batches = snapshot.Snapshot.batches
    monkeypatch.setattr(snapshot.Snapshot, "batches", losing_the_database)

    for format in ("csv", "xlsx", "beancount"):
        with pytest.raises(aiohttp.ClientPayloadError):
            await file_of(api, "reports/journal", format)


async def test_reports_take_turns_and_leave_the_rest_of_the_api_alone(api, books, database, monkeypatch):
    monkeypatch.setattr(snapshot, "_TURN_WAIT_S", 0.05)
    async with database.transaction():
        await database.execute("LOCK postings")
        asked = [asyncio.create_task(api("GET", "reports/margins")) for _ in range(3)]
        [refused], running = await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
        assert (await api("GET", "periods")).status == 200

    assert refused.result().outcome == (503, "REPORTS_BUSY", None)
    assert [answer.status for answer in await asyncio.gather(*running)] == [200, 200]


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("from=01/02/2023", "from"),
        ("to=2023-02-30", "to"),
        ("from=2023-02-02&to=2023-02-01", "from"),
        ("form=2023-02-02", None),
        ("format=beancount", "format"),
        ("format=csv&limit=5", "limit"),
        ("cursor=WzFd", "cursor"),
    ],
)
async def test_a_bad_request_is_refused_with_its_cause(api, query, field):
    status, _, named = (await api("GET", f"reports/margins?{query}")).outcome

    assert (status, named) == (422, field)


async def test_a_cursor_with_a_number_that_the_database_cannot_hold_is_refused(api):
    cursor = cursor_for((CLOSED, datetime.now(IST), "o1", 2**63, 1))

    assert (await api("GET", f"reports/journal?cursor={cursor}")).outcome[::2] == (422, "cursor")
