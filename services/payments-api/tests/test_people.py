"""What customers, vendors and drivers can see and do with a JWT, and the erasure of their data."""

import json
import re
import time
from datetime import UTC, datetime

import jwt
import msgspec
import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from splitroute_api import payee_names
from splitroute_api.access.people import PeopleTokens
from splitroute_api.access.settings import AccessSettings
from splitroute_schemas import commands
from splitroute_schemas.events import PayeeAccount
from splitroute_schemas.policy import Gate

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture(scope="module")
def scripted_engine(ruled_engine):
    return ruled_engine


async def store_order(database, order_id, **changes):
    usual = {"customer_id": "c1", "restaurant_id": "r1", "order_status": "pending", "payment_method": "online"}
    row = usual | {"awaits_answer": False, "admin_review": False, "placed_at": datetime.now(UTC)} | changes
    await database.execute("INSERT INTO snapshots VALUES ($1, 1, $2)", order_id, json.dumps({"id": order_id}))
    await database.execute("DELETE FROM orders WHERE key = $1", order_id)
    places = ", ".join(f"${n + 2}" for n in range(len(row)))
    await database.execute(f"INSERT INTO orders (key, {', '.join(row)}) VALUES ($1, {places})", order_id, *row.values())


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"exp": 1}, "TOKEN_EXPIRED"),
        ({"exp": None}, "UNAUTHORIZED"),
        ({"aud": "another-service"}, "UNAUTHORIZED"),
        ({"sub": "restaurants/r1"}, "UNAUTHORIZED"),
        ({"sub": ""}, "UNAUTHORIZED"),
    ],
)
async def test_a_faulty_token_is_refused(api, changes, code):
    assert (await api("GET", "orders/o1", token=api.signed("customer", "c1", **changes))).outcome[:2] == (401, code)


@pytest.mark.parametrize("role", ["admin", "staff", "platform", ["customer"]])
async def test_a_token_cannot_claim_another_kind_of_role(api, role):
    assert (await api("GET", "admin/me", token=api.signed(role, "admin"))).status == 401


async def test_a_public_key_fixes_the_algorithm():
    key = ed25519.Ed25519PrivateKey.generate()
    pem = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    people = PeopleTokens(AccessSettings(jwt_public_key=pem, jwt_issuer="shop"))
    signing = jwt.Key.load(key, "EdDSA")
    claims = {"sub": 7, "role": "guest", "aud": "splitroute", "iss": "shop", "exp": time.time() + 60}

    assert people.holder(jwt.encode(claims, signing)).id == "guest:7"
    assert people.holder(jwt.encode(claims | {"iss": "other"}, signing)) is None
    assert people.holder(jwt.encode(claims, None, "none")) is None
    assert people.holder(jwt.encode(claims, jwt.Key.from_secret(pem))) is None


@pytest.mark.parametrize(("method", "path", "body"), [("GET", "", None), ("POST", "/cancel", {"reason": "Asked"})])
async def test_a_customer_never_sees_the_split(api, method, path, body):
    answer = await api(method, f"orders/o1{path}", body, token=api.signed("customer", "c1"))

    assert answer.data["total_paise"] == 49_500
    # The driver's share as a whole number, since a time's fraction can hold the same digits.
    assert re.findall(r"share|transfer|acc_|timeline|driver_pay|\b3500\b", answer.text) == []


async def test_a_payee_sees_only_its_own_share(api):
    vendor = await api("GET", "orders/o1", token=api.signed("vendor", "v1"))
    driver = await api("GET", "orders/o1", token=api.signed("driver", "d1"))

    assert (vendor.data["share"]["amount_paise"], driver.data["share"]["amount_paise"]) == (45_500, 3500)
    assert "shares" not in vendor.data | driver.data


@pytest.mark.parametrize("person", ["customer", "vendor", "driver"])
@pytest.mark.parametrize(("method", "path", "body"), [("GET", "", None), ("POST", "/cancel", {"reason": "Asked"})])
async def test_anothers_order_looks_like_one_that_does_not_exist(api, person, method, path, body):
    token = api.signed(person, f"{person[0]}2")
    theirs, missing = [await api(method, f"orders/{order_id}{path}", body, token=token) for order_id in ("o1", "o9")]

    assert (theirs.status, theirs.text) == (404, missing.text.replace("o9", "o1"))


