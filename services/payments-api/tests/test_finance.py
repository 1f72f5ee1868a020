"""The finance routes, with the engine's real rules and the real ledger behind them."""

import asyncio
import csv
import io
import secrets
from datetime import timedelta

import openpyxl
import pytest
import pytest_asyncio

from integration.bare_engine import BareEngine
from integration.waiting import eventually
from splitroute_api.finance import runner, runs
from splitroute_common.database import connect
from splitroute_common.keyring import Keyring
from splitroute_common.personal import Address, Bank, PersonalData, Profile
from splitroute_common.settings import DatabaseSettings, EncryptionSettings
from splitroute_ledger.app import service as ledger
from splitroute_schemas.finance import PayOut

pytestmark = pytest.mark.asyncio(loop_scope="module")

REFUND = {"amount_paise": 60_000, "borne_by": "Pro rata", "reason": "Cold"}


@pytest.fixture(scope="module")
def bare():
    return BareEngine()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def api(serve, environment, database, bare):
    async with serve(environment, bare.service, ledger) as client:
        yield client


@pytest.fixture
def payees(api, bare):
    async def payees(*balances, kind="restaurants", **options):
        prefix = secrets.token_hex(3)
        keys = [f"{kind}/{prefix}{n}" for n in range(len(balances))]
        for key, paise in zip(keys, balances, strict=True):
            bare.add_payee(key, paise, **options)
            await api("GET", key)  # the API's directory of payees can be behind the ledger
        await until(
            api,
            "balances?limit=1000",
            lambda page: set(keys) <= {b["payee"] for b in page["balances"] if b["frozen"] is False},
        )
        return keys

    return payees


async def until(api, path, holds):
    return (await eventually(lambda: api("GET", path), lambda answer: holds(answer.data), pause_s=lambda _: 0.05)).data


async def approve(api, approval):
    assert (await api("POST", f"admin/approvals/{approval.data['id']}/approve", role="admin")).data["status"] == "done"


async def requested(api, keys, **more):
    run = (await api("POST", "payout-runs", {"method": "bank_file", "payees": keys} | more, role="finance")).data
    await until(api, path := f"payout-runs/{run['id']}", lambda run: run["status"] == "previewed")
    return path, await api("POST", f"{path}/request", role="finance")


async def delivered(api, payees, order_id):
    """₹2,040, all of it from the wallet."""
    [restaurant], [driver] = await payees(0), await payees(0, kind="drivers")
    amounts = {"food": 200_000, "delivery": 4000, "wallet": 204_000}
    body = {"customer_id": "c1", "restaurant_id": restaurant.split("/")[1], "payment_method": "online"}
    await api("PUT", f"orders/{order_id}", body | {"amounts": amounts})
    await api("POST", f"orders/{order_id}/wallet-debit/confirm", {"amount_paise": 204_000})
    await api("POST", f"orders/{order_id}/assign-driver", {"driver_id": driver.split("/")[1]})
    for action in ("accept", "picked-up", "delivered"):
        assert (await api("POST", f"orders/{order_id}/{action}")).status == 200
    return driver.split("/")[1]


async def keyed(api, path, body, key, token="new-key"):
    return await api("POST", path, body, headers={"Authorization": f"Bearer {token}", "Idempotency-Key": key})


async def test_a_refund_needs_a_key_and_keeps_to_the_callers_limit(api, payees):
    await delivered(api, payees, "o1")
    path, support = "orders/o1/refunds", await api.token("support")

    assert (await api("POST", path, REFUND)).outcome == (422, "MISSING_FIELD", "Idempotency-Key")
    assert (await keyed(api, f"{path}?dry-run=true", REFUND, "k0")).outcome == (422, "UNKNOWN_FIELD", "dry-run")
    assert (await api("POST", f"{path}?dry_run=true", REFUND)).data["order"]["refundable_paise"] == 144_000
    for _ in range(2):
        assert (await keyed(api, path, REFUND, "k1", support)).data["refundable_paise"] == 144_000
    assert (await keyed(api, path, REFUND | {"reason": "Late"}, "k1")).outcome[1] == "IDEMPOTENCY_KEY_REUSED"
    assert (await keyed(api, path, REFUND, "k2", support)).outcome == (403, "OVER_ROLE_LIMIT", "amount_paise")
    order = (await keyed(api, path, REFUND, "k2", await api.token("finance"))).data
    assert [part["by"] for part in order["partial_refunds"]] == ["support", "finance"]
    assert (await keyed(api, path, REFUND | {"amount_paise": 84_001}, "k3")).outcome[1] == "REFUND_EXCEEDS_PAYMENT"


