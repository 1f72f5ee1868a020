"""From an HTTP request to a command on Kafka, and from the engine's reply to the answer."""

import asyncio
import gzip
import json

import msgspec
import pytest

from splitroute_api import engine as engine_module
from splitroute_schemas import commands
from splitroute_schemas.codec import encode
from splitroute_schemas.commands import Caller, Reply, Standing
from splitroute_schemas.events import PayeeAccount
from splitroute_schemas.policy import Gate

pytestmark = pytest.mark.asyncio(loop_scope="module")

NO_SUCH_PAYEE = Reply(code="PAYEE_NOT_FOUND", message="No such payee")
SIGNED = {
    "razorpay_order_id": "order_AAAAAAAAAAAAAA",
    "razorpay_payment_id": "pay_BBBBBBBBBBBBBB",
    "razorpay_signature": "f91ff52b7dbc0e185e4e60c8529a19e724344b49a292b8dceb0c69df08657ad3",
}


def payee(kind, payee_id, **changes):
    usual = {"version": 1, "name": "Example", "approved": True, "open": True, "status": "active", "updated_ms": 1500}
    return Reply(payee=PayeeAccount(kind=kind, id=payee_id, razorpay_account_id="acc_1", **usual | changes))


def standing(payee_id, available=True):
    return Standing(payee_id=payee_id, version=1, account_id="acc_1", active=True, available=available)


def checkout(total_paise=55_000, wallet=0):
    amounts = {"food": 45_500, "delivery": 4000, "tip": 1000, "handling_fee": 1500, "tax": 2505, "wallet": wallet}
    data = {"razorpay_order_id": "order_1", "amount_paise": total_paise - wallet, "total_paise": total_paise}
    return Reply(data=json.dumps(data | {"amounts": amounts}).encode())


def sent(engine):
    return [(key, type(command).__name__) for key, command in engine.received]


@pytest.mark.parametrize(
    ("path", "body", "command_type", "fields"),
    [
        ("accept", None, commands.Accept, {"status": "confirmed"}),
        ("accept", {"status": "Processing"}, commands.Accept, {"status": "processing"}),
        ("reject", {"reason": "Out of\nstock"}, commands.Reject, {"reason": "Out of stock"}),
        ("cancel", {"by": "ADMIN", "reason": "Asked"}, commands.Cancel, {"by": "admin", "reason": "Asked"}),
        ("picked-up", {"driver_id": 7}, commands.PickUp, {"driver_id": "7", "gate": Gate()}),
        ("delivered", {}, commands.Deliver, {"driver_id": "", "gate": Gate()}),
        ("wallet-debit/confirm", {"amount_paise": 500}, commands.ConfirmWalletDebit, {"amount_paise": 500}),
        ("wallet-credits/o1:cash/confirm", None, commands.ConfirmWalletCredit, {"credit_id": "o1:cash"}),
    ],
)
async def test_a_milestone_reaches_its_order(api, engine, path, body, command_type, fields):
    answer = await api("POST", f"orders/o%231/{path}", body)

    [(key, command)] = engine.received
    assert (key, msgspec.structs.replace(command, caller=Caller())) == ("o#1", command_type(caller=Caller(), **fields))
    assert answer.text == '{"success":true,"data":{"id": "o#1"}}'


async def test_concurrent_requests_get_their_own_replies(api, engine):
    answers = await asyncio.gather(*(api("POST", f"orders/o{n}/accept") for n in range(50)))

    assert [answer.data["id"] for answer in answers] == [f"o{n}" for n in range(50)]


@pytest.mark.parametrize(("code", "status"), [("ORDER_NOT_FOUND", 404), ("GATEWAY_UNAVAILABLE", 503), ("NEWER", 409)])
async def test_the_engines_refusal_is_passed_on(api, engine, code, status):
    engine.script = [Reply(code=code, message="Because", field="status")]

    answer = await api("POST", "orders/o1/accept")

    assert (answer.outcome, answer.message) == ((status, code, "status"), "Because")
    assert ("Retry-After" in answer.headers) == (status == 503)