async def test_who_acts_comes_from_the_token(api):
    canceled = await api("POST", "orders/o1/cancel", {"by": "admin", "reason": "x"}, token=api.signed("customer", "c1"))
    by_staff = await api("POST", "orders/o1/cancel", {"by": "customer", "reason": "x"}, role="support")

    assert (canceled.data["canceled_by"], by_staff.data["canceled_by"]) == ("customer", "admin")


async def test_an_order_that_changes_hands_after_the_check_is_not_changed(api, engine):
    engine.place("moving")
    await api("GET", "restaurants/r1")
    engine.script = [engine.reply_to("moving", commands.Describe(caller=commands.Caller()))]
    engine.place("moving", restaurant_id="r2")

    answer = await api("POST", "orders/moving/accept", token=api.signed("vendor", "v1"))

    assert (answer.status, type(engine.received[-1][1])) == (404, commands.Accept)


async def test_a_driver_takes_a_free_order_only_with_an_active_account(api, engine):
    async def take(driver_id):
        return await api(
            "POST", "delivery-man/accept-order", {"order_id": "free"}, token=api.signed("driver", driver_id)
        )

    engine.place("free")
    engine.apply("free", commands.Accept, status="confirmed")
    refused = await take("d2")
    fields = {"version": 1, "name": "Example", "approved": True, "open": True, "updated_ms": 1}
    engine.script = [commands.Reply(payee=PayeeAccount(kind="driver", id="d3", status="active", **fields))]

    assert (refused.outcome[:2], (await take("d3")).data["driver_id"]) == ((403, "bank_details_required"), "d3")
    assert (await api("POST", "orders/free/picked-up", token=api.signed("driver", "d3"))).status == 404


async def test_an_order_that_is_not_on_offer_looks_to_a_driver_like_one_that_does_not_exist(api, engine):
    async def take(order_id, query=""):
        path, token = f"delivery-man/accept-order{query}", api.signed("driver", "d2")
        return await api("POST", path, {"order_id": order_id}, token=token)

    engine.place("unanswered")
    engine.place("unpaid", payment_method="online")
    engine.place("canceled")
    engine.apply("canceled", commands.Accept, status="confirmed")
    engine.apply("canceled", commands.Cancel, by="admin", reason="Asked")

    for order_id in ("unanswered", "unpaid", "canceled"):
        assert (await take(order_id)).text == (await take("o9")).text.replace("o9", order_id)
    assert (await take("unanswered", "?dry_run=true")).outcome == (422, "INVALID_FIELD", "dry_run")


@pytest.mark.parametrize(("method", "code"), [("cash_on_delivery", ""), ("online", "ORDER_NOT_FOUND")])
async def test_an_order_that_needs_no_answer_is_on_offer_unless_it_awaits_payment(engine, method, code):
    engine.place("waived", payment_method=method)
    driver = commands.Standing(payee_id="d1", version=1, account_id="acc_1", active=True, available=True)
    take = commands.AssignDriver(
        caller=commands.Caller(), driver=driver, acting_for="drivers/d1", gate=Gate(enabled=False)
    )

    assert engine.reply_to("waived", take).code == code


async def test_a_vendor_lists_its_own_orders_that_can_be_answered(api, database):
    await api("GET", "restaurants/r1")
    await store_order(database, "paid", awaits_answer=True)
    await store_order(database, "cash", payment_method="cash_on_delivery")
    await store_order(database, "unpaid")
    await store_order(database, "rival", restaurant_id="r9", awaits_answer=True)

    first = (await api("GET", "vendor/pending-orders?limit=1", token=api.signed("vendor", "v1"))).data
    rest = (
        await api("GET", f"vendor/pending-orders?cursor={first['next_cursor']}", token=api.signed("vendor", "v1"))
    ).data

    assert [order["id"] for order in first["orders"] + rest["orders"]] == ["paid", "cash"]


