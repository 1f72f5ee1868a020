import socket

import pytest

from splitroute_stack import ports
from splitroute_stack.errors import StackError
from splitroute_stack.ports import LOOPBACK, free_port


def test_ports_differ_avoid_the_ephemeral_range_and_can_be_bound(monkeypatch):
    monkeypatch.setattr(ports, "ephemeral_ports", lambda: range(20_000, 65_536))

    given = [free_port() for _ in range(10)]

    assert len(set(given)) == 10
    assert max(given) < 20_000
    with socket.create_server((LOOPBACK, given[0])) as server:
        assert server.getsockname() == (LOOPBACK, given[0])


def test_a_port_is_not_given_again_while_its_server_is_down(monkeypatch):
    monkeypatch.setattr(ports, "_CANDIDATES", [free_port()])

    with pytest.raises(StackError, match="no free port"):
        free_port()


def test_a_port_in_use_is_not_given(monkeypatch):
    with socket.create_server((LOOPBACK, 0)) as server:
        monkeypatch.setattr(ports, "_CANDIDATES", [server.getsockname()[1]])

        with pytest.raises(StackError, match="no free port"):
            free_port()
