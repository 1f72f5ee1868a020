"""`doctor --gateway` against the simulator: its core on a virtual clock, and once as a server."""

import asyncio
import base64
import html
import json
import re
import typing
from contextlib import asynccontextmanager

import aiohttp
import msgspec
import pytest
from aiohttp.test_utils import TestServer

from integration.cluster import environment_without_settings
from integration.command import SPLITROUTE
from splitroute_cli.trial.run import run_trial
from splitroute_cli.trial.sandbox import Clock, Sandbox
from splitroute_cli.trial.steps import Trial
from splitroute_common.razorpay import client
from splitroute_simulator import Attempt, Config, Fault, Razorpay, Request, Switches
from splitroute_simulator.runtime import Runtime
from splitroute_simulator.server import create_app

CONFIG = Config(key_id="rzp_test_example", key_secret="example_key_secret", webhook_secret="hook")
AUTHORIZATION = {"Authorization": "Basic " + base64.b64encode(b"rzp_test_example:example_key_secret").decode()}
NEEDS_A_PAYMENT_TRANSFER = {"fees_may_exceed_payment": "not_checked", "reversal_frees_transfer_cap": "not_checked"}
FLIPS = {
    ("mixed_transfers", False): {"mixed_transfers": "failed"} | NEEDS_A_PAYMENT_TRANSFER,
    ("fees_may_exceed_payment", False): {"fees_may_exceed_payment": "failed"},
    ("reversal_frees_transfer_cap", False): {"reversal_frees_transfer_cap": "failed"},
    ("list_lag_s", 400): {"list_lag": "failed", "payment_lists_order_transfers": "not_checked"},
    ("payment_lists_order_transfers", False): {"payment_lists_order_transfers": "differs"},
    ("unique_order_receipts", True): {"repeated_receipt": "differs"},
    ("payment_notes", "payer_only"): {"payment_notes": "differs"},
    ("reverse_all", "nothing"): {"reverse_all": "differs"},
    ("reverse_all", "payment_transfers_only"): {"reverse_all": "differs"},
    ("instant_refunds", False): {"instant_refunds": "differs"},
    ("refund_delay_s", 1000): {"instant_refunds": "not_checked"},
}


def other_values():
    """Every switch, at every value but its default. A number is raised a little."""
    for field in msgspec.structs.fields(Switches):
        if field.type is bool:
            yield field.name, not field.default
        elif typing.get_origin(field.type) is typing.Literal:
            yield from ((field.name, value) for value in typing.get_args(field.type) if value != field.default)
        else:
            yield field.name, (field.default or 0) + 1


class World:
    def __init__(self):
        self.razorpay, self.now = Razorpay(CONFIG, seed=1), 1_700_000_000.0
        self.accounts = [self._onboard(name) for name in ("restaurant", "driver")]
        self.now += 10

    def _call(self, method, path, body):
        response = self.razorpay.handle(Request(method, path, AUTHORIZATION, json.dumps(body).encode()), self.now)
        assert response.status == 200, response.body
        return json.loads(response.body)["id"]

    def _onboard(self, name):
        address = {"street1": "1 Example Road", "street2": "Example Layout", "city": "Bengaluru"}
        address |= {"state": "KARNATAKA", "postal_code": "560001", "country": "IN"}
        account = {"type": "route", "email": f"{name}@example.com", "phone": "9000000001"}
        account |= {"legal_business_name": f"Example {name}", "business_type": "individual"}
        account |= {"profile": {"category": "food", "subcategory": "restaurant", "addresses": {"registered": address}}}
        account_id = self._call("POST", "/v2/accounts", account)
        self._call("POST", f"/v2/accounts/{account_id}/products", {"product_name": "route", "tnc_accepted": True})
        self.razorpay.set_activation(account_id, "activated", self.now)
        return account_id

    async def run(self, attempt=None, *, pays=True, by_order=True, on_call=lambda method, path: None):
        async def exchange(method, path, headers, body):
            on_call(method, path)
            response = self.razorpay.handle(Request(method, path, headers, body or b""), self.now)
            self.now += response.delay_s
            return client.Answer(response.status, response.body)

        async def sleep(seconds):
            self.now += seconds

        @asynccontextmanager
        async def invite(order_id):
            if pays:
                self.razorpay.pay(order_id, self.now, Attempt(outcome="failed"))
                self.razorpay.pay(order_id, self.now, attempt)
            yield

        sandbox = Sandbox(client.Razorpay(exchange, CONFIG.key_id, CONFIG.key_secret), Clock(lambda: self.now, sleep))
        return await run_trial(Trial(sandbox, *self.accounts, 300, by_order), invite, 900)

    def assert_undone(self, now=None):
        records = self.razorpay.records(now or self.now)
        assert [account["balance"] for account in records["accounts"]] == [0, 0]
        assert [payment["amount_refunded"] for payment in records["payments"] if payment["captured"]] == [10_000]