async def test_people_see_none_of_the_new_fields_and_set_no_charge(api, payees):
    driver_id = await delivered(api, payees, "o2")
    await keyed(api, "orders/o2/refunds", REFUND | {"reason": "private"}, "private-1")
    await keyed(api, "orders/o2/compensations", {"to": "driver", "amount_paise": 1, "reason": "private"}, "private-2")
    tip = {"amount_paise": 500, "wallet": "cash"}
    assert (await keyed(api, "orders/o2/tips", tip, "private-3")).data["paid"]
    await until(api, "orders/o2", lambda order: order["timeline"] and order["tips"])

    hidden = ("private", "borne_by", "rates", "charges", "deducted", "compensations", "disputes", "refundable", "tips")
    for person in (("customer", "c1"), ("vendor", "v1"), ("driver", driver_id)):
        seen = await api("GET", "orders/o2", token=api.signed(*person))
        assert (seen.status, [word for word in hidden if word in seen.text]) == (200, [])
        charged = await api("POST", "orders/o2/cancel", {"reason": "x", "charge_paise": 1}, token=api.signed(*person))
        assert charged.outcome == (403, "FORBIDDEN", "charge_paise")
    customer = api.signed("customer", "c1")
    assert (await keyed(api, "orders/o2/tips", tip, "t", customer)).outcome == (403, "FORBIDDEN", "wallet")
    assert (await keyed(api, "orders/o2/tips?dry_run=true", {"amount_paise": 500}, "t", customer)).data == {
        "dry_run": True
    }


async def test_a_quote_is_the_split_that_the_order_then_gets(api, payees, bare):
    [key] = await payees(0)
    for path, rule in {
        f"commission/{key}": {"percent": 20},
        f"gst_on_food/{key}": {"percent": "5%"},
        f"gst_on_fees/{key}": {"percent": 18},
        f"discount_funding/{key}": {"percent": 25},
        "discount_funding/discounts/first 50": {"percent": 100},
    }.items():
        assert (await api("PUT", f"rules/{path}", {"rules": [rule]}, role="finance")).status == 200
    body = {"customer_id": "c1", "restaurant_id": key.split("/")[1], "payment_method": "online"}
    body["amounts"] = {"food": 51_500, "discount": 7000, "delivery": 4000}
    body["discounts"] = [{"code": "FIRST50", "amount_paise": 5000}, {"code": "OTHER", "amount_paise": 2000}]
    keys_before = set(bare.states)

    quote = (await api("POST", "quotes", body)).data

    assert set(bare.states) == keys_before
    assert (quote["amounts"]["platform_discount"], quote["amounts"]["tax"], quote["total_paise"]) == (
        5500,
        2500,
        51_000,
    )
    assert [share["amount_paise"] for share in quote["shares"]] == [50_000 - 10_000 - 1800, 4000]
    order = (await api("PUT", "orders/o3", body)).data
    assert (order["amounts"], order["charges"]) == (quote["amounts"], quote["charges"])
    assert (await api("POST", "quotes", body | {"at": "2020-01-01"})).data["charges"] is None
    given = (await api("POST", "quotes", body | {"amounts": body["amounts"] | {"tax": 0, "platform_discount": 0}})).data
    assert (given["amounts"]["platform_discount"], given["amounts"]["tax"]) == (0, 0)
    short = await api("PUT", "orders/o4", body | {"discounts": body["discounts"][:1]})
    assert short.outcome == (422, "AMOUNTS_DO_NOT_ADD_UP", "discounts")


