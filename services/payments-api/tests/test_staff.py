"""Signing in, sessions, accounts, keys and the audit trail."""

import asyncio
import json
import secrets
import time
from ipaddress import ip_network

import asyncpg
import jwt
import pytest
import pytest_asyncio
from aiohttp import web
from aiohttp.test_utils import TestServer
from argon2 import PasswordHasher
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric import ec

from splitroute_api.staff import attempts, passwords
from splitroute_cli.commands.staff import staff
from splitroute_stack.ports import free_port

pytestmark = pytest.mark.asyncio(loop_scope="module")

PASSWORD = "correct horse battery"
ISSUER_KEY = ec.generate_private_key(ec.SECP256R1())


@pytest.fixture(autouse=True)
def cheap_hashing(monkeypatch):
    monkeypatch.setattr(passwords, "_HASHER", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))


@pytest.fixture(scope="module")
def environment(install):
    return install() | {
        "SPLITROUTE_OIDC_ISSUER": f"http://127.0.0.1:{free_port()}",
        "SPLITROUTE_OIDC_CLIENT_ID": "console",
    }


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def issuer(environment):
    url, app = environment["SPLITROUTE_OIDC_ISSUER"], web.Application()
    key = jwt.algorithms.ECAlgorithm.to_jwk(ISSUER_KEY.public_key(), as_dict=True) | {"kid": "k1"}

    async def document(request):
        return web.json_response(
            {"keys": [key]} if request.path == "/keys" else {"issuer": url, "jwks_uri": f"{url}/keys"}
        )

    app.router.add_get("/keys", document)
    app.router.add_get("/.well-known/openid-configuration", document)
    async with TestServer(app, host="127.0.0.1", port=int(url.rpartition(":")[2])):
        yield url


@pytest_asyncio.fixture(loop_scope="module")
async def user(api):
    name = f"u{secrets.token_hex(4)}"
    body = {"username": name, "email": f"{name}@Example.com", "role": "Support", "password": PASSWORD}
    assert (await api("POST", "admin/staff", body, role="admin")).status == 200
    return name


async def sign_in(api, login, password=PASSWORD, address="192.0.2.1"):
    return await api(
        "POST", "admin/sign-in", {"login": login, "password": password}, headers={"X-Forwarded-For": address}
    )


async def session(api, login):
    return (await sign_in(api, login)).data["token"]


async def works(api, token):
    return (await api("GET", "admin/me", token=token)).status == 200


async def test_the_command_line_makes_a_user_who_can_sign_in(api, environment):
    def run(*arguments, typed=""):
        return CliRunner().invoke(staff, arguments, input=typed, env=environment)

    add = ("add", "First", "--email", "first@example.com", "--role", "viewer")
    short, added, again = [await asyncio.to_thread(run, *add, typed=typed) for typed in ("", PASSWORD + "\n", PASSWORD)]
    token = (await asyncio.to_thread(run, "token", "first")).stdout.strip()

    assert [result.exit_code for result in (short, added, again)] == [1, 0, 1]
    assert await works(api, token)
    assert "orders:read" in (await sign_in(api, " FIRST@example.com ")).data["user"]["permissions"]


async def test_a_refusal_does_not_say_whether_the_user_exists(api, user):
    answers = [await sign_in(api, user, "wrong"), await sign_in(api, "nobody@example.com"), await sign_in(api, "\0")]
    await api("PATCH", f"admin/staff/{user}", {"disabled": True}, role="admin")

    assert {(answer.status, answer.text) for answer in [*answers, await sign_in(api, user)]} == {(401, answers[0].text)}


async def test_guesses_are_limited_by_account_even_all_at_once(api, user):
    guesses = await asyncio.gather(*(sign_in(api, user, "wrong", f"198.51.100.{n}") for n in range(14)))

    assert sorted(answer.status for answer in guesses) == [401] * 10 + [429] * 4
    assert (await sign_in(api, user)).status == 429


