"""The platform's webhook endpoint, as a process of its own so that it does not slow the load.

It logs only which events came, since a run sends very many.
"""

import sys
from contextlib import contextmanager

import msgspec
import uvloop
from aiohttp import web

from splitroute_stack.ports import LOOPBACK, free_port
from splitroute_stack.process import Process

_MARK = "received"


@contextmanager
def platform_sink(data):
    """Yields a URL, and a function that gives the key and sequence of each event posted to it so far."""
    port = free_port()
    process = Process("sink", [sys.executable, "-P", "-u", __file__, str(port)], log=data / "logs" / "sink.log")

    def received():
        whole_lines = process.log.read_text().split("\n")[:-1]
        rows = (line.split() for line in whole_lines if line.startswith(_MARK))
        return {(key, int(sequence)) for _, key, sequence in rows}

    process.start()
    try:
        process.wait_for_log("Running on", 60)
        yield f"http://{LOOPBACK}:{port}/hooks", received
    finally:
        process.stop()


async def _receive(request):
    try:
        event = msgspec.json.decode(await request.read())["data"]
    except ConnectionResetError:  # the notifier was killed in mid-request
        return web.Response(status=400)
    sys.stdout.write(f"{_MARK} {event.get('order_id') or event['payee']} {event['sequence']}\n")
    return web.Response(status=204)


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/hooks", _receive)
    web.run_app(app, host=LOOPBACK, port=int(sys.argv[1]), backlog=1024, access_log=None, loop=uvloop.new_event_loop())