async def test_a_preview_says_who_is_left_out_and_only_its_lines_are_paid(api, payees, bare, database):
    paid, small, frozen = keys = await payees(5000, 900, 7000)
    await api("POST", f"{frozen}/freeze", {"reason": "Checking"}, role="finance")
    path, approval = await requested(api, keys, minimum_paise=1000)
    reasons = {
        line["payee"]: line["reason"] for line in (await api("GET", f"{path}/lines?status=left_out")).data["lines"]
    }
    assert reasons == {small: "only ₹9.00 can be paid now, which is below the minimum", frozen: "the payee is frozen"}
    assert (await api("GET", f"{path}/file", role="finance")).outcome[1] == "RUN_NOT_READY"
    assert (await api("GET", f"{path}/file?dry_run=true", role="finance")).outcome == (422, "INVALID_FIELD", "dry_run")

    tamper = "UPDATE balance_run_lines SET amount_paise = amount_paise + $2 WHERE payee = $1"
    await database.execute(tamper, paid, 1)
    assert (await api("POST", f"admin/approvals/{approval.data['id']}/approve", role="admin")).outcome[
        1
    ] == "RUN_CHANGED"
    await database.execute(tamper, paid, -1)
    bare.credit(paid, 300)
    await approve(api, await api("POST", f"{path}/request", role="finance"))

    await until(api, path, lambda run: run["status"] == "awaiting_bank")
    assert [bare.paid_out[key] for key in keys] == [5000, 0, 0]
    assert "is still open" in (await api("POST", f"admin/{paid}/erase", role="admin")).message


async def test_two_runs_on_two_replicas_pay_once_though_one_dies_unanswered(
    api, serve, environment, payees, bare, monkeypatch
):
    keys = await payees(*range(1000, 1012))
    both = [await requested(api, keys) for _ in range(2)]
    await asyncio.sleep(0.1)  # so that this replica's runner is asleep, and the other takes the first run
    monkeypatch.setattr(runner, "LINES_AT_ONCE", 5)
    monkeypatch.setattr(runs, "LEASE", timedelta(0))
    bare.unanswered, sent_before = PayOut, bare.received[PayOut]

    async with serve(environment) as doomed:
        await approve(doomed, both[0][1])
        await eventually(lambda: asyncio.sleep(0, bare.received[PayOut] - sent_before), lambda sent: sent >= 5)
    bare.unanswered = ()
    assert sum(bool(bare.paid_out[key]) for key in keys) == 5
    await approve(api, both[1][1])

    ended = [await until(api, path, lambda run: run["status"] in ("awaiting_bank", "finished")) for path, _ in both]
    assert bare.received[PayOut] - sent_before >= 5 + 2 * len(keys)
    assert sorted(bare.paid_out[key] for key in keys) == list(range(1000, 1012))
    assert sum(run["total_paise"] for run in ended) == sum(range(1000, 1012))


