"""Pages drawn from a scripted API."""

import html
import re

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from splitroute_console.app import make_site
from splitroute_console.settings import ConsoleSettings
from splitroute_console.web import cookies

PAYEE = {"key": "drivers/7", "kind": "driver", "id": "7", "name": "Example Rider", "status": "active"}
PAYEE |= {"badge": {"label": "Active", "colour": "green"}, "approved": True, "open": True}
PAYEE |= dict.fromkeys(("last_error", "razorpay_account_id", "bank_last4", "bank_change", "updated_at"))
SUMS = dict.fromkeys(("held_paise", "owed_paise", "cash_collected_paise"), 0)
ANSWERS = {
    "admin/me": {"username": "finance", "role": "finance", "permissions": ["payees:read", "books:write"]},
    "admin/approvals": {"approvals": []},
    "operations/orders": {"orders": []},
    "operations/drivers/7": {"payee": PAYEE, "attention": [], "timeline": [], "timeline_is_cut": False} | SUMS,
}


async def test_the_timelines_links_lead_to_the_page_even_after_a_refused_form():
    async def answer(request):
        if data := ANSWERS.get(request.match_info["route"]):
            return web.json_response({"data": data})
        return web.json_response({"errors": [{"code": "NO", "message": "Not now"}]}, status=409)

    api, console = web.Application(), web.Application()
    api.router.add_route("*", "/api/v1/{route:.*}", answer)
    async with TestServer(api) as server, aiohttp.ClientSession() as http:
        make_site(ConsoleSettings(api_url=str(server.make_url("/"))), http).mount_on(console)
        async with TestClient(TestServer(console), headers={"Cookie": "__Host-splitroute_session=token"}) as browser:
            refused = await browser.post("/console/drivers/7/freeze", data={"csrf": cookies.csrf_token("token")})
            links = re.findall(r'href="([^"]*)#timeline"', html.unescape(await refused.text()))

    assert (refused.status, links) == (409, ["/console/drivers/7", "/console/drivers/7?timeline=all"])


def test_postings_come_under_the_sentence_of_their_event():
    ui = make_site(ConsoleSettings(), http=None).templates.get_template("ui.html").module
    lines = [{"sequence": sequence, "account": "bank", "party": "", "amount_paise": 100} for sequence in (2, 2, 3, 5)]

    drawn = ui.postings(lines, {1: "Placed", 2: "Paid", 5: "Released"})

    assert re.findall(r">(Placed|Paid|Released|Bank)<", drawn) == ["Paid", "Bank", "Bank", "Bank", "Released", "Bank"]