def verdicts(data):
    return {each["name"]: each["verdict"] for each in data["assumptions"]}


@pytest.fixture(scope="module")
def usual():
    return verdicts(asyncio.run(World().run()).data)


def test_by_default_all_that_one_order_can_show_holds(usual):
    assert list(usual.values()) == ["held"] * 14 + ["not_checked"] * 8


@pytest.mark.parametrize(("switch", "value"), list(dict.fromkeys([*FLIPS, *other_values()])))
async def test_a_switch_flips_only_its_own_verdict_and_all_is_undone(usual, switch, value):
    world, flipped = World(), FLIPS.get((switch, value), {})
    world.razorpay.set_switches({switch: value})

    report = await world.run()

    assert verdicts(report.data) == usual | flipped
    assert (report.data["stopped"], report.data["left_to_undo"]) == (None, [])
    assert report.ok == ("failed" not in flipped.values())
    world.assert_undone()


@pytest.mark.parametrize(("by_order", "verdict"), [(True, "failed"), (False, "differs")])
async def test_a_refused_payment_transfer_names_the_setting_that_avoids_it(by_order, verdict):
    world = World()
    world.razorpay.set_switches({"mixed_transfers": False})

    report = await world.run(by_order=by_order)

    assert (verdicts(report.data)["mixed_transfers"], report.ok) == (verdict, not by_order)
    assert "SPLITROUTE_RESTAURANT_TRANSFER_SOURCE=payment" in list(report.lines)[1]


@pytest.mark.parametrize(
    ("route", "kind", "changed", "stops"),
    [
        ("POST /v1/orders", "drop_hold", {"order_transfers_held": "failed"}, False),
        ("POST /v1/payments/{id}/refund", "fail_later", {"partial_refund": "failed"}, False),
        ("POST /v1/payments/{id}/transfers", "locked", {"mixed_transfers": "held"}, False),
        ("POST /v1/payments/{id}/transfers", "lose_reply", {"mixed_transfers": "not_checked"}, True),
        ("POST /v1/payments/{id}/refund", "lose_reply", {"partial_refund": "not_checked"}, True),
    ],
)
async def test_a_fault_gives_no_false_verdict_and_leaves_nothing_behind(route, kind, changed, stops):
    world = World()
    world.razorpay.add_fault(Fault(route=route, kind=kind))

    report = await world.run()

    assert verdicts(report.data).items() >= changed.items()
    assert bool(report.data["stopped"]) == stops
    world.assert_undone()


async def test_an_authorized_payment_is_captured(usual):
    assert verdicts((await World().run(Attempt(outcome="authorized"))).data) == usual


async def test_an_account_that_cannot_receive_is_named_and_not_taken_for_a_failed_assumption():
    world = World()
    world.razorpay.set_activation(world.accounts[1], "needs_clarification", world.now)

    report = await world.run()

    assert world.accounts[1] in report.data["stopped"]
    assert (verdicts(report.data)["mixed_transfers"], report.ok) == ("not_checked", False)
    assert "again in the next days" in report.data["left_to_undo"][0]
    world.assert_undone()