async def test_silence_and_overload_are_503(api, engine, monkeypatch):
    monkeypatch.setattr(engine_module, "WAITING_COMMANDS_MAX", 1)
    engine.script = [None]

    unanswered = asyncio.create_task(api("POST", "orders/o1/accept"))
    while not engine.received:  # noqa: ASYNC110
        await asyncio.sleep(0.01)

    assert (await api("POST", "orders/o2/accept")).outcome == (503, "OVERLOADED", None)
    assert (await unanswered).outcome == (503, "NO_ANSWER", None)
    assert (await api("POST", "orders/o3/accept")).status == 200
    assert sent(engine) == [("o1", "Accept"), ("o3", "Accept")]


async def test_a_payee_is_saved_sealed_and_sent_by_reference(api, engine, database, payee_body):
    engine.script = [payee("driver", "d1", status="pending", bank_last4="7890")]

    answer = await api("PUT", "drivers/d1", payee_body)

    [(key, command)] = engine.received
    row = await database.fetchrow("SELECT * FROM personal_data WHERE reference = $1", command.details.profile_ref)
    assert key == row["owner"] == "drivers/d1"
    assert b"001234567890" not in row["sealed"] + encode(command)
    assert (answer.data["account"]["bank_last4"], answer.data["updated_at"]) == ("7890", "1970-01-01T00:00:01.500Z")
    assert (await api("GET", "drivers/d1")).data == answer.data | {"balance_paise": 0}
    assert (await api("GET", "drivers/d1/may-go-online")).outcome == (403, "bank_details_required", None)

    engine.script = [payee("driver", "d1", version=2)]
    await api("POST", "drivers/d1/retry-onboarding")

    assert (await api("GET", "drivers/d1/may-go-online")).data == {"id": "d1", "may_go_online": True}
    assert sent(engine) == [("drivers/d1", "PutPayee"), ("drivers/d1", "RetryOnboarding")]


async def test_an_unknown_payee_is_refused_only_after_asking(api, engine, order_body):
    engine.script = [NO_SUCH_PAYEE] * 3 + [payee("driver", "9", open=False)]

    assert (await api("GET", "restaurants/r1")).outcome == (404, "PAYEE_NOT_FOUND", None)
    assert (await api("PUT", "orders/o1", order_body)).outcome == (422, "PAYEE_NOT_FOUND", "restaurant_id")
    refused, assigned = [await api("POST", "orders/o1/assign-driver", {"driver_id": 9}) for _ in range(2)]

    assert (refused.outcome, assigned.status) == ((422, "PAYEE_NOT_FOUND", "driver_id"), 200)
    assert [name for _, name in sent(engine)] == ["Describe"] * 4 + ["AssignDriver"]
    assert engine.received[-1][1].driver == standing("9", available=False)


async def test_checkout_of_an_order_placed_here_takes_one_command(api, engine, database, order_body):
    engine.script = [payee("restaurant", "r2"), Reply(data=b"{}"), checkout(55_010, wallet=10_000)]

    await api("PUT", "orders/2", order_body | {"restaurant_id": "r2", "customer": {"phone": "9000090000"}})
    answer = await api("POST", "/api/payment/create-order", {"order_id": 2, "amount": 1})

    _, (_, placed), (_, started) = engine.received
    assert placed.terms.contacts_ref == await database.fetchval("SELECT reference FROM personal_data WHERE owner = '2'")
    assert started.restaurant == standing("r2")
    assert json.loads(answer.text, parse_float=str)["data"] == {
        "razorpay_order_id": "order_1",
        "key_id": "rzp_test_example",
        "amount_paise": 45_010,
        "amount_rupees": "450.10",
        "currency": "INR",
        "display": {
            "order_amount": "550.10",
            "wallet_deducted": "100.00",
            "payable_online": "450.10",
            "delivery_charge": "40.00",
            "handling_fee": "15.00",
            "tax": "25.05",
            "additional_charge": "0.00",
            "tips": "10.00",
        },
    }


