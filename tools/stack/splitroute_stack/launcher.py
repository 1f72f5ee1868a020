"""The first moments of every supervised child: tie it to its parent, then become the real program.

This is a script because `preexec_fn` can deadlock in a parent that has threads. It runs without site-packages.

usage: launcher.py PARENT_PID USER FOLDER PROGRAM [ARGUMENT...]    (USER and FOLDER may be empty)
"""

import ctypes
import fcntl
import os
import pwd
import signal
import sys

FOLDER_DESCRIPTOR = 3
_PR_SET_PDEATHSIG = 1


def hold_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    os.dup2(descriptor, FOLDER_DESCRIPTOR)
    os.set_inheritable(FOLDER_DESCRIPTOR, True)
    fcntl.flock(FOLDER_DESCRIPTOR, fcntl.LOCK_SH)


def become(user: str) -> None:
    account = pwd.getpwnam(user)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)


def die_with(parent_pid: int) -> None:
    if sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL)) != 0:
        raise OSError("the kernel refused a parent-death signal")
    if os.getppid() != parent_pid:
        raise OSError("the parent has already ended")


def main() -> None:
    parent_pid, user, folder, *argv = sys.argv[1:]
    try:
        if folder:
            hold_folder(folder)
        if user:
            become(user)
        die_with(int(parent_pid))  # After `become`, since a change of user clears it.
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(argv[0], argv)
    except (OSError, KeyError) as error:
        print(f"Could not run {argv[0]}{f' as {user}' if user else ''}: {error}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main()