async def test_a_strangers_guesses_do_not_lock_a_user_out_where_they_have_lately_signed_in(
    api, user, database, monkeypatch
):
    async def statuses(password, *hosts):
        return [(await sign_in(api, user, password, f"203.0.113.{host}")).status for host in hosts]

    monkeypatch.setattr(attempts, "PER_ACCOUNT_MAX", 2)
    assert await statuses(PASSWORD, 10, 11) == [200, 200]
    assert await statuses("wrong", 20, 20, 20) == [401, 401, 429]
    assert await statuses(PASSWORD, 20, 21, 10) == [429, 429, 200]
    assert await statuses("wrong", 10, 11, 11) == [401, 401, 429]

    await database.execute("UPDATE sign_in_attempts SET ends_at = ends_at - interval '30 days'")
    assert await statuses("wrong", 20, 20, 10) == [401, 401, 429]


async def test_guesses_are_limited_by_address_until_the_window_ends(api, user, database, monkeypatch):
    monkeypatch.setattr(attempts, "PER_ADDRESS_MAX", 2)
    assert [(await sign_in(api, user, address="203.0.113.1")).status for _ in range(3)] == [200] * 3
    assert [(await sign_in(api, f"guess{n}", address="203.0.113.1")).status for n in range(3)] == [401, 401, 429]

    await database.execute("UPDATE sign_in_attempts SET ends_at = now()")
    assert (await sign_in(api, user, address="203.0.113.1")).status == 200


@pytest.mark.parametrize(
    ("peer", "forwarded", "network"),
    [
        ("192.0.2.9", ["198.51.100.1"], "192.0.2.9/32"),
        ("127.0.0.1", ["198.51.100.1, 192.0.2.9", "127.0.0.2"], "192.0.2.9/32"),
        ("::ffff:127.0.0.1", ["2001:db8::1:2"], "2001:db8::/64"),
        ("127.0.0.1", ["unknown"], "127.0.0.1/32"),
    ],
)
async def test_only_a_trusted_proxy_can_name_the_client(peer, forwarded, network):
    assert attempts.client_network(peer, forwarded, [ip_network("127.0.0.0/8")]) == network


@pytest.mark.parametrize("ageing", ["last_used_at = now() - interval '31 minutes'", "expires_at = now()"])
async def test_a_session_expires(api, user, database, ageing):
    token = await session(api, user)
    assert await works(api, token)

    await database.execute(f"UPDATE staff_tokens SET {ageing} WHERE username = $1", user)
    assert not await works(api, token)


async def test_a_new_role_or_a_disabling_acts_at_once(api, user):
    token = await session(api, user)
    await api("PATCH", f"admin/staff/{user}", {"role": "viewer"}, role="admin")
    assert (await api("POST", "admin/order/retry-refund/o1", token=token)).status == 403

    for disabled in (True, False):
        await api("PATCH", f"admin/staff/{user}", {"disabled": disabled}, role="admin")
        assert not await works(api, token)


async def test_a_new_password_ends_every_other_token(api, user):
    here, elsewhere = await session(api, user), await session(api, user)
    personal = (await api("POST", "admin/me/tokens", {"name": "laptop"}, token=here)).data["token"]
    assert (await api("POST", "admin/me/tokens", {"name": "more"}, token=personal)).outcome[1] == "SESSION_NEEDED"
    change = {"current_password": PASSWORD, "new_password": "another long phrase"}
    assert (await api("PUT", "admin/me/password", change | {"current_password": "x"}, token=here)).status == 422

    await api("PUT", "admin/me/password", change, token=here)

    assert [await works(api, token) for token in (here, elsewhere, personal)] == [True, False, False]
    assert [(await sign_in(api, user, password)).status for password in change.values()] == [401, 200]
    await api("POST", "admin/sign-out", token=here)
    assert not await works(api, here)


