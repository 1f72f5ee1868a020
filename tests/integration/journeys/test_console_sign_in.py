import asyncpg
import pytest
from yarl import URL

from integration.identity_provider import IdentityProvider

PASSWORD = " a password with spaces "


@pytest.fixture
async def provider(cluster, visitor):
    await visitor("viewer", "federated")
    callback = cluster.replicas["console"][0].url + "/console/sign-in/callback"
    async with IdentityProvider(cluster.env, callback).running() as provider:
        provider.email = "federated@example.com"
        yield provider


async def test_someone_is_added_signs_in_changes_their_password_and_is_disabled(visitor):
    admin, who = await visitor("admin"), await visitor()
    new = {"username": "newcomer", "email": "newcomer@example.com", "role": "support", "password": PASSWORD}
    assert "Added newcomer" in (await admin.submit(await admin.open("staff"), "/staff", new)).text

    wrong = await who.sign_in("newcomer", "not the password")
    assert (wrong.status, "not the password" in wrong.html, 'value="newcomer"' in wrong.html) == (401, False, True)
    arrived = await who.sign_in(" Newcomer@example.com", PASSWORD, "payees?kind=driver")
    assert (arrived.status, arrived.url.path_qs) == (200, "/console/payees?kind=driver")

    change = {"current_password": PASSWORD, "new_password": "another password", "repeated": "another passwodr"}
    refused = await who.submit(await who.open("account"), "/password", change)
    assert "The two new passwords differ" in refused.text
    assert "is changed" in (await who.submit(refused, "/password", change, repeated="another password")).text

    await admin.submit(await admin.open("staff/newcomer"), "/newcomer", role="support", access="disabled")
    assert "Your session has ended" in (await who.open("orders")).text
    assert "splitroute_session" not in who.cookies


async def test_failed_sign_ins_count_against_the_browsers_address(cluster, visitor):
    who, database = await visitor(), await asyncpg.connect(cluster.env["SPLITROUTE_DATABASE_URL"])
    [(action, form)] = (await who.open("sign-in")).forms.items()
    buckets = []
    for address in ("192.0.2.1", "192.0.2.1", "192.0.2.2"):
        typed = form | {"login": "stranger", "password": "a guess"}
        assert (await who.request("POST", action, typed, **{"X-Forwarded-For": address})).status == 401
        buckets.append(await database.fetchval("SELECT count(*) FROM sign_in_attempts"))
    await database.close()

    assert [count - buckets[0] for count in buckets] == [0, 0, 1]


async def test_single_sign_on_ends_where_it_began_and_works_once(visitor, provider):
    who = await visitor()
    assert "Use single sign-on" in (await who.open("sign-in")).text
    back = provider.authorize((await who.request("GET", "sign-in/oidc?next=/console/orders")).location)

    signed_in = await who.request("GET", back)

    [cookie] = [each for each in signed_in.headers.getall("Set-Cookie") if each.startswith("splitroute_session")]
    assert cookie.split("; ")[1:] == ["HttpOnly", "Path=/", "SameSite=Lax"]
    assert signed_in.location == "/console/orders"
    assert "federated" in (await who.open("orders")).text
    assert (await who.request("GET", back)).status == 400


@pytest.mark.parametrize(("fault", "status"), [("state", 400), ("code", 502), ("nonce", 401), ("email", 401)])
async def test_single_sign_on_refuses_what_belongs_to_another_attempt(visitor, provider, fault, status):
    who, other = await visitor(), await visitor()
    own, others = [
        URL(provider.authorize((await each.request("GET", "sign-in/oidc")).location)) for each in (who, other)
    ]
    if fault in own.query:
        own = own.update_query({fault: others.query[fault]})
    else:
        provider.other_claims = {fault: "another@example.com"}

    page = await who.request("GET", str(own))

    assert (page.status, "splitroute_session" in who.cookies) == (status, False)
