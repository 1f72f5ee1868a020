"""A supervised child process."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from splitroute_stack import launcher
from splitroute_stack.errors import ProcessFailed

_POLL_INTERVAL_S = 0.02
_TAIL_BYTES_MAX = 16_384


class Process:
    """A child in its own session, so that Ctrl-C reaches only its parent. On Linux it dies with its parent.

    `env` is the child's whole environment, as in `subprocess`. `user` needs root. `hold` is a folder that is opened
    before the change of user and stays open, under a shared `flock`, in the child and in whatever the child forks.
    """

    def __init__(
        self,
        name: str,
        argv: Sequence[str],
        *,
        log: Path,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        stop_signal: int = signal.SIGTERM,
        user: str | None = None,
        hold: Path | None = None,
    ) -> None:
        self.name = name
        self.argv = list(argv)
        self.log = log
        self._env = env
        self._cwd = cwd
        self._stop_signal = stop_signal
        self._launcher_options = [user or "", str(hold or "")]
        self._child: subprocess.Popen[bytes] | None = None
        self._ended = threading.Event()
        self._log_start = 0

    @property
    def pid(self) -> int:
        """The id of the latest run."""
        if self._child is None:
            raise RuntimeError(f"{self.name} has not been started.")
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child is not None and not self._ended.is_set()

    @property
    def returncode(self) -> int | None:
        """How the latest run ended: negative for a signal, None before it ends."""
        return self._child.returncode if self._child and self._ended.is_set() else None

    def start(self) -> None:
        if self.running:
            raise RuntimeError(f"{self.name} is already running.")
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.touch()
        self._log_start = self.log.stat().st_size
        self._child, self._ended = None, threading.Event()
        spawned: Future[None] = Future()
        threading.Thread(target=self._spawn_and_reap, args=(spawned,), name=self.name, daemon=True).start()
        spawned.result()

    def stop(self, timeout_s: float = 30) -> None:
        """Ask the child to end, and kill it if it has not within the timeout. Does nothing if it is not running."""
        if not self.running:
            return
        self.signal(self._stop_signal)
        self.signal(signal.SIGCONT)  # A paused process handles no other signal.
        if not self._ended.wait(timeout_s):
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._ended.wait()

    def signal(self, signum: int) -> None:
        """Signal the child if it is running. After SIGKILL, return only once it has ended."""
        if self._child is None or not self.running:
            return
        self._child.send_signal(signum)
        if signum == signal.SIGKILL:
            self._ended.wait()

    def wait(self, timeout_s: float | None = None) -> int | None:
        """Return the return code, or None if the child is still running after the timeout."""
        if self.running:
            self._ended.wait(timeout_s)
        return self.returncode

    def run(self, timeout_s: float) -> None:
        """Run a one-off command to its end, and raise unless it succeeds."""
        self.start()
        try:
            if self.wait(timeout_s) is None:
                raise self._failure(f"did not finish in {timeout_s:g} s")
        finally:
            self.stop()
        if self.returncode != 0:
            raise self._failure(f"ended with code {self.returncode}")

    def wait_for_log(self, text: str, timeout_s: float) -> None:
        """Return once the latest run has logged `text`, and raise if it ends or the time runs out first."""
        deadline = time.monotonic() + timeout_s
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            wanted, seen = text.encode(), b""
            while wanted not in (seen := seen[-len(wanted) :] + log.read()):
                if not self.running:
                    raise self._failure(f"ended with code {self.returncode} before it was ready")
                if time.monotonic() > deadline:
                    raise self._failure(f"was not ready in {timeout_s:g} s")
                self._ended.wait(_POLL_INTERVAL_S)

    def log_tail(self, lines: int = 30) -> str:
        """The last lines that the latest run wrote."""
        try:
            with self.log.open("rb") as log:
                log.seek(max(self._log_start, log.seek(0, os.SEEK_END) - _TAIL_BYTES_MAX))
                return "\n".join(log.read().decode(errors="replace").splitlines()[-lines:])
        except FileNotFoundError:
            return ""

    def _failure(self, what: str) -> ProcessFailed:
        return ProcessFailed(f"{self.name} {what}. The end of {self.log}:\n{self.log_tail()}")

    def _spawn_and_reap(self, spawned: Future[None]) -> None:
        # Linux kills the child when the *thread* that forked it ends, so this thread lasts as long as the child.
        launch = [sys.executable, "-I", "-S", launcher.__file__, str(os.getpid()), *self._launcher_options]
        try:
            with self.log.open("ab") as log:
                self._child = child = subprocess.Popen(
                    [*launch, *self.argv],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=self._env,
                    cwd=self._cwd,
                    start_new_session=True,
                )
        except Exception as error:
            spawned.set_exception(error)
            return
        spawned.set_result(None)
        child.wait()
        self._ended.set()
