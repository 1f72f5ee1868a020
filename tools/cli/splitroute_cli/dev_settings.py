"""The settings of a local stack: the environment's where it has them, and otherwise ones kept in the data folder."""

import base64
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from splitroute_common.settings import CannotStart
from splitroute_stack.servers import Servers

_RUNNING = "running.json"


def local_settings(data: Path, servers: Servers, url: str, *, simulated: bool) -> dict[str, str]:
    defaults = _kept_secrets(data / "secrets.json")
    defaults |= {"SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": servers.bootstrap_servers}
    defaults |= {"SPLITROUTE_DATABASE_URL": servers.database_url, "SPLITROUTE_SESSION_TIMEOUT_S": "6"}
    defaults |= {"SPLITROUTE_PUBLIC_URL": url}
    if servers.kafka is not None:
        # One broker, and one process for each service, have no use for more.
        defaults |= {"SPLITROUTE_PARTITIONS": "2", "SPLITROUTE_REPLICATION_FACTOR": "1"}
    if simulated:
        defaults |= {"SPLITROUTE_ACCOUNT_COOLING_HOURS": "0", "SPLITROUTE_LIST_LAG_SECONDS": "5"}
    else:
        defaults = {name: value for name, value in defaults.items() if not name.startswith("RAZORPAY_")}
    # The console shares the API's port, whichever other API the environment names for commands.
    own = {"SPLITROUTE_API_URL": url, "SPLITROUTE_CONSOLE_URL": os.environ.get("SPLITROUTE_CONSOLE_URL") or url}
    return {name: os.environ.get(name) or value for name, value in defaults.items()} | own


@contextmanager
def published(data: Path, settings: dict[str, str]) -> Iterator[None]:
    """Lets commands find a running stack. What the environment gave is not written down."""
    path = data / _RUNNING
    _write_private(path, {name: value for name, value in settings.items() if os.environ.get(name) != value})
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def settings_of_running(data: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode((data / _RUNNING).read_bytes(), type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        raise CannotStart(f"no stack is running on {data}: start `splitroute dev` first") from None


def _write_private(path: Path, settings: dict[str, str]) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(settings, indent=2) + "\n")
    draft.rename(path)


def _kept_secrets(path: Path) -> dict[str, str]:
    if not path.exists():
        made = {
            "SPLITROUTE_API_KEY": secrets.token_urlsafe(24),
            "SPLITROUTE_ENCRYPTION_KEYS": base64.b64encode(secrets.token_bytes(32)).decode(),
            "RAZORPAY_KEY_ID": f"rzp_test_{secrets.token_hex(7)}",
            "RAZORPAY_KEY_SECRET": secrets.token_urlsafe(18),
            "RAZORPAY_WEBHOOK_SECRET": secrets.token_urlsafe(18),
        }
        _write_private(path, made)
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, str])
    except msgspec.DecodeError as error:
        # Making new ones would lose whatever was encrypted under the old.
        raise CannotStart(f"{path} is damaged ({error}): repair it, or choose another folder with --data") from error
