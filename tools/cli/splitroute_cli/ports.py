"""Finds a busy port before anything slow is started."""

import socket

from splitroute_common.settings import CannotStart


def is_free(port: int) -> bool:
    try:
        require_free(port)
    except CannotStart:
        return False
    return True


def require_free(port: int, option: str = "--port") -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        reason = "is not allowed to this user" if isinstance(error, PermissionError) else "is in use"
        raise CannotStart(f"port {port} {reason}: choose another with {option}") from error
