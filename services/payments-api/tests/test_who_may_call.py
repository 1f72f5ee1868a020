"""Every route, tried by every kind of caller. The table is written by hand: a new route needs a new row."""

import hmac
import re

import pytest
import pytest_asyncio

pytestmark = pytest.mark.asyncio(loop_scope="module")

SCOPES = (
    "orders:read orders:write checkout refunds:write payees:read payees:write books:read settings:read settings:write"
)
STAFF = "viewer support finance admin"
SUPPORT = "support finance admin"
FINANCE = "finance admin"
ANYONE = "anyone"

# A customer, vendor or driver who is listed gets in only to what is their own.
TABLE = {
    "PUT /orders/{id}": "orders:write",
    "GET /orders/{id}": f"orders:read customer vendor driver {STAFF}",
    "POST /orders/{id}/accept": "orders:write vendor",
    "POST /orders/{id}/reject": "orders:write vendor",
    "POST /orders/{id}/cancel": f"orders:write customer vendor driver {SUPPORT}",
    "POST /orders/{id}/assign-driver": "orders:write vendor",
    "POST /orders/{id}/picked-up": "orders:write driver",
    "POST /orders/{id}/delivered": "orders:write driver",
    "POST /orders/{id}/wallet-debit/confirm": "orders:write",
    "POST /orders/{id}/wallet-credits/{credit_id}/confirm": "orders:write",
    "POST /orders/{id}/adopt": "orders:write",
    "POST /orders/{id}/close-undelivered": SUPPORT,
    "POST /delivery-man/report-restaurant-closed": "orders:write driver",
    "POST /delivery-man/accept-order": "driver",
    "GET /vendor/pending-orders": "vendor another-vendor",
    "POST /payment/create-order": "checkout customer",
    "POST /payment/verify-signature": "checkout customer",
    "PUT /restaurants/{id}": f"payees:write {SUPPORT}",
    "GET /restaurants/{id}": f"payees:read vendor {STAFF}",
    "POST /restaurants/{id}/retry-onboarding": f"payees:write {SUPPORT}",
    "POST /restaurants/{id}/bank-change/approve": FINANCE,
    "POST /restaurants/{id}/bank-change/decline": FINANCE,
    "PUT /drivers/{id}": f"payees:write {SUPPORT}",
    "GET /drivers/{id}": f"payees:read driver {STAFF}",
    "GET /drivers/{id}/may-go-online": f"payees:read driver {STAFF}",
    "POST /drivers/{id}/retry-onboarding": f"payees:write {SUPPORT}",
    "POST /drivers/{id}/bank-change/approve": FINANCE,
    "POST /drivers/{id}/bank-change/decline": FINANCE,
    "GET /restaurants/{id}/details": STAFF,
    "PATCH /restaurants/{id}/details": SUPPORT,
    "GET /drivers/{id}/details": STAFF,
    "PATCH /drivers/{id}/details": SUPPORT,
    "POST /orders/{id}/refunds": f"refunds:write {SUPPORT}",
    "POST /orders/{id}/compensations": f"refunds:write {SUPPORT}",
    "POST /orders/{id}/tips": "refunds:write customer",
    "POST /orders/{id}/disputes/{dispute_id}/assign": FINANCE,
    "GET /orders/{id}/disputes/{dispute_id}/evidence": f"orders:read {STAFF}",
    "GET /disputes": f"orders:read {STAFF}",
    "POST /quotes": f"orders:read {STAFF}",
    "GET /rules": f"settings:read {STAFF}",
    "GET /rules/{kind}": f"settings:read {STAFF}",
    "PUT /rules/{kind}": f"settings:write {FINANCE}",
    "GET /rules/{kind}/restaurants/{id}": f"settings:read {STAFF}",
    "PUT /rules/{kind}/restaurants/{id}": f"settings:write {FINANCE}",
    "GET /rules/{kind}/discounts/{code}": f"settings:read {STAFF}",
    "PUT /rules/{kind}/discounts/{code}": f"settings:write {FINANCE}",
    "GET /balances": f"books:read {STAFF}",
    "GET /restaurants/{id}/balance": f"books:read {STAFF}",
    "GET /drivers/{id}/balance": f"books:read {STAFF}",
    "GET /payout-runs": f"books:read {STAFF}",
    "GET /payout-runs/{id}": f"books:read {STAFF}",
    "GET /payout-runs/{id}/lines": f"books:read {STAFF}",
    "GET /opening-balances/{id}": f"books:read {STAFF}",
    "GET /opening-balances/{id}/lines": f"books:read {STAFF}",
    "POST /restaurants/{id}/freeze": FINANCE,
    "POST /restaurants/{id}/unfreeze": FINANCE,
    "POST /restaurants/{id}/adjustments": FINANCE,
    "POST /drivers/{id}/freeze": FINANCE,
    "POST /drivers/{id}/unfreeze": FINANCE,
    "POST /drivers/{id}/adjustments": FINANCE,
    "POST /payout-runs": FINANCE,
    "POST /payout-runs/{id}/request": FINANCE,
    "GET /payout-runs/{id}/file": FINANCE,
    "POST /payout-runs/{id}/confirmations": FINANCE,
    "POST /payout-runs/{id}/lines/{reference}/confirm": FINANCE,
    "POST /opening-balances": FINANCE,
    "GET /books/trial-balance": f"books:read {STAFF}",
    "GET /books/accounts/{account}": f"books:read {STAFF}",
    "POST /reconciliations": FINANCE,
    "GET /reconciliations": f"books:read {STAFF}",
    "GET /reconciliations/{id}": f"books:read {STAFF}",
    "GET /reconciliations/{id}/findings": f"books:read {STAFF}",
    "GET /settlements": f"books:read {STAFF}",
    "GET /settlements/{id}": f"books:read {STAFF}",
    "GET /reports/journal": f"books:read {STAFF}",
    "GET /reports/trial-balance": f"books:read {STAFF}",
    "GET /reports/balances": f"books:read {STAFF}",
    "GET /reports/margins": f"books:read {STAFF}",
    "GET /reports/tax-summary": f"books:read {STAFF}",
    "GET /reports/commission-invoices": f"books:read {STAFF}",
    "GET /reports/fee-invoices": f"books:read {STAFF}",
    "GET /reports/tds": FINANCE,
    "GET /restaurants/{id}/statement": f"books:read vendor {STAFF}",
    "GET /drivers/{id}/statement": f"books:read driver {STAFF}",
    "GET /periods": f"books:read {STAFF}",
    "POST /periods/close": FINANCE,
    "GET /alerts": f"books:read {STAFF}",
    "GET /webhooks/unmatched": f"books:read {STAFF}",
    "POST /operations/search": STAFF,
    "GET /operations/orders": STAFF,
    "GET /operations/orders/{id}": STAFF,
    "GET /operations/payees": STAFF,
    "GET /operations/restaurants/{id}": STAFF,
    "GET /operations/drivers/{id}": STAFF,
    "GET /operations/attention": STAFF,
    "GET /operations/overview": STAFF,
    "GET /operations/lanes": STAFF,
    "GET /operations/health": STAFF,
    "POST /operations/orders/{id}/retry-now": SUPPORT,
    "POST /operations/resume": SUPPORT,
    "POST /operations/attention/retry": SUPPORT,
    "POST /operations/attention/{id}/retry": SUPPORT,
    "POST /operations/attention/{id}/assign": SUPPORT,
    "POST /operations/attention/{id}/close": SUPPORT,
    "POST /operations/attention/{id}/drop": "admin",
    "POST /operations/webhooks/{event_id}/replay": SUPPORT,
    "POST /operations/health-check": SUPPORT,
    "POST /operations/sweeps/sweep-webhooks": SUPPORT,
    "POST /operations/sweeps/cancel-unanswered-orders": SUPPORT,
    "POST /operations/sweeps/sweep-transfer-releases": SUPPORT,
    "POST /operations/sweeps/sweep-refunds": SUPPORT,
    "PUT /operations/pauses/{lane}": "admin",
    "GET /settings/confirmation": f"settings:read {STAFF}",
    "PUT /settings/confirmation": f"settings:write {FINANCE}",
    "GET /settings/answer-times": f"settings:read {STAFF}",
    "PUT /settings/answer-times": f"settings:write {FINANCE}",
    "GET /settings/fee-slabs": f"settings:read {STAFF}",
    "PUT /settings/fee-slabs": f"settings:write {FINANCE}",
    "PUT /settings/fee-slabs/{zone}": f"settings:write {FINANCE}",
    "GET /admin/settings/razorpay": STAFF,
    "PUT /admin/settings/webhook-secret": "admin",
    "POST /admin/order/retry-refund/{id}": SUPPORT,
    "POST /admin/order/mark-manually-refunded/{id}": SUPPORT,
    "POST /admin/confirmations/backfill": FINANCE,
    "GET /admin/sign-in": ANYONE,
    "POST /admin/sign-in": ANYONE,
    "POST /admin/sign-in/oidc": ANYONE,
    "POST /admin/sign-out": STAFF,
    "GET /admin/me": STAFF,
    "PUT /admin/me/password": STAFF,
    "GET /admin/me/tokens": STAFF,
    "POST /admin/me/tokens": STAFF,
    "DELETE /admin/me/tokens/{id}": STAFF,
    "GET /admin/staff": "admin",
    "POST /admin/staff": "admin",
    "PATCH /admin/staff/{username}": "admin",
    "PUT /admin/staff/{username}/password": "admin",
    "POST /admin/staff/{username}/sign-out": "admin",
    "GET /admin/api-keys": "admin",
    "POST /admin/api-keys": "admin",
    "DELETE /admin/api-keys/{id}": "admin",
    "GET /admin/approvals": STAFF,
    "GET /admin/approvals/{id}": STAFF,
    "POST /admin/approvals/{id}/approve": STAFF,
    "POST /admin/approvals/{id}/decline": STAFF,
    "GET /admin/audit": FINANCE,
    "POST /admin/customers/{id}/erase": "admin",
    "POST /admin/restaurants/{id}/erase": "admin",
    "POST /admin/drivers/{id}/erase": "admin",
}