async def test_the_bank_file_keeps_text_and_drops_a_line_before_the_ledger_has_heard(api, environment, payees, bare):
    bank = Bank(account_number="000123456789012345", ifsc="HDFC0000001", beneficiary_name="=SUM(1,2)")
    blank = dict.fromkeys(("name", "email", "phone", "pan", "legal_business_name", "business_type", "contact_name"), "")
    keyring = Keyring(EncryptionSettings(encryption_keys=environment["SPLITROUTE_ENCRYPTION_KEYS"]))
    async with connect(DatabaseSettings(database_url=environment["SPLITROUTE_DATABASE_URL"])) as database:
        reference = await PersonalData(database, keyring).save("any", Profile(bank=bank, address=Address(), **blank))
    keys = await payees(1001, 1002, 1003, 1004, 1005, bank_profile_ref=reference, bank_last4="2345")
    path, approval = await requested(api, keys)
    await approve(api, approval)
    await until(api, path, lambda run: run["status"] == "awaiting_bank")

    async def in_file():
        return list(csv.reader((await api("GET", f"{path}/file", role="finance")).text.splitlines()))[1:]

    rows = await in_file()
    references = [row[0] for row in rows]
    assert (len(set(references)), rows[0][1:]) == (5, ["'=SUM(1,2)", bank.account_number, bank.ifsc, "10.01", keys[0]])
    headers = {"Authorization": f"Bearer {await api.token('finance')}"}
    async with api.http.get(f"/api/v1/{path}/file?format=xlsx", headers=headers) as response:
        cells = openpyxl.load_workbook(io.BytesIO(await response.read())).active[2]
    assert [(cell.value, cell.data_type) for cell in cells[1:3]] == [("=SUM(1,2)", "s"), (bank.account_number, "s")]
    assert (cells[4].value, cells[4].number_format) == (10.01, "0.00")
    at_once = await asyncio.gather(*(api.http.get(f"/api/v1/{path}/file", headers=headers) for _ in range(2)))
    assert {each.headers["Splitroute-Earlier-Downloads"] for each in at_once} == {"2", "3"}
    for each in at_once:
        each.release()

    bare.unheard = []
    said = [
        {"reference": references[0].lower(), "status": "Success", "utr": "n 1234567", "amount": "₹10.01"},
        {"reference": references[1], "status": "REJECTED", "reason": "A/c 000123456789012345 is closed"},
        {"reference": references[2], "status": "paid", "utr": "N7654321", "amount": "10.30"},
        {"reference": references[3], "status": "paid", "utr": "N1111111"},
        {"reference": references[3], "status": "failed"},
        {"reference": "R0000000000000001", "status": "failed"},
    ]
    counts = (await api("POST", f"{path}/confirmations", {"rows": said}, role="finance")).data["counts"]
    await api("POST", f"{keys[4]}/freeze", {"reason": "Checking"}, role="finance")
    assert counts == {"paid": 1, "failed": 1, "problem": 4}
    assert [row[0] for row in await in_file()] == references[2:4]

    bare.let_the_ledger_hear()
    returned = await api("POST", f"{path}/lines/{references[0]}/confirm", {"error": "Came back"}, role="finance")
    assert returned.data["outcome"] == "returned"
    lines = (
        await until(
            api, f"{path}/lines", lambda page: [line["status"] for line in page["lines"][:2]] == ["returned", "failed"]
        )
    )["lines"]
    assert lines[1]["reason"] == "A/c …2345 is closed"
    audited = (await api("GET", "admin/audit?action=payout-run.download", role="finance")).text
    assert audited.count('"payout-run.download"') == 5

    async def queued():
        return (await api("GET", f"operations/{keys[1]}", role="finance")).data["attention"]

    await eventually(queued)
    path, approval = await requested(api, keys[1:2])
    await approve(api, approval)
    await until(api, path, lambda run: run["status"] == "awaiting_bank")
    await api("POST", f"{path}/lines/{(await in_file())[0][0]}/confirm", {"utr": "N2222222"}, role="finance")
    await eventually(queued, lambda items: not items)


async def test_opening_balances_are_booked_whole_and_once(api, payees):
    owed, owing, zero = await payees(0, 0, 0, kind="drivers")
    rows = [{"id": owed, "amount": "Rs. 1,23,456.70"}, {"id": owing[8:], "kind": "Riders", "amount": "(50)"}]
    rows.append({"id": zero, "amount": "0"})
    bad = [{"id": zero, "amount": "1"}, {"id": "drivers/nobody", "amount": "1"}, {"id": owed, "amount": "1.234"}]

    checked = (await api("POST", "opening-balances?dry_run=true", {"rows": rows + bad}, role="finance")).data
    assert [problem["row"] for problem in checked["problems"]] == [3, 4, 5, 6]
    assert (await api("POST", "opening-balances", {"rows": rows + bad}, role="finance")).outcome[1] == "BAD_ROWS"
    approval, repeat = [await api("POST", "opening-balances", {"rows": rows}, role="finance") for _ in range(2)]
    assert approval.data["id"] == repeat.data["id"]
    await approve(api, approval)

    for key, paise in ((owed, 12_345_670), (owing, -5000)):
        await until(api, key, lambda payee, paise=paise: payee["balance_paise"] == paise)
    await until(api, f"opening-balances/{approval.data['subject']}", lambda run: set(run["by_status"]) == {"booked"})
    assert (await api("POST", "opening-balances", {"rows": rows}, role="finance")).outcome[1] == "NOTHING_TO_BOOK"
    assert [line["payee"] for line in (await api("GET", "balances?only=owing")).data["balances"]] == [owing]
