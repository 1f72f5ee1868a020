"""The per-user cache of downloaded programs."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from splitroute_stack.errors import InstallFailed, ProcessFailed

_COMPLETE = ".complete"


def cache_dir() -> Path:
    return Path(os.environ.get("SPLITROUTE_CACHE_DIR") or platformdirs.user_cache_dir("splitroute")).absolute()


def is_complete(folder: Path) -> bool:
    return (folder / _COMPLETE).exists()


def cached(folder: Path, doing: str, fill: Callable[[Path], None]) -> Path:
    """Return `folder`, first having `fill` build it unless an earlier call got to the end.

    A marker written last, not a rename, says that it is whole: conda packages embed the path they were installed at.
    """
    if is_complete(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _locked(folder, doing):
            if not is_complete(folder):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                with _progress(doing):
                    fill(folder)
                (folder / _COMPLETE).touch()
    except (OSError, ProcessFailed) as error:
        raise InstallFailed(f"{doing} into {folder} failed: {error}") from error
    return folder


@contextmanager
def _locked(folder: Path, doing: str) -> Iterator[None]:
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with _progress(f"{doing} (waiting for another process)"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _progress(doing: str) -> Iterator[None]:
    console = Console(stderr=True)
    columns = (SpinnerColumn(finished_text=" "), TextColumn(f"{doing} ..."), TimeElapsedColumn())
    if not console.is_terminal:
        console.print(f"{doing} ...", highlight=False)
    with Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as progress:
        task = progress.add_task(doing, total=1)
        yield
        progress.advance(task)
