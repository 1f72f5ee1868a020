"""A bank's answer on its way in, and a report on its way out."""

import io

import aiohttp
import openpyxl
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from splitroute_console.app import make_site
from splitroute_console.settings import ConsoleSettings
from splitroute_console.web.api import Refused
from splitroute_console.web.bank_upload import rows_of

HEADER = ["Reference", "Status", "UTR"]


def workbook(*, far_cells=0, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for number in range(far_cells):
            sheet[f"XFD{len(rows) + 1 + number}"].number_format = "0.00"
    book.save(file := io.BytesIO())
    return file.getvalue()


async def test_rows_keep_their_numbers_below_a_title_and_leave_other_columns_out():
    text = "Report\r\n\r\nCustomer Ref No.,Account,STATUS, UTR No,Amount (INR)\r\n"
    text += 'R1,0012, Paid ,N1,"1,200.50"\r\n,,\r\nR2,7,Failed'

    assert await rows_of(text.encode()) == (
        [
            {"row": 4, "reference": "R1", "status": "Paid", "utr": "N1", "amount": "1,200.50"},
            {"row": 6, "reference": "R2", "status": "Failed"},
        ],
        [],
    )


@pytest.mark.parametrize(
    ("content", "why", "options"),
    [
        (b"Reference,Remarks,UTR\nR1,Paid,1234567", "field Column 'status=Remarks'", {"column": "'status=Remarks';"}),
        (b"Customer Ref,Txn Stage,UTR\nR1,Paid,1234567", "'status=Txn Stage'", {"column": "status=Txn Stage"}),
        (b"Reference,Ref No,Status,UTR\nR1,R2,Paid,1234567", "each be reference", {"column": "reference=Reference"}),
        ("Reference;Status;UTR\nR1;Paid;1234567".encode("utf-16"), "field Encoding utf-16", {"encoding": "utf-16"}),
        (workbook(Old=[HEADER], New=[HEADER, ["R1", "Paid", 1234567]]), "field Sheet", {"sheet": "new"}),
    ],
    ids=["doubtful", "unknown", "twice", "encoding", "sheet"],
)
async def test_a_refusal_names_the_field_that_gets_the_file_read(content, why, options):
    with pytest.raises(Refused) as refusal:
        await rows_of(content)

    assert why in refusal.value.message
    assert await rows_of(content, **options) == (
        [{"row": 2, "reference": "R1", "status": "Paid", "utr": "1234567"}],
        [],
    )


@pytest.mark.parametrize(
    ("rows", "why"), [(b"R1,Paid,N1,1,200", "more cells"), (b'R1,"Paid,N1\nR2,Paid,N2', "not closed")]
)
async def test_a_row_that_could_be_misread_is_not_sent(rows, why):
    sent, [unread] = await rows_of(b"Reference,Status,UTR\n" + rows)

    assert (sent, unread["row"], why in unread["problem"]) == ([], 2, True)


@pytest.mark.parametrize(
    "content",
    [
        b"Ref,,UTR\nR1,Rejected,N1234567\nR2,,N7654321",
        b"Ref,Status,Stage,UTR\nR1,-,Rejected,N1234567\nR2,,,N7654321",
        workbook(Bank=[["Ref", "UTR"], ["R1", "N1234567", "Rejected"], ["R2", "N7654321"]]),
    ],
    ids=["no heading", "empty status", "past the header"],
)
async def test_a_utr_alone_means_paid_only_if_the_whole_row_was_read(content):
    sent, [unread] = await rows_of(content)

    assert sent == [{"row": 3, "reference": "R2", "utr": "N7654321"}]
    assert (unread["row"], "no status" in unread["problem"]) == (2, True)


@pytest.mark.parametrize(
    "bad",
    [
        b"A,R1,Returned,N1234567,closed",
        b"A,r-1,Returned,#REF!",
        b"A, and B,R1,Returned,N1234567",
        b'"A,R3,Paid,N3\nA,R1,Returned,N1234567',
    ],
)
async def test_a_row_that_cannot_be_read_holds_back_the_others_with_its_reference(bad):
    sent, problems = await rows_of(b"Name,Ref,Status,UTR\nA,R1,Paid,N1234567\nB,R2,Paid,N7654321\n" + bad)

    assert ([row["reference"] for row in sent], [problem["row"] for problem in problems]) == (["R2"], [2, 4])
    assert "also on row 4" in problems[0]["problem"]


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: b"", "is empty"),
        (lambda: b"Reference,Status,UTR\n", "no rows"),
        (lambda: b"Reference,Status,UTR\n" + b"R1,Paid,N1\n" * 1001, "over 1,000 rows"),
        (lambda: b"PK\x03\x04\0", "damaged"),
        (lambda: workbook(Long=[HEADER, *([f"{n}{'x' * 32_000}"] for n in range(140))]), "over 4 MiB"),
        (lambda: workbook(Wide=[HEADER], far_cells=300), "far to the right"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_file_with_no_rows_or_past_a_limit_is_refused(make, why):
    with pytest.raises(Refused) as refusal:
        await rows_of(make())

    assert why in refusal.value.message


async def test_a_report_that_is_cut_short_does_not_arrive_as_if_whole():
    async def me(_):
        return web.json_response({"data": {"permissions": ["books:read"]}})

    async def half(request):
        response = web.StreamResponse(headers={"Content-Type": "text/csv", "Content-Disposition": "attachment"})
        await response.prepare(request)
        await response.write(b"account,debit\n")
        request.transport.close()
        return response

    api, console = web.Application(), web.Application()
    api.add_routes([web.get("/api/v1/admin/me", me), web.get("/api/v1/reports/journal", half)])
    async with TestServer(api) as server, aiohttp.ClientSession() as http:
        make_site(ConsoleSettings(api_url=str(server.make_url("/"))), http).mount_on(console)
        async with TestClient(TestServer(console)) as browser:
            cookie = {"Cookie": "__Host-splitroute_session=token"}
            response = await browser.get("/console/reports/journal?format=csv", headers=cookie)

            with pytest.raises(aiohttp.ClientPayloadError):
                await response.read()
