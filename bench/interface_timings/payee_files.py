"""Payees and their opening balances from files, by the command, and then a run that pays them."""

import csv
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path

import openpyxl
from cpu import settled
from dev_stack import require

from integration.waiting import eventually
from interface_timings.desk import Desk, Timing, timed

_HEADINGS = "ID,Name,Email,Phone,PAN,Street,City,State,PIN code,Account number,IFSC,Beneficiary name".split(",")  # noqa: SIM905
_OPENING_RUPEES = 250


def _ids(form: str, count: int) -> list[str]:
    return [f"{form}-{count}-{number}" for number in range(count)]


def _payee(number: int, payee_id: str) -> list[str]:
    name, address = f"Example Rider {number}", ["1 Example Road", "Bengaluru", "Karnataka", "560001"]
    contacts = [f"{payee_id}@example.com", f"9{number:09}", f"AAAPA{number % 10_000:04}A"]
    return [payee_id, name, *contacts, *address, f"5{number:010}1", "HDFC0000001", name]


def _write(path: Path, rows: Sequence[Sequence[str]]) -> str:
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)
    return str(path)


async def payee_imports(desk: Desk, checked: Sequence[int], created: Sequence[int]) -> AsyncIterator[Timing]:
    for label, options, outcome, sizes in (
        ("dry run", ["--dry-run"], "ready", checked),
        ("put", [], "created", created),
    ):
        for form in ("csv", "xlsx"):
            for count in sizes:
                rows = [_payee(number, payee_id) for number, payee_id in enumerate(_ids(form, count))]
                file = _write(desk.dev.folder / f"payees.{form}", [_HEADINGS, *rows])
                report, seconds = await desk.report("payees", "import", file, "--type", "drivers", *options)
                require(report["counts"][outcome] == count, f"Of {count} payees, the import says {report['counts']}")
                yield Timing(f"payees import: {form.upper()}, {label}", f"{count:,}", seconds)
                if outcome == "created":  # accounts are opened afterwards, which must not slow the next import
                    await desk.admin.get("operations/payees?status=pending", lambda page: not page["payees"])
                    await desk.platform.get(f"drivers/{rows[-1][0]}", lambda p: p["account"]["status"] == "active")


async def balances_and_payouts(desk: Desk, created: Sequence[int]) -> AsyncIterator[Timing]:
    """For the payees that `payee_imports` made from CSV. Each run is approved, so that the next holds none of them."""
    for count in created:
        size, total_paise = f"{count:,}", count * _OPENING_RUPEES * 100
        rows = [(payee_id, str(_OPENING_RUPEES)) for payee_id in _ids("csv", count)]
        file = _write(desk.dev.folder / "balances.csv", [("ID", "Amount"), *rows])
        approval, seconds = await desk.report("opening-balances", "import", file, "--type", "driver")
        yield Timing("opening-balances import", size, seconds)
        _, seconds = await timed(_book(desk, approval["id"], count))
        yield Timing("Opening balances: approval to the books", size, seconds)

        await settled(desk.dev.pid)
        for timing in await desk.timed_with_cpu("Payout run: preview", size, _preview(desk)):
            yield timing
        run = (await desk.admin.call("GET", "payout-runs"))["runs"][0]
        require((run["line_count"], run["total_paise"]) == (count, total_paise), f"The preview is wrong: {run}")
        approval = await desk.admin.call("POST", f"payout-runs/{run['id']}/request")
        await desk.approver.call("POST", f"admin/approvals/{approval['id']}/approve")
        await desk.admin.get(f"payout-runs/{run['id']}", lambda run: run["status"] == "awaiting_bank")


async def _book(desk: Desk, approval_id: str, count: int) -> None:
    await desk.approver.call("POST", f"admin/approvals/{approval_id}/approve")
    read = partial(desk.admin.call, "GET", "books/trial-balance")
    owed_paise = count * _OPENING_RUPEES * 100

    def is_booked(books: dict[str, list[dict[str, object]]]) -> bool:
        return any(line["account"] == "payables" and line["balance_paise"] == -owed_paise for line in books["accounts"])

    await eventually(read, is_booked, 120, lambda _: 0.05)


async def _preview(desk: Desk) -> None:
    run = await desk.admin.call("POST", "payout-runs", {"method": "bank_file"})
    read = partial(desk.admin.call, "GET", f"payout-runs/{run['id']}")
    await eventually(read, lambda run: run["status"] == "previewed", 120, lambda _: 0.05)
