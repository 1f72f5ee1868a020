"""A bank's answer on its way in, and a report on its way out."""

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from splitroute_console.app import make_site
from splitroute_console.settings import ConsoleSettings
from splitroute_console.web.api import Refused
from splitroute_console.web.bank_rows import rows_of


def test_rows_keep_their_numbers_below_a_title_and_leave_other_columns_out():
    text = "Report\r\n\r\nCustomer Ref No.,Account,STATUS, UTR No,Amount (INR)\r\n"
    text += 'R1,0012, Paid ,N1,"1,200.50"\r\n,,\r\nR2,7,Failed'

    assert rows_of(text, "file") == [
        {"row": 4, "reference": "R1", "status": "Paid", "utr": "N1", "amount": "1,200.50"},
        {"row": 6, "reference": "R2", "status": "Failed"},
    ]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Reference,UTR\nR1,N1", "No row has the headings"),
        ("Reference,Ref No,Status,UTR\nR1,R2,Paid,N1", "could each be the reference"),
        ("Reference,Status,UTR,Amount\nR1,Paid,N1,1,200", "Row 2 has more cells"),
        ('Reference,Status,UTR\nR1,"Paid,N1\nR2,Paid,N2', "not closed"),
        ("Reference,Status,UTR\n", "1 to 1,000 rows"),
        ("Reference,Status,UTR\n" + "R1,Paid,N1\n" * 1001, "1 to 1,000 rows"),
        ("PK\x03\x04\0", "not CSV"),
    ],
    ids=lambda value: value[:25],
)
def test_a_file_that_could_be_misread_is_refused(text, why):
    with pytest.raises(Refused) as refusal:
        rows_of(text, "file")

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
