"""A PostgreSQL that goes silent costs a caller no more than its time limit."""

import asyncio
from urllib.parse import urlsplit

import pytest

from splitroute_common.database import DatabaseUnavailable, connect
from splitroute_common.settings import DatabaseSettings


async def test_a_silent_server_times_out_and_is_used_again_when_it_answers(servers, host):
    url, silent = urlsplit(servers.database_url), False

    async def copy(reader, writer):
        try:
            while data := await reader.read(65536):
                if not silent:
                    writer.write(data)
        finally:
            writer.close()

    async def relay(reader, writer):
        from_server, to_server = await asyncio.open_connection(url.hostname, url.port)
        host.spawn(copy(reader, to_server))
        host.spawn(copy(from_server, writer))

    proxy = await asyncio.start_server(relay, "127.0.0.1", 0)
    address = f"{url.netloc.rpartition('@')[0]}@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    try:
        async with connect(DatabaseSettings(database_url=url._replace(netloc=address).geturl())) as database:
            assert (await database.fetch("SELECT 1", timeout_s=60))[0][0] == 1
            silent = True
            for _ in ("on an open connection", "while connecting"):
                with pytest.raises(DatabaseUnavailable):
                    await asyncio.wait_for(database.fetch("SELECT 2", timeout_s=0.2), 30)
            silent = False
            assert (await database.fetch("SELECT 3", timeout_s=60))[0][0] == 3
    finally:
        proxy.close()


async def test_a_database_that_is_being_replaced_counts_as_away(servers):
    url = urlsplit(servers.database_url)._replace(path="/replaced").geturl()
    async with (
        connect(DatabaseSettings(database_url=servers.database_url)) as server,
        connect(DatabaseSettings(database_url=url)) as database,
    ):
        with pytest.raises(DatabaseUnavailable, match="InvalidCatalogName"):
            await database.fetch("SELECT 1", timeout_s=60)
        await server.fetch("CREATE DATABASE replaced ALLOW_CONNECTIONS false", timeout_s=60)
        with pytest.raises(DatabaseUnavailable, match="ObjectNotInPrerequisiteState"):
            await database.fetch("SELECT 1", timeout_s=60)
        await server.fetch("ALTER DATABASE replaced ALLOW_CONNECTIONS true", timeout_s=60)
        assert (await database.fetch("SELECT 1", timeout_s=60))[0][0] == 1
