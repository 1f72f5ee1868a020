"""What the command says when it cannot start. None of these needs a server."""

import base64
import socket

import pytest

from integration.command import splitroute
from splitroute_cli.dev_settings import local_settings
from splitroute_common.settings import CannotStart
from splitroute_stack.ports import free_port
from splitroute_stack.servers import Servers


@pytest.fixture
def settings(tmp_path):
    """Complete, and naming a port of our own on which nothing answers."""
    port = free_port()
    return {
        "SPLITROUTE_PORT": str(free_port()),
        "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": f"127.0.0.1:{port}",
        "SPLITROUTE_DATABASE_URL": f"postgresql://nobody@127.0.0.1:{port}/none",
        "SPLITROUTE_STATE_DIR": str(tmp_path),
        "SPLITROUTE_ENCRYPTION_KEYS": base64.b64encode(bytes(32)).decode(),
        "SPLITROUTE_API_KEY": "key",
        "RAZORPAY_BASE_URL": f"http://127.0.0.1:{port}",
        "RAZORPAY_KEY_ID": "id",
        "RAZORPAY_KEY_SECRET": "secret",
        "RAZORPAY_WEBHOOK_SECRET": "hook",
    }


def assert_refused(result, message):
    assert result.returncode != 0
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("command", "missing"),
    [
        ("serve webhook-ingress", "RAZORPAY_WEBHOOK_SECRET"),
        ("serve payments-api", "SPLITROUTE_ENCRYPTION_KEYS"),
        ("serve split-engine", "SPLITROUTE_STATE_DIR"),
        ("serve transfer-agent", "RAZORPAY_KEY_SECRET"),
        ("serve refund-agent", "RAZORPAY_KEY_ID"),
        ("serve notifier", "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS"),
        ("serve ledger", "SPLITROUTE_DATABASE_URL"),
        ("migrate", "SPLITROUTE_DATABASE_URL"),
        ("resume 1042", "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS"),
    ],
)
def test_a_missing_setting_is_named(settings, command, missing):
    del settings[missing]

    assert_refused(splitroute(*command.split(), env=settings), f"{missing} is not set")


@pytest.mark.parametrize("command", ["dev", "demo", "simulator --webhook-url http://127.0.0.1/unused"])
def test_a_busy_port_is_named_and_nothing_is_left_behind(settings, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = splitroute(*command.split(), "--port", str(port), env=settings | {"TMPDIR": str(tmp_path)})

    assert_refused(result, f"port {port} is in use")
    assert list(tmp_path.iterdir()) == []


def test_the_simulator_names_a_damaged_state_file_and_a_busy_mail_port(cli, settings, tmp_path):
    (damaged := tmp_path / "damaged").write_text("{")
    command = "simulator", "--webhook-url", "http://127.0.0.1/unused", "--port", free_port()

    assert "is not a simulator state file" in cli(*command, "--state-file", damaged, env=settings).stderr
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = cli(*command, "--service-account", damaged, "--smtp-port", busy.getsockname()[1], env=settings)
    assert "is in use: choose another with --smtp-port" in result.stderr


@pytest.mark.parametrize("text", ["{", "[]", "{}", '{"private_key": "no key"}'])
def test_the_simulator_names_a_damaged_key_file(cli, settings, tmp_path, text):
    (damaged := tmp_path / "damaged").write_text(text)
    ports = "--port", free_port(), "--smtp-port", free_port()

    result = cli(
        "simulator", "--webhook-url", "http://127.0.0.1/unused", *ports, "--service-account", damaged, env=settings
    )

    assert f"{damaged} is not a service account's key file" in result.stderr


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()

    result = splitroute("dev", "--port", str(free_port()), "--data", str(tmp_path / "file/data"))

    assert_refused(result, "cannot keep data in")


def test_an_empty_key_is_not_resumed(settings):
    assert_refused(splitroute("resume", " ", env=settings), "it is empty")


@pytest.mark.parametrize("content", ["", "[]", '{"SPLITROUTE_API_KEY": 7}'])
def test_damaged_secrets_are_reported_and_not_replaced(tmp_path, content):
    (tmp_path / "secrets.json").write_text(content)

    with pytest.raises(CannotStart, match=r"secrets\.json is damaged"):
        local_settings(tmp_path, Servers("", "", None, None), "", simulated=True)
    assert (tmp_path / "secrets.json").read_text() == content
