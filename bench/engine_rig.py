"""Engines alone on a fresh broker, with the means to write their topics and to watch them work."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
import memory
import psutil
from confluent_kafka import Consumer, KafkaException, Message, Producer, TopicPartition

from integration.cluster import Cluster, owned_partitions, require_running
from splitroute_cli.children import Child
from splitroute_common.kafka.admin import create_topics
from splitroute_common.kafka.config import client_config
from splitroute_ledger.migrate import migrate
from splitroute_schemas import topics
from splitroute_schemas.topics import Topic
from splitroute_stack.servers import servers

PARTITIONS = 12

# A key, a value and a partition.
Row = tuple[bytes, bytes, int]

_PATIENCE_S = 900


class Rig:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._settings = cluster.settings
        self._config = client_config(self._settings)
        self._group = self._consumer("split-engine")  # it never joins, and only asks for offsets

    @property
    def engines(self) -> list[Child]:
        return [engine for engine in self._cluster.replicas["split-engine"] if engine.running]

    def add_engine(self, **settings: object) -> Child:
        """With the product's default for every setting that is not given."""
        named = {f"SPLITROUTE_{name.upper()}": str(value) for name, value in settings.items()}
        engine: Child = self._cluster.add("split-engine", **{"SPLITROUTE_SESSION_TIMEOUT_S": ""} | named)
        return engine

    def share_partitions(self) -> None:
        engines = self.engines
        self.wait(lambda: all(asyncio.run(owned_partitions(e)) == PARTITIONS // len(engines) for e in engines))

    def write(self, topic: Topic, records: Iterable[Row]) -> None:
        failures: list[Any] = []
        config: dict[str, Any] = {
            "partitioner": "murmur2_random",
            "max.in.flight": 1,
            "queue.buffering.max.kbytes": 65_536,
        }
        config |= {"delivery.report.only.error": True, "on_delivery": lambda error, _: failures.append(error)}
        producer, name = Producer(self._config | config), self._settings.name_of(topic)
        for key, value, partition in records:
            while True:
                try:
                    producer.produce(name, value, key, partition)
                    break
                except BufferError:
                    producer.poll(0.01)
        producer.flush()
        if failures:
            raise KafkaException(failures[0])

    def read(self, topic: Topic, starts: list[int]) -> list[Message]:
        """From those offsets to the present ends."""
        count, messages = sum(self.ends(topic)) - sum(starts), list[Message]()
        with closing(self._consumer("bench")) as consumer:
            consumer.assign([TopicPartition(self._settings.name_of(topic), *start) for start in enumerate(starts)])
            while len(messages) < count:
                messages += consumer.consume(min(10_000, count - len(messages)), 1)
        return messages

    def ends(self, topic: Topic) -> list[int]:
        return [self._group.get_watermark_offsets(tp, 30)[1] for tp in self._partitions(topic)]

    def positions(self) -> list[int]:
        """How far the inbox has been applied and saved."""
        return [max(0, tp.offset) for tp in self._group.committed(self._partitions(topics.INBOX), 30)]

    def wait(self, done: Callable[[], bool]) -> None:
        engines, give_up_at = self.engines, time.monotonic() + _PATIENCE_S
        while True:
            for engine in engines:
                require_running(engine)
            if done():
                return
            if time.monotonic() > give_up_at:
                raise click.ClickException(f"gave up after {_PATIENCE_S} s:\n{engines[0].log_tail(10)}")
            time.sleep(0.1)

    def resident_mb(self) -> float:
        return max(memory.resident_mb(engine.pid) for engine in self.engines)

    def peak_mb(self) -> float:
        return max(memory.peak_mb(engine.pid) for engine in self.engines)

    def forget_peaks(self) -> None:
        for engine in self.engines:
            memory.forget_peak(engine.pid)

    def cpu_seconds(self) -> list[float]:
        return [sum(psutil.Process(engine.pid).cpu_times()[:2]) for engine in self.engines]

    def close(self) -> None:
        self._group.close()
        self._cluster.stop()

    def _partitions(self, topic: Topic) -> list[TopicPartition]:
        return [TopicPartition(self._settings.name_of(topic), partition) for partition in range(PARTITIONS)]

    def _consumer(self, group: str) -> Consumer:
        return Consumer(self._config | {"group.id": f"bench.{group}", "enable.auto.commit": False})


@contextmanager
def open_rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="splitroute-bench-") as folder, servers(Path(folder, "servers")) as stack:
        installation = {
            "SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": stack.bootstrap_servers,
            "SPLITROUTE_TOPIC_PREFIX": "bench",
            "SPLITROUTE_PARTITIONS": str(PARTITIONS),
            "SPLITROUTE_REPLICATION_FACTOR": "1",
            "SPLITROUTE_DATABASE_URL": stack.database_url,
        }
        cluster = Cluster(Path(folder), installation)
        asyncio.run(create_topics(cluster.settings))
        asyncio.run(migrate(cluster.settings))
        with closing(Rig(cluster)) as rig:
            yield rig