async def test_what_cannot_be_undone_is_listed():
    world = World()
    world.razorpay.add_fault(Fault(route="POST /v1/transfers/{id}/reversals", kind="refuse", rate=1, description="No"))

    report = await world.run()

    assert [item.split()[1] for item in report.data["left_to_undo"]] == [
        transfer["id"] for transfer in world.razorpay.records(world.now)["transfers"]
    ]
    assert not report.ok


async def test_an_interrupted_trial_is_undone():
    def interrupt(method, _):
        if method == "PATCH":
            raise asyncio.CancelledError

    world = World()
    assert (await world.run(on_call=interrupt)).data["stopped"] == "it was interrupted"
    world.assert_undone()


async def test_a_transfer_whose_answer_was_lost_to_an_interruption_is_undone(monkeypatch):
    world = World()
    world.razorpay.set_switches({"list_lag_s": 100})
    handle = world.razorpay.handle

    def interrupt_after_the_write(request, now):
        response = handle(request, now)
        if request.method == "POST" and request.target.endswith("/transfers"):
            raise asyncio.CancelledError
        return response

    monkeypatch.setattr(world.razorpay, "handle", interrupt_after_the_write)

    assert (await world.run()).data["stopped"] == "it was interrupted"
    world.now += 1
    world.assert_undone()


async def test_an_order_that_nobody_pays_ends_the_trial():
    report = await World().run(pays=False)

    assert "not paid in time" in report.data["stopped"]
    assert set(verdicts(report.data).values()) == {"not_checked", "held"}


@pytest.mark.parametrize("key_id", ["rzp_live_example", "example"])
def test_any_key_but_a_test_key_is_refused_before_a_call(cli, scripted_api, key_id):
    env = {"RAZORPAY_BASE_URL": scripted_api.url, "RAZORPAY_KEY_ID": key_id, "RAZORPAY_KEY_SECRET": "secret"}

    result = cli("doctor", "--gateway", "--restaurant-account=acc_1", "--driver-account=acc_2", "--json", env=env)

    assert (result.exit_code, json.loads(result.stdout)["error"]["code"]) == (1, "LIVE_KEY")
    assert scripted_api.requests == []


async def test_the_command_serves_checkout_and_reports_once_the_order_is_paid(usual):
    world = World()
    world.razorpay.set_switches(
        {"list_lag_s": 0, "transfer_delay_s": 0, "refund_delay_s": 0, "webhooks_enabled": False}
    )
    world.razorpay.take_webhooks(world.now)  # the accounts', which have nowhere to go
    runtime = Runtime(world.razorpay, "")
    async with TestServer(create_app(runtime)) as simulator, aiohttp.ClientSession() as http:
        env = {"RAZORPAY_KEY_ID": CONFIG.key_id, "RAZORPAY_KEY_SECRET": CONFIG.key_secret}
        env |= {"RAZORPAY_BASE_URL": str(simulator.make_url(""))} | environment_without_settings()
        accounts = f"--restaurant-account={world.accounts[0]}", f"--driver-account={world.accounts[1]}"
        process = await asyncio.create_subprocess_exec(
            *SPLITROUTE, "doctor", "--gateway", *accounts, "--wait=1", "--json", env=env, stdout=-1, stderr=-1
        )
        invitation = (await process.stderr.readline()).decode()
        page = await (await http.get(re.search(r"http://127\.0\.0\.1:\d+/", invitation)[0])).text()
        options = json.loads(html.unescape(re.search('data-options="([^"]*)"', page)[1]))
        await http.post(simulator.make_url(f"/simulator/orders/{options['order_id']}/pay"))
        printed, _ = await process.communicate()

    assert (options["key"], options["amount"]) == (CONFIG.key_id, 10_000)
    assert CONFIG.key_secret not in page + invitation + printed.decode()
    assert (process.returncode, verdicts(json.loads(printed))) == (0, usual)
    world.assert_undone(runtime.now())
