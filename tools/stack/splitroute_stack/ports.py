"""Loopback ports for servers that bind them a little later, and again after a restart."""

import random
import socket
from collections import deque
from pathlib import Path

from splitroute_stack.errors import StackError

LOOPBACK = "127.0.0.1"

_CANDIDATES = range(10_000, 65_536)
_ATTEMPTS_MAX = 1_000
_RESERVATIONS_MAX = 128

# Holding the UDP port of the same number keeps other stacks off a TCP port while its server is not listening.
_reservations: deque[socket.socket] = deque()


def free_port() -> int:
    """Return an unused TCP port that the kernel will not give to an outgoing connection."""
    ephemeral = ephemeral_ports()
    # Some machines are tuned so that nearly every port is ephemeral.
    candidates = [port for port in _CANDIDATES if port not in ephemeral] or _CANDIDATES
    # Not the global generator: two processes with one seed would walk the same ports.
    for port in random.SystemRandom().choices(candidates, k=_ATTEMPTS_MAX):
        if _reserve(port):
            return port
    raise StackError(f"Found no free port on {LOOPBACK}.")


def ephemeral_ports() -> range:
    try:
        first, last = Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()
    except OSError:
        return range(49_152, 65_536)
    return range(int(first), int(last) + 1)


def _reserve(port: int) -> bool:
    reservation = socket.socket(type=socket.SOCK_DGRAM)
    try:
        reservation.bind((LOOPBACK, port))
        with socket.socket() as probe:
            probe.bind((LOOPBACK, port))
    except OSError:
        reservation.close()
        return False
    _reservations.append(reservation)
    if len(_reservations) > _RESERVATIONS_MAX:
        _reservations.popleft().close()
    return True
