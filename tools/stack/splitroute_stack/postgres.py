"""One PostgreSQL server as a local process.

PostgreSQL refuses to run as root, so root runs it as `nobody`. That user may be unable to walk to the data folder.
It is handed the folder already open and names it through /proc, which needs no privilege and no change of permissions.
"""

import fcntl
import os
import pwd
import secrets
import shutil
import signal
import sys
import time
from pathlib import Path

from splitroute_stack.errors import FolderInUse, StackError
from splitroute_stack.launcher import FOLDER_DESCRIPTOR
from splitroute_stack.ports import LOOPBACK, free_port
from splitroute_stack.postgres_install import find_postgres
from splitroute_stack.process import Process
from splitroute_stack.server import START_TIMEOUT_S, LocalServer

_ROLE = "splitroute"
_UNPRIVILEGED_USER = "nobody"
_EARLIER_SERVER_TIMEOUT_S = 10

# Nothing of the caller's: PG* variables would change the server, and the rest may hold secrets.
_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "fsync": "on",
    "synchronous_commit": "on",
    "max_connections": 200,
    "shared_buffers": "256MB",
    "max_wal_size": "4GB",
}


class LocalPostgres(LocalServer):
    """A server that keeps its cluster, password and log in `data`, and its port for as long as this object lives."""

    ready_line = "ready to accept connections"

    def __init__(self, data: Path) -> None:
        self._data = data.absolute()
        self._cluster = self._data / "cluster"
        self._password_file = self._data / "password"
        self._port = free_port()
        self._user = _unprivileged_user()
        self.process = self._new_process("PostgreSQL", [], self._cluster)

    @property
    def url(self) -> str:
        return f"postgresql://{_ROLE}:{self._password()}@{LOOPBACK}:{self._port}/postgres"

    def launch(self) -> None:
        if self.process.running:
            return
        version = int((self._cluster / "PG_VERSION").read_text()) if self._cluster.exists() else None
        programs = find_postgres(version, for_another_user=self._user is not None)
        if version is None:
            self._create_cluster(programs)
        self._clear_earlier_server()
        settings = [f"--{name}={value}" for name, value in (_SETTINGS | {"port": self._port}).items()]
        self.process.argv = [str(programs / "postgres"), "-D", self._as_server_sees(self._cluster), *settings]
        self.process.start()

    def _new_process(self, name: str, argv: list[str], folder: Path) -> Process:
        return Process(
            name,
            argv,
            log=self._data / "postgres.log",
            env=_ENVIRONMENT,
            cwd=Path("/"),  # Its user may be unable to enter the caller's.
            stop_signal=signal.SIGINT,  # On SIGTERM it would wait for every client to leave.
            user=self._user,
            hold=folder,
        )

    def _password(self) -> str:
        if not self._password_file.exists():
            self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._password_file.with_suffix(".new")
            _write_private(draft, secrets.token_hex(24))
            draft.rename(self._password_file)
        return self._password_file.read_text().strip()

    def _create_cluster(self, programs: Path) -> None:
        # Built aside and renamed, so that an interrupted initdb leaves nothing that looks like a cluster.
        password = self._password()
        draft = self._data / "cluster.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        _write_private(draft / "password", password)
        if self._user:
            account = pwd.getpwnam(self._user)
            for path in (draft / "password", draft):
                os.chown(path, account.pw_uid, account.pw_gid)
        seen = self._as_server_sees(draft)
        argv = [
            str(programs / "initdb"),
            f"--pgdata={seen}/cluster",
            f"--username={_ROLE}",
            f"--pwfile={seen}/password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--no-locale",
            "--no-instructions",
        ]
        self._new_process("initdb", argv, draft).run(START_TIMEOUT_S)
        (draft / "cluster").rename(self._cluster)
        shutil.rmtree(draft)

    def _clear_earlier_server(self) -> None:
        # Every process of a server holds the cluster's lock, and backends outlive a killed server by a moment.
        deadline = time.monotonic() + _EARLIER_SERVER_TIMEOUT_S
        while _is_held(self._cluster):
            if time.monotonic() > deadline:
                raise FolderInUse(f"Another PostgreSQL is still running on {self._cluster}. Stop it first.")
            time.sleep(0.05)
        # PostgreSQL would trust this file if its pid were now a zombie's or another program's.
        (self._cluster / "postmaster.pid").unlink(missing_ok=True)

    def _as_server_sees(self, held_folder: Path) -> str:
        return f"/proc/self/fd/{FOLDER_DESCRIPTOR}" if self._user else str(held_folder)


def _unprivileged_user() -> str | None:
    if os.geteuid() != 0:
        return None
    if sys.platform != "linux" or not any(account.pw_name == _UNPRIVILEGED_USER for account in pwd.getpwall()):
        raise StackError(
            f"PostgreSQL will not run as root, and changing user needs Linux and a user named {_UNPRIVILEGED_USER}. "
            "Run this as an ordinary user."
        )
    return _UNPRIVILEGED_USER


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    with path.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def _is_held(folder: Path) -> bool:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
