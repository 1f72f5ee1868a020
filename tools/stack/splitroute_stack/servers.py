"""Choose, start and stop the Kafka and PostgreSQL that a stack runs on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from splitroute_stack.containers import docker_answers, start_kafka, start_postgres
from splitroute_stack.errors import FolderInUse
from splitroute_stack.kafka import LocalKafka
from splitroute_stack.postgres import LocalPostgres


@dataclass(frozen=True)
class Servers:
    """`kafka` and `postgres` are set only for servers that run as local processes."""

    bootstrap_servers: str
    database_url: str = field(repr=False)
    kafka: LocalKafka | None
    postgres: LocalPostgres | None


@contextmanager
def servers(
    data: Path, *, kafka: str | None = None, database_url: str | None = None, containers: bool = False
) -> Iterator[Servers]:
    """Lock `data` and yield ready servers: those named, else containers if allowed and possible, else processes."""
    with ExitStack() as cleanup:
        _lock(data, cleanup)
        if containers and not (kafka and database_url) and docker_answers():
            kafka = kafka or start_kafka(cleanup)
            database_url = database_url or start_postgres(cleanup)

        local_kafka = local_postgres = None
        if not kafka:
            local_kafka = LocalKafka(data / "kafka")
            kafka = local_kafka.bootstrap_servers
        if not database_url:
            local_postgres = LocalPostgres(data / "postgres")
            database_url = local_postgres.url

        # Kafka takes longest, so it boots while PostgreSQL is prepared.
        local = [server for server in (local_kafka, local_postgres) if server]
        for server in local:
            cleanup.callback(server.stop)
            server.launch()
        for server in local:
            server.wait_until_ready()
        yield Servers(kafka, database_url, local_kafka, local_postgres)


def _lock(data: Path, cleanup: ExitStack) -> None:
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(data / "stack.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise FolderInUse(f"Another stack is running on {data}. Stop it, or choose another data folder.") from None
    cleanup.callback(lock.release)
