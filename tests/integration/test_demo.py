import signal
import subprocess
import sys

import pytest

from integration.cluster import environment_without_settings
from integration.command import SPLITROUTE, splitroute
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

DEMO_WITH_A_PAISA_MISSING = """
from splitroute_cli.demo import run
from splitroute_cli.main import main

def compare_short(books, orders, accounts, records, compare=run.compare):
    return compare(books, orders, accounts, records | {"balance": records["balance"] - 1})

run.compare = compare_short
main()
"""


@pytest.fixture
def temporary(tmp_path):
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp"


@pytest.fixture
def arguments():
    return ["demo", "--orders", "12", "--port", str(free_port())]


def test_the_demo_agrees_with_the_gateway_and_leaves_nothing_behind(arguments, temporary):
    demo = splitroute(*arguments, env={"TMPDIR": str(temporary)})

    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert "10 delivered and paid out, 2 rejected and refunded" in demo.stdout
    assert "collect_no_cash" in demo.stdout
    assert "refund_sent" in demo.stdout
    assert "The books agree with the gateway to the paisa." in demo.stdout
    assert list(temporary.iterdir()) == []


def test_the_demo_fails_and_keeps_its_logs_when_a_paisa_is_missing(arguments, temporary):
    argv = [sys.executable, "-c", DEMO_WITH_A_PAISA_MISSING, *arguments]
    env = environment_without_settings() | {"TMPDIR": str(temporary)}

    demo = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=240)

    assert demo.returncode == 1
    assert demo.stdout.count("DIFFERS") == 1
    [logs] = temporary.glob("*/logs")
    assert str(logs) in demo.stdout


def test_a_demo_that_is_stopped_does_not_claim_success_and_leaves_nothing_behind(arguments, temporary, tmp_path):
    env = environment_without_settings() | {"TMPDIR": str(temporary)}
    demo = Process("demo", [*SPLITROUTE, *arguments], log=tmp_path / "demo.log", env=env)
    demo.start()
    try:
        while not any(temporary.glob("*/kafka")):
            assert demo.wait(0.05) is None, demo.log_tail()
        demo.signal(signal.SIGTERM)

        assert demo.wait(120) == 130
    finally:
        demo.stop()
    assert list(temporary.iterdir()) == []
