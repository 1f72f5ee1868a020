"""Every GET route in docs/openapi.json, on a database and then on one ten times as large."""

import json
import re
import statistics
import time
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import asyncpg
import jwt
from clones import Clones
from cpu import settled
from dev_stack import require

from integration.client import order_body
from interface_timings.desk import Desk, Timing

_DOCUMENT = Path(__file__).parents[2] / "docs/openapi.json"
_PAID, _FAILED, _DISPUTED = "model-paid", "model-failed", "disputed"
_ROUNDS = 5
# Lists that nothing here puts a row in.
_EMPTY = ("webhooks/unmatched", "admin/api-keys", "periods", "rules/", "settings/fee-slabs", "/findings", "reports/tds")


async def queries(desk: Desk, sizes: Sequence[int]) -> AsyncIterator[Timing]:
    routes = {path: each["get"] for path, each in json.loads(_DOCUMENT.read_bytes())["paths"].items() if "get" in each}
    values = await _set_scene(desk)
    claims = {"sub": "v1", "role": "vendor", "aud": "splitroute", "exp": time.time() + 86_400}
    vendor = jwt.encode(claims, jwt.Key.load(desk.dev.env["SPLITROUTE_JWT_SECRET"], "HS256"))
    connection = await asyncpg.connect(desk.dev.env["SPLITROUTE_DATABASE_URL"])
    await (clones := Clones(connection, _PAID, _FAILED)).prepare()
    for size in sizes:
        await clones.fill_to(size)
        await settled(desk.dev.pid)
        for path, operation in routes.items():
            template, token = path.removeprefix("/api/v1/"), vendor if "/vendor/" in path else desk.token
            url = _filled(path.replace("{kind}/restaurants", "commission/restaurants"), values) + _query(operation)
            times_s = [await _ask(desk, template, url, token) for _ in range(_ROUNDS)]
            yield Timing(f"GET {template}", f"{size:,}", statistics.median(times_s))
    await connection.close()


def _filled(path: str, values: dict[str, str]) -> str:
    """A parameter's value goes by the word before it."""

    def value(match: re.Match[str]) -> str:
        require(match[1] in values, f"{path} needs a value after {match[1]}: add one to the scene")
        return f"{match[1]}/{values[match[1]]}"

    return re.sub(r"([\w-]+)/\{\w+\}", value, path)


def _query(operation: dict[str, Any]) -> str:
    """A report is of the last 90 days, and so of every order."""
    today = datetime.now(UTC).date()
    is_report = any(parameter.get("name") == "from" for parameter in operation.get("parameters", ()))
    return f"?from={today - timedelta(days=90)}&to={today + timedelta(days=1)}" if is_report else ""


async def _ask(desk: Desk, template: str, url: str, token: str) -> float:
    began = time.perf_counter()
    async with desk.platform.http.get(url, headers={"Authorization": f"Bearer {token}"}) as response:
        body = await response.read()
    seconds = time.perf_counter() - began
    require(response.status == 200 and body, f"{url} answered {response.status}: {body[:300]!r}")
    if response.content_type == "application/json" and not any(part in template for part in _EMPTY):
        data = json.loads(body)["data"]
        lists = [value for value in data.values() if isinstance(value, list)]
        is_list = "next_cursor" in data or len(data) == len(lists)
        require(any(lists) if is_list else data, f"{url} answered with nothing in it: {body[:300]!r}")
    return seconds


async def _set_scene(desk: Desk) -> dict[str, str]:
    """Something for every route to show. The payout runs and opening balances are there already."""
    platform, admin = desk.platform, desk.admin
    await admin.call("PUT", "rules/commission", {"rules": [{"from": "now", "percent": 18}]})
    await desk.delivered(_PAID)
    payment_id = (await desk.delivered(_DISPUTED))["razorpay_payment_id"]
    dispute = await platform.simulator("POST", f"payments/{payment_id}/dispute", {})
    await platform.pay(await platform.check_out("unanswered"))
    await platform.pay(await platform.check_out(_FAILED))
    await platform.get(f"orders/{_FAILED}", lambda order: order["paid_at"])
    await platform.simulator("POST", "faults", {"route": "POST /v1/payments/{id}/refund", "kind": "refuse"})
    await platform.call("POST", f"orders/{_FAILED}/cancel", {"by": "admin", "reason": "A model"})
    await admin.get(f"operations/orders/{_FAILED}", lambda page: page["attention"])
    await platform.call("PUT", "orders/unpaid", order_body())
    await platform.simulator("POST", "settlements", {})
    reconciliation = await admin.call("POST", "reconciliations")
    await admin.get(f"reconciliations/{reconciliation['id']}", lambda run: run["finished_at"])
    settlements = (await admin.get("settlements", lambda page: page["settlements"]))["settlements"]
    opening = (await admin.call("GET", "admin/approvals?kind=opening-balances"))["approvals"][0]
    return {
        "orders": _DISPUTED,
        "disputes": dispute["id"],
        "restaurants": "r1",
        "drivers": "d1",
        "payout-runs": (await admin.call("GET", "payout-runs"))["runs"][0]["id"],
        "opening-balances": opening["subject"],
        "approvals": opening["id"],
        "reconciliations": str(reconciliation["id"]),
        "settlements": settlements[0]["id"],
        "accounts": "payables",
        "rules": "discount_funding",
        "discounts": "WELCOME",
    }
