"""Saves a long answer, so that the file is either whole or not there."""

import tempfile
from pathlib import Path
from typing import Any

import httpx

from splitroute_cli.api import Api
from splitroute_cli.reporting import Failure


def download(api: Api, path: str, query: dict[str, Any], file: Path) -> httpx.Headers:
    """Only its owner can read the file."""
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".splitroute-") as folder:
            draft, response = Path(folder, "draft"), api.stream(path, **query)
            draft.touch(0o600)
            with draft.open("wb") as saved:
                saved.writelines(response.iter_bytes())
            draft.replace(file)
    except httpx.RequestError as error:
        raise Failure("DOWNLOAD_BROKEN", "the download broke off, so nothing was saved: try again") from error
    except OSError as error:
        raise Failure("CANNOT_WRITE", f"cannot write {file}: {error.strerror}") from error
    return response.headers