# Enough for a request to get as far as the question of whose order it is. Any other is sent a field that is refused.
SIGNATURE = hmac.digest(b"example_key_secret", b"order_1|pay_1", "sha256").hex()
BODIES = {
    "accept": {},
    "reject": {"reason": "Closed"},
    "cancel": {"by": "admin", "reason": "Asked"},
    "assign-driver": {"driver_id": "d1"},
    "picked-up": {"driver_id": "d1"},
    "delivered": {"driver_id": "d1"},
    "report-restaurant-closed": {"order_id": "o1", "driver_id": "d1", "reason": "Shut"},
    "accept-order": {"order_id": "o1"},
    "create-order": {"order_id": "o1"},
    "verify-signature": {
        "order_id": "o1",
        "razorpay_order_id": "order_1",
        "razorpay_payment_id": "pay_1",
        "razorpay_signature": SIGNATURE,
    },
}
IDS = {"restaurants": "r1", "drivers": "d1"}
UNKNOWN = ("nobody", "wrong-key", "revoked-key", "wrong-staff-token", "forged-jwt")


@pytest.fixture(scope="module")
def scripted_engine(ruled_engine):
    return ruled_engine


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def tokens(api):
    async def key(*scopes):
        return (await api("POST", "admin/api-keys", {"name": "test", "scopes": scopes}, role="admin")).data

    revoked = await key(*SCOPES.split())
    await api("DELETE", f"admin/api-keys/{revoked['id']}", role="admin")
    forged = api.signed("customer", "c1").rpartition(".")[0] + "." + api.signed("customer", "c2").rpartition(".")[2]
    tokens = dict(zip(UNKNOWN, (None, "wrong", revoked["key"], "srs_wrong", forged), strict=True))
    tokens |= {scope: (await key(scope))["key"] for scope in SCOPES.split()} | {"environment-key": "new-key"}
    for person in ("customer", "vendor", "driver"):
        tokens[person] = api.signed(person, f"{person[0]}1")
        tokens[f"another-{person}"] = api.signed(person, f"{person[0]}2")
    tokens["guest-customer"] = api.signed("guest", "c1")
    return tokens | {role: await api.token(role) for role in STAFF.split()}


