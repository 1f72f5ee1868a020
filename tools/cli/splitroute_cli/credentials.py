"""Where the API is and whose token to use: from the environment, or else as `splitroute login` saved them."""

import json
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_config_path

from splitroute_cli.reporting import Failure

DEFAULT_URL = "http://127.0.0.1:8000"


@dataclass(frozen=True)
class Credentials:
    url: str
    token: str = field(repr=False)


def saved_path() -> Path:
    return user_config_path("splitroute") / "login.json"


def base_url(typed: str) -> str:
    return typed.strip().rstrip("/").removesuffix("/api/v1")


def find() -> Credentials:
    url, token = base_url(os.environ.get("SPLITROUTE_URL", "")), os.environ.get("SPLITROUTE_TOKEN", "").strip()
    if token:
        return Credentials(url or DEFAULT_URL, token)
    if (kept := saved()) is None:
        raise Failure("NOT_SIGNED_IN", "there is no staff token: run `splitroute login`, or set SPLITROUTE_TOKEN")
    if url not in ("", kept.url):  # a token goes only to the installation that it was saved for
        message = f"the saved token is for {kept.url}, not SPLITROUTE_URL: log in again, or set SPLITROUTE_TOKEN"
        raise Failure("NOT_SIGNED_IN", message)
    return kept


def save(credentials: Credentials) -> None:
    path = saved_path()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:  # made with mode 0600
            json.dump({"url": credentials.url, "token": credentials.token}, draft)
        os.replace(draft.name, path)
    except OSError as error:
        raise Failure("CANNOT_SAVE", f"cannot write {path} ({error.strerror}): use SPLITROUTE_TOKEN instead") from error


def saved() -> Credentials | None:
    try:
        kept = json.loads(saved_path().read_bytes())
        return Credentials(str(kept["url"]), str(kept["token"]))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError):
        raise Failure("NOT_SIGNED_IN", f"{saved_path()} cannot be read: run `splitroute login` again") from None
