"""The back office's commands, each against the real services."""

import asyncio
import json
import shlex

import pytest
from click.testing import CliRunner

from integration.client import payee_body
from integration.staff import staff_token
from integration.waiting import eventually
from splitroute_cli.main import main

HEADER = "Driver ID,Name,Email,Mobile,PAN,Address,City,State,PIN,A/C No,IFSC,Account Holder"
DETAILS = "9000000000,AAAPA0000A,1 Road,Pune,Maharashtra,411001"


class Terminal:
    def __init__(self, env):
        self.env = env

    async def text(self, line, code=0, typed=None):
        options = {"env": self.env, "input": typed, "catch_exceptions": False}
        result = await asyncio.to_thread(CliRunner().invoke, main, shlex.split(line), **options)
        assert code in (None, result.exit_code), result.output
        return result.stdout

    async def json(self, line, code=0):
        return json.loads(await self.text(f"{line} --json", code))

    async def until(self, line, holds):
        return await eventually(lambda: self.json(line, None), lambda data: "error" not in data and holds(data))


@pytest.fixture
def terminal(cluster, client, tmp_path):
    async def terminal(role):
        token = role and await staff_token(cluster.env, role)
        return Terminal({"SPLITROUTE_URL": client.api_url, "SPLITROUTE_TOKEN": token, "XDG_CONFIG_HOME": str(tmp_path)})

    return terminal


@pytest.fixture
async def admin(terminal):
    return await terminal("admin")


def drivers_file(path, *drivers):
    rows = (f"{id_},Rider {id_},{id_}@example.com,{DETAILS},{number},HDFC0000001,Rider" for id_, number in drivers)
    path.write_text("\n".join((HEADER, *rows)))
    return f"payees import {path} --type drivers"


async def test_payees_are_imported_synced_changed_and_erased(terminal, admin, client, tmp_path):
    importing = drivers_file(tmp_path / "drivers.csv", ("imported", "000555000111"), ("rounded", "1.23E+12"))
    assert "2 rows: 1 created, 1 refused." in await admin.text(importing, 1)
    payee = await client.get("drivers/imported", lambda payee: payee["account"]["status"] == "active")
    [account] = [each for each in (await client.records())["accounts"] if each["id"] == payee["account"]["id"]]
    assert account["settlements"]["account_number"] == "000555000111"

    same_bank = {"account_number": "000555000111", "ifsc": "HDFC0000001", "beneficiary_name": "Rider"}
    await client.call(
        "PUT", "drivers/imported", payee_body("drivers/imported") | {"bank": same_bank, "approved": False}
    )
    assert (await admin.json(importing, 1))["counts"]["updated"] == 1
    payee = await client.call("GET", "drivers/imported")
    assert (payee["approved"], payee["bank_change"]) == (False, None)

    assert "second person" in await admin.text(drivers_file(tmp_path / "drivers.csv", ("imported", "000555000222")))
    [approval] = (await admin.until("approvals list --subject drivers/imported", lambda d: d["approvals"]))["approvals"]
    assert approval["id"] in await admin.text("approvals list")
    assert "you may not approve" in await admin.text(f"approvals show {approval['id']}")
    assert (await admin.json(f"approvals approve {approval['id']}", 1))["error"]["code"] == "SECOND_PERSON_NEEDED"
    assert "declined" in await admin.text(f"approvals decline {approval['id']}")

    assert "of driver imported" in await admin.text("erase driver imported --yes")
    assert (await client.call("GET", "drivers/imported"))["name"] == "erased"


async def test_route_sync_opens_a_refused_account_whose_bank_is_then_changed(terminal, admin, client, tmp_path):
    fault = {"route": "POST /v2/accounts", "kind": "refuse", "description": "Not now", "times": 3}
    await client.simulator("POST", "faults", fault)
    await client.call("PUT", "drivers/synced", payee_body("drivers/synced"))

    def outcome(report):
        return {line["payee"]: line["outcome"] for line in report["payees"]}.get("drivers/synced")

    await admin.until("route-sync --dry-run --type=delivery-men", lambda report: outcome(report) == "needs_correction")
    assert "Not now" in await admin.text("payees list --type drivers")
    assert outcome(await admin.json("route-sync --queue --type=restaurants")) is None
    assert (await client.call("GET", "drivers/synced"))["account"]["id"] is None

    assert outcome(await admin.json("route-sync --queue")) == "queued"
    await client.get("drivers/synced", lambda payee: payee["account"]["status"] == "rejected")
    assert outcome(await admin.json("route-sync --type=delivery-men", 1)) == "rejected"
    assert outcome(await admin.json("route-sync --type=delivery-men", None)) == "active"

    await admin.text(drivers_file(tmp_path / "drivers.csv", ("synced", "000555000333")))
    [approval] = (await admin.until("approvals list --subject drivers/synced", lambda d: d["approvals"]))["approvals"]
    assert (await (await terminal("finance")).json(f"approvals approve {approval['id']}"))["status"] == "done"
    await client.get("drivers/synced", lambda payee: payee["account"]["bank_last4"] == "0333")


