"""A demo that stays up."""

import json
import signal
from contextlib import contextmanager
from types import SimpleNamespace

from integration.cluster import environment_without_settings
from integration.command import SPLITROUTE
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process


@contextmanager
def staying_demo(temporary, log, orders=12, installed=None):
    """Runs `installed`, or else the checkout. Leaving the block stops it as Ctrl-C does, and it must end well."""
    port = free_port()
    command, env = (
        ([str(installed.command)], installed.env) if installed else (SPLITROUTE, environment_without_settings())
    )
    argv = [*command, "demo", "--stay", "--orders", str(orders), "--port", str(port)]
    demo = Process("demo", argv, log=log, env=env | {"TMPDIR": str(temporary)}, cwd=log.parent)
    demo.start()
    try:
        while "The API stays up" not in log.read_text():
            assert demo.wait(0.2) is None, demo.log_tail(40)
        [data] = temporary.glob("splitroute-demo-*")
        settings = json.loads((data / "running.json").read_text())
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", data=data, settings=settings, log=log)
        demo.signal(signal.SIGINT)
        assert demo.wait(120) == 0, demo.log_tail()
    finally:
        demo.stop()
