"""What every command has in common. None of these needs a stack."""

import io
import json
import shlex
import stat
import subprocess
import sys

import click
import pytest

from splitroute_cli import credentials
from splitroute_cli.main import main
from splitroute_cli.output import progress
from splitroute_cli.reporting import ReportingCommand
from splitroute_stack.ports import free_port


def reporting(group, path=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from reporting(command, (*path, name))
        elif isinstance(command, ReportingCommand):
            yield pytest.param((*path, name), command, id=" ".join((*path, name)))


@pytest.mark.parametrize(("path", "command"), list(reporting(main)))
def test_each_example_in_the_help_is_one_that_the_command_takes(cli, path, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = cli(*path, "--help").stdout.partition("Example:")[2].strip().splitlines()

    assert examples
    for example in examples:
        words = shlex.split(example.partition(" < ")[0])[1:]
        for name in (word for word in words if word.endswith((".csv", ".xlsx"))):
            (tmp_path / name).touch()
        assert tuple(words[: len(path)]) == path
        assert command.make_context(path[-1], [*words[len(path) :], "--json"]).params["as_json"]


@pytest.mark.parametrize(
    ("then", "needed"),
    [("main(['order', 'show', '--help'], standalone_mode=False)", ""), ("import splitroute_cli.api", "httpx")],
)
def test_the_help_and_the_client_load_no_heavy_library_that_they_do_not_need(then, needed):
    heavy = {"httpx", "aiohttp", "pydantic", "confluent_kafka", "openpyxl", "rich", "sqlalchemy"} - {needed}
    code = f"import sys; from splitroute_cli.main import main; {then}; print(*sys.modules)"

    assert heavy.isdisjoint(subprocess.check_output([sys.executable, "-c", code], text=True).split())


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({}, "NOT_SIGNED_IN"),
        ({"SPLITROUTE_TOKEN": "tökén"}, "NOT_SIGNED_IN"),
        ({"SPLITROUTE_TOKEN": "token", "SPLITROUTE_URL": "127.0.0.1:1:2"}, "BAD_URL"),
        ({"SPLITROUTE_TOKEN": "token"}, "API_AWAY"),
    ],
)
def test_an_api_that_cannot_be_used_is_explained(cli, settings, code):
    result = cli("lanes", "show", "--json", env={"SPLITROUTE_URL": f"http://127.0.0.1:{free_port()}"} | settings)

    assert (result.exit_code, json.loads(result.stdout)["error"]["code"]) == (1, code)
    assert result.stderr.startswith("Error: ")


@pytest.mark.parametrize(
    "arguments",
    [
        "configure-restaurant-model --timeout 7 --enable-from 01/02/2030",
        "configure-restaurant-model --timeout 0 --enable-from now",
        "configure-restaurant-model --timeout nan",
        "configure-restaurant-model --status --timeout 7",
        "queue retry all 7",
        "queue retry 7 --kind refund_failed",
        "route-sync --type customers",
        "lanes pause refunds",
        "erase customer 7",
        "order show ' '",
        "search \udcff",
        "doctor --gateway",
        "login",
    ],
    ids=ascii,
)
def test_a_mistake_in_usage_exits_with_2_and_sends_nothing(cli, scripted_api, arguments):
    assert (cli(*shlex.split(arguments)).exit_code, scripted_api.requests) == (2, [])


@pytest.mark.parametrize(("typed", "sent"), [("a/../b?c#d", "a%2F%2E%2E%2Fb%3Fc%23d"), ("..", "%2E%2E")])
def test_an_id_stays_one_part_of_the_path(cli, scripted_api, typed, sent):
    scripted_api.answer = lambda *_: (200, {"data": {"erased_records": 0}})

    cli("erase", "customer", typed, "--yes")

    assert scripted_api.requests == [("POST", f"/api/v1/admin/customers/{sent}/erase", None)]


def test_every_page_is_worked_through_a_503_and_added_up(cli, scripted_api):
    answers = [
        (200, {"data": {"found": 100, "prodded": 100, "failed": 0, "next_cursor": "b"}}),
        (503, {"errors": [{"code": "NOT_READY", "message": "Wait"}]}),
        (200, {"data": {"found": 3, "prodded": 2, "failed": 1, "next_cursor": None}}),
    ]
    scripted_api.answer = lambda *_: answers.pop(0)

    result = cli("sweep-transfer-releases")

    assert (result.exit_code, result.stdout) == (1, "Orders with a release due: 103 found, 102 prodded, 1 failed.\n")
    assert ["cursor=b" in path for _, path, _ in scripted_api.requests] == [False, True, True]


def test_the_apis_text_cannot_steer_a_terminal(cli, scripted_api):
    scripted_api.answer = lambda *_: (409, {"errors": [{"code": "NO", "message": "[red]\x1b]0;x\x07\u202e\nकि"}]})

    assert cli("lanes", "show", color=True).stderr == "Error: [red]\\x1b]0;x\\x07\\u202e\\nकि (NO)\n"


def test_a_saved_token_is_private_and_goes_only_to_its_own_api(cli, scripted_api, monkeypatch):
    monkeypatch.delenv("SPLITROUTE_TOKEN")
    scripted_api.answer = lambda *_: (200, {"data": {"username": "support", "role": "support"}})

    assert "secret" not in cli("login", input="secret\n").output

    assert stat.S_IMODE(credentials.saved_path().stat().st_mode) == 0o600
    assert credentials.find().token == "secret"
    assert "the saved token is for" in cli("lanes", "show", env={"SPLITROUTE_URL": f"{scripted_api.url}/other"}).stderr
    assert len(scripted_api.requests) == 1


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal_and_never_among_results(monkeypatch, capsys, terminal):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")

    with progress("[bold]Putting", 5) as advance:
        advance(5)

    assert ("[bold]Putting" in screen.getvalue(), capsys.readouterr().out) == (terminal, "")


def test_an_order_is_shown_from_a_snapshot_that_predates_tips_and_deductions(cli, scripted_api):
    share = {"type": "restaurant", "payee": "restaurants/r1", "amount_paise": 45_500, "payable_paise": 0}
    order = {"id": "7", "number": "7", "order_status": "delivered", "payment_status": "paid", "customer_id": "c1"}
    order |= {"payment_method": "online", "total_paise": 50_000, "platform_share_paise": 4500, "shares": [share]}
    order |= dict.fromkeys(("razorpay_order_id", "razorpay_payment_id", "canceled_by"))
    order |= {"transfers": [], "refunds": [], "wallet_credits": []}
    page = {"order": order, "payees": [], "attention": [], "timeline": [], "timeline_is_cut": False}
    scripted_api.answer = lambda *_: (200, {"data": page})

    shown = cli("order", "show", "7")

    assert (shown.exit_code, "₹455.00" in shown.stdout) == (0, True)


@pytest.mark.parametrize("command", ["payees list", "balances list"])
@pytest.mark.parametrize("typed", ["driver", "Driver", "DRIVERS", "delivery-men"])
def test_a_kind_of_payee_is_spelt_alike_for_every_command(cli, scripted_api, command, typed):
    scripted_api.answer = lambda *_: (200, {"data": {"payees": [], "balances": [], "next_cursor": None}})

    assert cli(*command.split(), "--type", typed).exit_code == 0
    assert scripted_api.requests[0][1].endswith("&kind=driver")