async def test_an_order_is_found_shown_held_by_a_pause_and_released(admin, client, order_id):
    payment_id = (await client.pay(await client.check_out(order_id)))["razorpay_payment_id"]
    await admin.until("cancel-unanswered-orders", lambda counts: counts["prodded"])
    await admin.text("lanes pause releases --reason 'A drill'")
    try:
        assert "Releases are paused by admin" in await admin.text("lanes show")
        for step in ("accept", "picked-up"):
            await client.call("POST", f"orders/{order_id}/{step}")
            await client.call("POST", f"orders/{order_id}/assign-driver", {"driver_id": "d1"})
        await admin.until("sweep-transfer-releases --dry-run", lambda counts: counts["found"])
    finally:
        await admin.text("lanes resume releases --reason 'It is over'")
    await admin.text("sweep-transfer-releases")

    def is_at_rest(page):
        """A call's sentence changes with its result, which reaches the ledger apart from the order."""
        places = [transfer["status"] for transfer in page["order"]["transfers"]]
        calls = {(line["name"], line["outcome"]) for line in page["timeline"] if line["kind"] == "call"}
        answered = ("ReleaseTransfer", "done") in calls and all(outcome != "sent" for _, outcome in calls)
        return places == ["released", "on_hold"] and answered

    page = await admin.until(f"order show {order_id}", is_at_rest)
    shown = " ".join((await admin.text(f"order show '#{order_id}'")).split())
    assert f"Order {order_id}: picked up, partially released ₹550.00" in shown
    assert "₹455.00 released trf_" in shown
    assert "₹50.00 on hold trf_" in shown
    assert all(" ".join(line["sentence"].split()) in shown for line in page["timeline"])
    assert order_id in await admin.text(f"search ' {payment_id[:12]} '")
    assert await admin.text("search no such thing", 1) == "Nothing matches.\n"
    assert (await admin.json("order show missing", 1))["error"]["code"] == "ORDER_NOT_FOUND"

    event_id = next(line["reference"] for line in page["timeline"] if line["name"] == "payment.captured")
    assert "Replayed payment.captured" in await admin.text(f"webhook replay {event_id}")
    assert (await admin.json("sweep-webhooks --minutes 1000"))["found"] == 0
    await client.call("POST", f"orders/{order_id}/delivered")


async def test_a_failed_refund_is_unhealthy_until_it_is_retried(terminal, admin, client, order_id):
    await client.pay(await client.check_out(order_id))
    fault = {"route": "POST /v1/payments/{id}/refund", "kind": "refuse", "description": "[red]The bank is closed"}
    await client.simulator("POST", "faults", fault)
    await client.call("POST", f"orders/{order_id}/reject", {"reason": "Out of stock"})
    failing = "queue failed --kind refund_failed"
    [item] = (await admin.until(failing, lambda found: found["items"]))["items"]
    assert "[red]The bank is closed" in await admin.text(failing)
    assert (await admin.text("queue health-check", 1)).endswith("Unhealthy.\n")

    assert (await (await terminal("viewer")).json("queue retry all", 1))["error"]["code"] == "FORBIDDEN"
    assert (await admin.json("queue retry all --kind refund_failed"))["retried"] == 1
    await admin.text("sweep-refunds")
    await admin.until(failing, lambda found: not found["items"])

    assert (await admin.json(f"queue retry {item['id']}", 1))["results"][0]["code"] == "ITEM_CLOSED"
    [alarm] = (await admin.until("queue failed --kind health_check_failed", lambda found: found["items"]))["items"]
    await admin.text(f"queue close {alarm['id']} --note 'It was the refund'")
    assert (await admin.json("queue health-check --failed-threshold 1000 --threshold 1000"))["healthy"]


async def test_confirmation_is_configured_and_backfilled(admin, client, order_id):
    before = await admin.json("configure-restaurant-model --status")
    try:
        changed = "configure-restaurant-model --enable-from '2090-11-05 00:00:00' --timeout 7 --scheduled-lead-time 45"
        assert "from 5 Nov 2090, 05:30:00 IST" in await admin.text(changed)
        assert (await client.call("GET", "settings/answer-times"))["timeout_minutes"] == 7
        assert not (await admin.json("configure-restaurant-model --enable-from disable"))["enabled"]
        await client.pay(await client.check_out(order_id))
        await client.call("POST", f"orders/{order_id}/assign-driver", {"driver_id": "d1"})
        await eventually(
            lambda: client.request("POST", f"orders/{order_id}/picked-up"), lambda answer: answer[0] == 200
        )
        await admin.until("backfill-confirmations", lambda counts: counts["backfilled"])
        await client.get(f"orders/{order_id}", lambda order: order["answer_reason"] == "backfilled")
        await client.call("POST", f"orders/{order_id}/delivered")
    finally:
        restore = "--enable-from {feature_enabled_from} --timeout {timeout_minutes}"
        restore += " --scheduled-lead-time {schedule_lead_minutes}"
        assert await admin.json(f"configure-restaurant-model {restore.format_map(before)}") == before


async def test_an_admin_logs_in_by_password_makes_and_revokes_a_key_and_logs_out(cluster, terminal, client, tmp_path):
    password, person = "a long enough password", await terminal(None)
    user = {"username": "typist", "email": "typist@example.com", "role": "admin", "password": password}
    await (await cluster.staff(client, "admin")).call("POST", "admin/staff", user)
    await person.text("login --user typist", 1, typed="not the password\n")
    assert "as typist (admin)" in await person.text("login --user typist", typed=f"{password}\n")

    async def status_with(key):
        async with client.http.get(
            f"{client.api_url}/api/v1/drivers/d1", headers={"Authorization": f"Bearer {key}"}
        ) as answer:
            return answer.status

    key = (await person.text("api-keys create Reports --scope payees:read")).strip()
    assert await status_with(key) == 200
    key_id = (await person.text("api-keys list")).splitlines()[1].split()[0]
    await person.text(f"api-keys revoke {key_id}")
    assert await status_with(key) == 401

    saved = json.loads((tmp_path / "splitroute/login.json").read_text())
    await person.text("logout")
    assert await status_with(saved["token"]) == 401
    assert (await person.json("api-keys list", 1))["error"]["code"] == "NOT_SIGNED_IN"
