import base64
import signal
import subprocess
import sys

import pytest
import uvloop

from integration.cluster import environment_without_settings
from integration.command import SPLITROUTE
from integration.demo import staying_demo
from integration.installed import install_wheel
from integration.leaks import leaks, written_by
from integration.private_values import REASON, private_values_of, use_the_console
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

DEMO_WITH_A_PAISA_MISSING = """
from splitroute_cli.demo import show
from splitroute_cli.main import main

def compare_short(books, orders, accounts, records, compare=show.compare):
    return compare(books, orders, accounts, records | {"balance": records["balance"] - 1})

show.compare = compare_short
main()
"""


@pytest.fixture
def temporary(tmp_path):
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp"


@pytest.fixture
def arguments():
    return ["demo", "--orders", "12", "--port", str(free_port())]


def test_the_wheels_demo_agrees_with_the_gateway_leaks_nothing_and_leaves_nothing_behind(temporary, tmp_path):
    with staying_demo(temporary, tmp_path / "demo.log", installed=install_wheel(tmp_path)) as demo:
        private = private_values_of(demo) | uvloop.run(use_the_console(demo.url))
        written = written_by(demo)

    said = demo.log.read_text()
    assert "10 delivered and paid out, 2 rejected and refunded" in said
    for told in (
        "commission ₹68.25",
        "₹50.00 was kept",
        "approved by finance2",
        "nothing disagrees",
        "₹200.00 was lost",
        "Of ₹550.00: restaurant ₹374.00, delivery ₹50.00",
        "restaurants/r6 is owed ₹420.00",
        "charged ₹150.00 for packaging",
        "Until restaurants/r6 was unfrozen",
        "₹270.00 to restaurants/r6, confirmed",
        "paid in ₹300.00, and still owes ₹200.00",
        "finance closed the books through",
        "gst_on_commission ₹273.00 ₹49.16",
        "demo-cash ₹85.20 ₹0.00 ₹85.20",
        "postings as CSV",
    ):
        assert told in " ".join(said.split())
    assert "collect_no_cash" in said
    assert "refund_sent" in said
    assert "The books agree with the gateway to the paisa." in said
    assert f"{demo.url}/console/" in said
    assert list(temporary.iterdir()) == []

    assert leaks(written, private) == set()
    # Each kind of place was really read: what is not private, and was typed beside the rest, is found there.
    found = {place for place, _ in leaks(written, {"reason": REASON, "order": "demo-12"})}
    assert {"database", "topic splitroute.payment-events", "log logs/split-engine.log"} <= found
    assert {"log logs/api-and-ingress.log", "log postgres/postgres.log"} <= written.keys()


@pytest.mark.parametrize("encode", [bytes, bytes.lower, base64.b16encode, base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("before", [b"", b"{", b"{ "])
def test_the_scan_finds_a_value_however_it_is_encoded(encode, before):
    written = {"planted": encode(before + b'"pan": "AAAPA0000A"}'), "clean": encode(b'"pan": "BBBPB1111B"')}

    assert leaks(written, {"PAN": "AAAPA0000A"}) == {("planted", "PAN")}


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