async def test_checkout_learns_the_restaurant_from_the_engine(api, engine):
    engine.script = [Reply(code="RESTAURANT_NEEDED", message="r3"), payee("restaurant", "r3"), checkout()]

    answer = await api("POST", "payment/create-order", {"order_id": "o3"})

    assert answer.data["amount_paise"] == 55_000
    assert sent(engine) == [("o3", "StartCheckout"), ("restaurants/r3", "Describe"), ("o3", "StartCheckout")]
    assert engine.received[-1][1].restaurant == standing("r3")


async def test_a_signature_finds_its_order_and_shows_only_statuses(api, engine, database):
    statuses = {"order_status": "pending", "payment_status": "processing"}
    engine.script = [Reply(data=json.dumps({"id": "o4", "split": {}} | statuses).encode())] * 2
    verify = "payment/verify-signature"

    assert (await api("POST", verify, SIGNED)).outcome == (404, "ORDER_NOT_FOUND", "razorpay_order_id")
    assert (await api("POST", verify, SIGNED | {"order_id": "o4"})).status == 200
    await database.execute("INSERT INTO gateway_ids VALUES ($1, 'o4')", SIGNED["razorpay_order_id"])

    assert (await api("POST", verify, SIGNED | {"amount": 1})).data == {"order_id": "o4"} | statuses
    assert sent(engine) == [("o4", "ConfirmSignature")] * 2


async def test_a_bad_request_is_refused_in_json_and_sends_nothing(api, engine):
    async def chunks():
        for _ in range(70):
            yield b" " * 1024

    accept, key = "orders/o1/accept", {"Authorization": "Bearer new-key"}
    zipped = key | {"Content-Encoding": "gzip"}
    forged = SIGNED | {"razorpay_signature": "é" * 64}
    for method, path, options, expected in [
        ("POST", accept, {"headers": {}}, (401, "UNAUTHORIZED", None)),
        ("POST", accept, {"headers": {"Authorization": "Bearer né"}}, (401, "UNAUTHORIZED", None)),
        ("POST", accept, {"headers": {"Authorization": "Basic new-key"}}, (401, "UNAUTHORIZED", None)),
        ("POST", accept, {"data": b"{"}, (400, "INVALID_JSON", None)),
        ("POST", accept, {"data": b" " * 70_000}, (413, "BODY_TOO_LARGE", None)),
        ("POST", accept, {"data": chunks()}, (413, "BODY_TOO_LARGE", None)),
        ("POST", accept, {"data": gzip.compress(b" " * 5_000_000), "headers": zipped}, (413, "BODY_TOO_LARGE", None)),
        ("POST", accept, {"body": {"status": "ready"}}, (422, "INVALID_FIELD", "status")),
        ("POST", "orders/drivers%2Fd1/accept", {}, (422, "INVALID_FIELD", "id")),
        ("POST", "orders/o1/reject", {}, (422, "MISSING_FIELD", "reason")),
        ("POST", "payment/verify-signature", {"body": forged}, (400, "INVALID_SIGNATURE", "razorpay_signature")),
        ("GET", "books/accounts/a%00", {}, (422, "INVALID_FIELD", "account")),
        ("GET", "alerts?limit=0", {}, (422, "INVALID_FIELD", "limit")),
        ("GET", "alerts?cursor=é", {}, (422, "INVALID_FIELD", "cursor")),
        ("GET", accept, {}, (405, "METHOD_NOT_ALLOWED", None)),
        ("GET", "/api/v2/%0A", {}, (404, "ROUTE_NOT_FOUND", None)),
        ("POST", accept, {"data": b"not gzip", "headers": zipped}, (400, "INVALID_JSON", None)),
    ]:
        assert (await api(method, path, **options)).outcome == expected

    assert (await api("POST", accept, headers={"Authorization": "bearer old-key"})).status == 200
    assert sent(engine) == [("o1", "Accept")]


async def test_metrics_hold_templates_and_no_ids(api, engine):
    await api("POST", "orders/some-order/accept")

    metrics = (await api("GET", "/metrics")).text

    assert 'splitroute_api_requests_total{method="POST",route="/api/v1/orders/{id}/accept",status="200"}' in metrics
    assert "some-order" not in metrics
