"""What needs a second person."""

import asyncio
import hmac
import json
import secrets

import pytest
import pytest_asyncio

from integration.waiting import eventually
from splitroute_api.approvals import desk
from splitroute_ingress.app import service as ingress
from splitroute_schemas.commands import MarkManuallyRefunded, Reply, RetryRefund
from splitroute_schemas.events import PayeeAccount

pytestmark = pytest.mark.asyncio(loop_scope="module")

FAILED = {
    "razorpay_payment_id": "pay_1",
    "receipt": "r1",
    "amount_paise": 123_456_78,
    "status": "failed",
    "refund_method": "original",
}
ORDER = {"razorpay_payment_id": "pay_1", "payment_status": "refund_failed", "refunds": [FAILED]}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def api(serve, environment, database, scripted_engine):
    settings = {"RAZORPAY_WEBHOOK_SECRET": "from the environment", "SPLITROUTE_PUBLIC_URL": "https://pay.example.com/"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(desk, "SWEEP_EVERY_S", 0.05)
        async with serve(environment | settings, scripted_engine.service, ingress) as client:
            yield client


@pytest.fixture
def ask(api, engine):
    async def ask(token=None, order_id=None, amount_paise=FAILED["amount_paise"]):
        engine.script = [Reply(data=json.dumps(ORDER).encode())]
        path = f"admin/order/mark-manually-refunded/{order_id or secrets.token_hex(4)}"
        body = {"notes": "NEFT 42", "amount_paise": amount_paise}
        return await api("POST", path, body, token=token or await api.token("support"))

    return ask


async def decide(api, asked, verb="approve", **caller):
    return await api("POST", f"admin/approvals/{asked.data['id']}/{verb}", **caller or {"role": "finance"})


def closings(engine):
    return [command for _, command in engine.received if isinstance(command, MarkManuallyRefunded)]


async def test_nothing_is_done_until_it_is_approved_and_then_only_once(api, engine, ask):
    asked, again = await ask(order_id="o1"), await ask(order_id="o1")
    assert (asked.status, again.data["id"], closings(engine)) == (202, asked.data["id"], [])
    assert asked.data["summary"] == "Record ₹1,23,456.78 as repaid by hand for order o1: NEFT 42"
    tokens = [await api.token("finance", f"finance{n}") for n in range(4)]

    answers = await asyncio.gather(*(decide(api, asked, token=token) for token in tokens))

    assert sorted(answer.status for answer in answers) == [200, 409, 409, 409]
    [command], [approver] = closings(engine), [answer.data["decided_by"] for answer in answers if answer.data]
    assert (command.admin, command.approved_by) == ("support", approver)
    assert (command.payment_id, command.amount_paise) == ("pay_1", FAILED["amount_paise"])


async def test_more_than_the_failed_refund_cannot_be_asked_for(ask):
    assert (await ask(amount_paise=FAILED["amount_paise"] + 1)).outcome == (409, "AMOUNT_CHANGED", "amount_paise")


async def test_neither_the_requester_nor_a_lesser_role_approves(api, engine, ask):
    asked = await ask(await api.token("finance"))

    assert (await decide(api, asked)).outcome[:2] == (403, "SECOND_PERSON_NEEDED")
    for verb in ("approve", "decline"):
        assert (await decide(api, asked, verb, role="support")).outcome[:2] == (403, "FORBIDDEN")
    assert (await decide(api, asked, "decline")).data["status"] == "declined"
    assert ((await decide(api, asked, role="admin")).status, closings(engine)) == (409, [])


async def test_a_user_counts_as_whoever_made_it_until_a_day_before_the_request(api, ask, database):
    async def made_by(token, name):
        await api(
            "POST", "admin/staff", {"username": name, "email": f"{name}@example.com", "role": "admin"}, token=token
        )
        return await api.token("admin", name)

    maker = await api.token("admin", "maker")
    child, sibling = await made_by(maker, "child"), await made_by(maker, "sibling")
    grandchild, reset = await made_by(child, "grandchild"), await api.token("finance", "reset")
    await api("PUT", "admin/staff/reset/password", {"password": "known to the maker"}, token=maker)
    await database.execute("UPDATE staff_tokens SET generation = 2 WHERE username = 'reset'")

    for requester, approver in ((maker, child), (child, maker), (child, sibling), (maker, grandchild), (maker, reset)):
        assert (await decide(api, await ask(requester), token=approver)).outcome[1] == "SECOND_PERSON_NEEDED"

    await database.execute("UPDATE sponsorships SET at = at - interval '25 hours'")
    assert (await decide(api, await ask(maker), token=child)).status == 200


async def test_a_refund_is_not_retried_while_a_repayment_by_hand_waits(api, ask, engine, database):
    async def retries():
        direct = await api("POST", "admin/order/retry-refund/repaid", role="support")
        one = await api("POST", f"operations/attention/{item_id}/retry", role="support")
        [of_all] = (await api("POST", "operations/attention/retry", role="support")).data["results"]
        return [direct.outcome[1], one.outcome[1], of_all["code"]]

    await database.execute("INSERT INTO alerts VALUES ('1', 'refund_failed', 'repaid', now(), '')")
    item_id = await database.fetchval("SELECT id FROM attention WHERE key = 'repaid'")
    await ask(order_id="repaid")
    change = "UPDATE approvals SET {} WHERE subject = 'repaid'"

    assert await retries() == ["MANUAL_REFUND_WAITING"] * 3
    await database.execute(change.format("status = 'approved', decided_by = 'finance', leased_until = 'infinity'"))
    assert await retries() == ["MANUAL_REFUND_WAITING"] * 3
    assert not any(isinstance(command, RetryRefund) for _, command in engine.received)
    await database.execute(change.format("status = 'pending', decided_by = NULL, expires_at = now()"))
    assert await retries() == [None] * 3


async def test_an_approval_expires(api, ask, database):
    asked = await ask()
    await database.execute("UPDATE approvals SET expires_at = now() WHERE id = $1", asked.data["id"])

    assert "expired" in (await decide(api, asked)).message


async def test_a_final_refusal_is_kept_with_the_approval(api, engine, ask):
    asked = await ask()
    engine.script = [Reply(code="REFUND_AT_GATEWAY", message="Refunded")]

    assert (await decide(api, asked)).outcome[:2] == (409, "REFUND_AT_GATEWAY")
    [shown] = (await api("GET", "admin/approvals?status=failed", role="viewer")).data["approvals"]
    assert (shown["id"], shown["error"]["code"]) == (asked.data["id"], "REFUND_AT_GATEWAY")


async def test_an_approved_action_that_was_cut_short_is_taken_up_again(api, engine, ask, database):
    asked = await ask()
    engine.script = [Reply(code="GATEWAY_UNAVAILABLE")]
    answer = await decide(api, asked)
    assert (answer.status, answer.data["status"], len(closings(engine))) == (202, "approved", 1)

    await database.execute("UPDATE approvals SET leased_until = now() WHERE id = $1", asked.data["id"])

    path = f"admin/approvals/{asked.data['id']}"
    await eventually(lambda: api("GET", path, role="viewer"), lambda shown: shown.data["status"] == "done")
    assert len(closings(engine)) == 2


async def test_a_new_webhook_secret_reaches_the_ingress_and_is_never_shown(api, database):
    async def delivered(secret):
        headers = {"X-Razorpay-Signature": hmac.digest(secret.encode(), b"{}", "sha256").hex()}
        return (await api("POST", "payment/webhook/razorpay", data=b"{}", headers=headers)).status == 200

    secret = "a brand new secret"
    asked = await api("PUT", "admin/settings/webhook-secret", {"webhook_secret": secret}, role="admin")
    stored = await database.fetchval(
        "SELECT concat(array_agg(a::text), (SELECT array_agg(t::text) FROM audit t)) FROM approvals a"
    )
    assert not await delivered(secret)

    approved = await decide(api, asked, token=await api.token("admin", "second"))

    shown = await api("GET", "admin/settings/razorpay", role="viewer")
    await eventually(lambda: delivered(secret))
    assert await delivered("from the environment")
    assert shown.data["webhook_url"] == "https://pay.example.com/api/v1/payment/webhook/razorpay"
    assert shown.data["webhook_secret"] == "••••••••"
    seen = asked.text + approved.text + shown.text + stored
    assert [text for text in (secret, secret.encode().hex(), "example_key_secret") if text in seen] == []


async def test_a_bank_change_is_among_the_approvals_and_a_key_counts_as_its_maker(api, engine, database, payee_body):
    fields = {"version": 1, "name": "Example", "approved": True, "open": True, "status": "active", "updated_ms": 1}
    waiting = Reply(payee=PayeeAccount(kind="driver", id="d#1", bank_change="requested", **fields))
    key = (await api("POST", "admin/api-keys", {"name": "app", "scopes": ["payees:write"]}, role="admin")).data
    engine.script = [waiting] * 2
    await api("PUT", "drivers/d%231", payee_body, token=key["key"])
    details = json.dumps({"requested_by": engine.received[-1][1].requested_by, "bank_last4": "7890"})
    event = "INSERT INTO events VALUES ('drivers/d#1', 1, 'bank_change_requested', now(), 0, '', true, $1, '')"
    await database.execute(event, details)

    [listed] = (await api("GET", "admin/approvals?kind=bank-change", role="admin")).data["approvals"]
    direct = await api("POST", "drivers/d%231/bank-change/approve", {"bank_last4": "7890"}, role="admin")
    answers = [
        await api("POST", f"admin/approvals/{listed['id']}/approve", role=role) for role in ("support", "finance")
    ]

    assert (listed["requested_by"], listed["may_approve"]) == (key["id"], False)
    assert [answer.outcome[1] for answer in (direct, *answers)] == ["SECOND_PERSON_NEEDED", "FORBIDDEN", None]
    sent_to, command = engine.received[-1]
    assert (sent_to, command.admin, command.approve, command.bank_last4) == ("drivers/d#1", "finance", True, "7890")


async def test_a_bank_change_that_the_ledger_lacks_is_not_said_to_be_missing(api, engine, database, monkeypatch):
    async def approval():
        return (await api("POST", "drivers/d2/bank-change/approve", {"bank_last4": "1111"}, role="finance")).outcome[:2]

    monkeypatch.setattr("splitroute_api.ledger_lag._WAITS_S", (0,))
    fields = {"version": 1, "name": "Example", "approved": True, "open": True, "status": "active", "updated_ms": 1}
    engine.script = [Reply(payee=PayeeAccount(kind="driver", id="d2", bank_change="requested", **fields))]
    await api("GET", "drivers/d2")
    assert await approval() == (503, "NOT_READY")

    snapshot = json.dumps({"kind": "driver", "id": "d2", "bank_change": "requested"} | fields)
    await database.execute("INSERT INTO snapshots VALUES ('drivers/d2', 1, $1)", snapshot)
    assert await approval() == (409, "NO_BANK_CHANGE")
