"""Everything private that a demo is given, and more that is typed into its console."""

import json
import re
from urllib.parse import urlsplit

import aiohttp

from integration.visitor import Visitor
from splitroute_cli.demo import desk, shift
from splitroute_cli.demo.platform import details_of
from splitroute_cli.demo.run import API_KEY
from splitroute_simulator.providers import exotel

REASON = "Checking for leaks"

_CORRECTION = {"pan": "BBBPB1111B", "phone": "9000077123", "bank.account_number": "000777123450042"}


def private_values_of(demo):
    private = json.loads((demo.data / "secrets.json").read_text())
    del private["RAZORPAY_KEY_ID"]  # which is public
    private |= {
        "the demo's key": f"Bearer {API_KEY}",
        "the demo's password": desk.PASSWORD,
        "the database's password": urlsplit(demo.settings["SPLITROUTE_DATABASE_URL"]).password,
        "the SMS token": exotel.API_TOKEN,
        "FCM's key": json.loads((demo.data / "simulated-service-account.json").read_text())["private_key"].split()[5],
    }
    private |= {f"email of {username}": f"{username}@example.com" for username in desk.STAFF}
    private |= {f"customer's {name}": value for name, value in shift.CUSTOMER.items()}
    for key in (*(f"restaurants/{r}" for r in (*shift.RESTAURANTS, "r4")), *(f"drivers/{d}" for d in shift.DRIVERS)):
        details = details_of(key, "")
        private |= {f"{name} of {key}": details[name] for name in ("email", "phone", "pan", "push_token")}
        private[f"bank number of {key}"] = details["bank"]["account_number"]
    return private


async def use_the_console(url):
    typed = {"wrong password": "a mistyped password", "new password": "a brand new password"}
    typed |= {"webhook secret": "a replacement secret", "new email": "colleague@example.com"}
    async with aiohttp.ClientSession() as http:
        admin, second = Visitor(http, url), Visitor(http, url)
        assert (await admin.sign_in("admin@example.com", typed["wrong password"])).status == 401
        home = await admin.sign_in("admin@example.com", desk.PASSWORD)
        await second.sign_in("admin2", desk.PASSWORD)

        async def send(who, address, ending, expected, **fields):
            page = await who.submit(await who.open(address), ending, fields)
            assert expected in page.text
            return page

        for contact in ("phone", "email"):
            assert "demo-1" in (await admin.submit(home, "/search", q=shift.CUSTOMER[contact])).text
        await send(admin, "restaurants/r1/correct", "/correct", "second person", **_CORRECTION)
        await second.open_when("restaurants/r1", "Decline")
        await send(second, "restaurants/r1", "/approve", "Approved")
        await send(admin, "orders/2043/actions/close_undelivered", "/close_undelivered", "Done", reason=REASON)
        colleague = {"username": "colleague", "email": typed["new email"], "password": typed["new password"]}
        await send(admin, "staff", "/staff", "Added", role="viewer", **colleague)
        key = await send(admin, "keys", "/keys", "Copy it", name="Books", **{"scope.books:read": "on"})
        token = await send(admin, "account", "/tokens", "Copy it", name="Laptop")
        await send(admin, "settings/razorpay", "/razorpay", "Asked", webhook_secret=typed["webhook secret"])
        await send(second, "settings/razorpay", "/approve", "Approved")
        for name, page in (("API key", key), ("personal token", token)):
            typed[name] = re.search(r"data-copy>(.*?)<", page.html)[1]
            async with http.get(f"{url}/api/v1/alerts", headers={"Authorization": f"Bearer {typed[name]}"}) as response:
                assert response.status == 200
    sessions = {f"session {n}": who.cookies["splitroute_session"] for n, who in enumerate((admin, second))}
    return typed | sessions | {f"corrected {name}": value for name, value in _CORRECTION.items()}