def expected(caller, allowed):
    if ANYONE in allowed or caller in allowed or (caller == "environment-key" and allowed & set(SCOPES.split())):
        return "let in"
    if caller in UNKNOWN:
        return "unknown"
    return "not theirs" if caller.partition("-")[2] in allowed else "forbidden"


def verdict(answer):
    status, code, _ = answer.outcome
    assert status != 500
    if status == 404 and re.fullmatch("there is no (order o1|restaurants/r1|drivers/d1)", answer.message):
        return "not theirs"
    return {"UNAUTHORIZED": "unknown", "FORBIDDEN": "forbidden"}.get(code, "let in")


async def test_the_table_lists_every_route(api):
    routes = {f"{endpoint.method} {endpoint.template.removeprefix('/api/v1')}" for endpoint in api.endpoints}

    assert routes == set(TABLE)


@pytest.mark.parametrize("row", TABLE)
async def test_a_route_answers_only_to_those_listed(api, tokens, row):
    method, template = row.split()
    path = re.sub(r"\{\w+\}", IDS.get(template.split("/")[1], "o1"), template).removeprefix("/")
    body = None if method == "GET" else BODIES.get(template.rpartition("/")[2], {"unknown": True})
    verdicts = {}
    for caller, token in tokens.items():
        if template == "/admin/sign-out" and caller in STAFF.split():
            token = await api.token(caller, f"leaving-{caller}")
        answer = await api(method, path, body, headers={"Authorization": f"Bearer {token}"} if token else {})
        verdicts[caller] = verdict(answer)

    assert verdicts == {caller: expected(caller, set(TABLE[row].split())) for caller in tokens}
