"""A download that only its owner can read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from splitroute_cli.reporting import Failure


@contextmanager
def new_private_file(path: Path) -> Iterator[BinaryIO]:
    """Made before the download, which may be audited, and removed if that fails."""
    try:
        file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
    except OSError as error:
        raise Failure("CANNOT_SAVE", f"cannot make {path}: {error.strerror}") from None
    try:
        with file:
            yield file
    except OSError as error:
        path.unlink()
        raise Failure("CANNOT_SAVE", f"cannot write {path}: {error.strerror}") from None
    except BaseException:
        path.unlink()
        raise