async def test_two_admins_cannot_remove_each_other(api, database):
    tokens = {"other": await api.token("admin"), "admin": await api.token("admin", "other")}

    await asyncio.gather(*(api("PATCH", f"admin/staff/{u}", {"role": "viewer"}, token=t) for u, t in tokens.items()))

    [(left,)] = await database.fetch("SELECT username FROM staff WHERE role = 'admin'")
    last = await api("PATCH", f"admin/staff/{left}", {"disabled": True}, token=await api.token("admin", left))
    await database.execute("UPDATE staff SET role = 'admin' WHERE username = 'admin'")
    assert last.outcome == (409, "LAST_ADMIN", None)


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({}, 200),
        ({"email_verified": False}, 401),
        ({"email": "stranger@example.com"}, 401),
        ({"email": "admin"}, 401),
        ({"nonce": "another"}, 401),
        ({"aud": "another-app"}, 401),
        ({"iss": "https://id.example.org"}, 401),
        ({"iat": 1}, 401),
        ({"exp": 1}, 401),
        ({"key": ec.generate_private_key(ec.SECP256R1())}, 401),
    ],
)
async def test_an_id_token_signs_in_once_and_only_if_all_of_it_holds(api, user, issuer, changes, status):
    nonce, now = secrets.token_hex(8), int(time.time())
    claims = {"iss": issuer, "aud": "console", "sub": "1", "iat": now, "exp": now + 60, "nonce": nonce}
    claims |= {"email": f"{user}@example.com", "email_verified": True} | changes
    key = claims.pop("key", ISSUER_KEY)
    body = {"id_token": jwt.encode(claims, jwt.Key.load(key, "ES256"), headers={"kid": "k1"}), "nonce": nonce}

    assert [(await api("POST", "admin/sign-in/oidc", body, headers={})).status for _ in range(2)] == [status, 401]


async def test_without_postgres_a_key_works_and_a_made_up_staff_token_is_refused(api, serve, environment):
    made = (await api("POST", "admin/api-keys", {"name": "reports", "scopes": ["settings:read"]}, role="admin")).data
    assert made["key"] not in (await api("GET", "admin/api-keys", role="admin")).text

    async with serve(environment | {"SPLITROUTE_DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/away"}) as other:
        assert (await other("GET", "settings/fee-slabs", token=made["key"])).status == 200
        real = await api.token("admin")
        made_up = ("srs_junk", "srs_\u00e9.", real.partition(".")[0], real.replace("srs_", "srs_x"), real + "0")
        # Only a token that was really issued waits for the database, and so holds a place.
        assert [(await other("GET", "admin/me", token=token)).status for token in (real, *made_up)] == [503] + [401] * 5
        unaudited = await other("PUT", "settings/answer-times", {"timeout_minutes": 9})
        assert (unaudited.status, (await other("GET", "settings/answer-times")).data["timeout_minutes"]) == (503, 5)


async def test_the_trail_says_who_did_what_and_how_it_ended(api, user, database):
    await api("PATCH", f"admin/staff/{user}", {"role": "finance"}, role="admin")
    await api(
        "POST", "admin/staff", {"username": "twin", "email": f"{user}@example.com", "role": "viewer"}, role="admin"
    )

    first = (await api("GET", f"admin/audit?subject=staff/{user}&actor=admin&limit=1", role="admin")).data
    rest = (await api("GET", f"admin/audit?subject=staff/{user}&cursor={first['next_cursor']}", role="admin")).data
    [change], [refused] = (
        first["entries"],
        (await api("GET", "admin/audit?subject=staff/twin", role="admin")).data["entries"],
    )

    assert (change["before"]["role"], change["after"]["role"], change["outcome"]) == ("support", "finance", "done")
    assert ([entry["action"] for entry in rest["entries"]], refused["outcome"]) == (["staff.add"], "USER_EXISTS")
    with pytest.raises(asyncpg.RestrictViolationError):
        await database.execute("DELETE FROM audit")


async def test_no_table_holds_an_email_a_password_or_a_token(api, user, database):
    token = await session(api, f"{user}@example.com")

    tables = ("staff", "staff_tokens", "sign_in_attempts", "sponsorships", "audit")
    dump = json.dumps([row[0] for table in tables for row in await database.fetch(f"SELECT t::text FROM {table} t")])

    assert user in dump
    assert [text for text in ("example.com", PASSWORD, token) if text in dump or text.encode().hex() in dump] == []
