import asyncio
from contextlib import ExitStack, closing

from aiohttp import web

from splitroute_common import connections
from splitroute_common.listening import listening
from splitroute_stack.ports import free_port

REQUEST = b"GET / HTTP/1.1\r\nHost: test\r\n\r\n"


async def test_past_the_limit_the_oldest_close_and_a_request_in_hand_is_answered_first(monkeypatch):
    monkeypatch.setattr(connections, "CONNECTIONS_MAX", 2)
    monkeypatch.setattr(connections, "_COUNT_EVERY", 1)
    monkeypatch.setattr(connections, "_FINISH_WITHIN_S", 3600)
    asked, may_answer, port = asyncio.Event(), asyncio.Event(), free_port()

    async def answer(_):
        asked.set()
        await may_answer.wait()
        return web.Response(text="done")

    async def connect():
        count = len(made)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        cleanup.enter_context(closing(writer))
        while len(made) == count:
            await asyncio.sleep(0)
            made.update(server.connections)
        return reader, writer

    server, made = web.Server(answer), set()
    with ExitStack() as cleanup:
        async with listening(connections.Connections(server).open, "127.0.0.1", port):
            busy = await connect()
            busy[1].write(REQUEST)
            await asked.wait()
            idle, stalled = await connect(), await connect()
            stalled[1].write(REQUEST[:10])
            newer = [await connect() for _ in range(3)]

            assert [await idle[0].read(), await stalled[0].read()] == [b"", b""]
            may_answer.set()
            assert (await busy[0].read()).endswith(b"done")
            for reader, writer in newer:
                writer.write(REQUEST)
                assert (await reader.readuntil(b"done")).startswith(b"HTTP/1.1 200")
    await server.shutdown()