@pytest.mark.parametrize(
    ("method", "path", "origin", "shared"),
    [
        ("OPTIONS", "/api/payment/create-order", "https://app.example.com", True),
        ("GET", "orders/o1", "https://app.example.com", True),
        ("GET", "orders/o1", "https://app.example.com.example.org", False),
        ("OPTIONS", "admin/me", "https://app.example.com", False),
    ],
)
async def test_only_listed_origins_reach_only_the_apps_routes(api, method, path, origin, shared):
    answer = await api(method, path, headers={"Origin": origin})

    assert answer.headers.get("Access-Control-Allow-Origin") == (origin if shared else None)


async def test_a_page_may_send_the_header_that_a_tip_needs(api):
    answer = await api("OPTIONS", "orders/o1/tips", headers={"Origin": "https://app.example.com"})

    assert "Idempotency-Key" in answer.headers["Access-Control-Allow-Headers"].split(", ")


async def test_erasing_a_customer_leaves_the_others(api, database, order_body):
    for customer_id in ("leaving", "staying"):
        contacts = {"customer_id": customer_id, "customer": {"phone": "9000090000"}}
        assert (await api("PUT", f"orders/of-{customer_id}", order_body | contacts)).status == 200
        await store_order(database, f"of-{customer_id}", customer_id=customer_id)

    assert (await api("POST", "admin/customers/leaving/erase", role="admin")).data == {"erased_records": 1}
    assert [row["owner"] for row in await database.fetch("SELECT owner FROM personal_data")] == ["of-staying"]


async def test_erasure_reaches_the_contacts_of_an_order_that_was_refused(api, engine, order_body):
    await api("GET", "restaurants/r1")
    engine.script = [commands.Reply(code="ORDER_CANCELED", message="Refused")]
    contacts = {"customer_id": "turned-away", "customer": {"phone": "9000090000"}}
    assert (await api("PUT", "orders/refused", order_body | contacts)).status == 409

    assert (await api("POST", "admin/customers/turned-away/erase", role="admin")).data == {"erased_records": 1}


async def test_a_restaurant_with_commission_and_tds_booked_is_erased_with_its_name(api, engine, database, payee_body):
    async def found():
        hits = (await api("POST", "operations/search", {"q": "kitchen"}, role="viewer")).data["payees"]
        return [hit["name"] for hit in hits]

    await api("PUT", "restaurants/r7", payee_body)
    key, put = engine.received[-1]
    engine.apply(key, commands.PutPayee, details=put.details, policy=put.policy)
    former = engine.reply_to(key, put).payee
    for account in ("commission", "tds_payable"):
        await database.execute("INSERT INTO balances VALUES ($1, $2, 0, 0, 500)", account, key)
    assert await found() == ["Example Kitchen"]

    assert (await api("POST", "admin/restaurants/r7/erase", role="admin")).status == 200
    await payee_names.catch_up(database, [(key, former)])  # a replica whose directory is behind

    assert (await found(), await database.fetchval("SELECT name FROM payees WHERE key = $1", key)) == ([], "erased")
    await database.execute("DELETE FROM payees WHERE key = $1", key)
    await payee_names.catch_up(database, [(key, msgspec.structs.replace(former, name="Rebuilt Kitchen"))])
    assert await found() == ["Rebuilt Kitchen"]


async def test_a_payee_is_erased_only_once_it_is_settled(api, engine, database, payee_body):
    async def erase():
        return await api("POST", "admin/drivers/d2/erase", role="admin")

    await api("PUT", "drivers/d2", payee_body)
    await store_order(database, "riding", driver_id="d2")
    assert "order riding is still open" in (await erase()).message
    await database.execute("UPDATE orders SET order_status = 'delivered' WHERE key = 'riding'")
    await database.execute("INSERT INTO balances VALUES ('payables', 'drivers/d2', 0, 0, 500)")
    assert (await erase()).outcome == (409, "PAYEE_NOT_SETTLED", None)
    await database.execute("INSERT INTO balances VALUES ('payables', 'drivers/d2', 1, 500, 0)")

    assert (await erase()).data == {"erased_records": 1}
    payee = engine.reply_to(*engine.received[-1]).payee
    assert (payee.name, payee.approved, payee.profile_ref) == ("erased", False, "")
