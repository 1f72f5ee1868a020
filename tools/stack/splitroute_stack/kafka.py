"""An Apache Kafka broker, which is also a KRaft controller, as a local process."""

import base64
import uuid
from collections.abc import Mapping
from pathlib import Path

from splitroute_stack.java import find_java
from splitroute_stack.kafka_install import kafka_class_path
from splitroute_stack.ports import LOOPBACK, free_port
from splitroute_stack.process import Process
from splitroute_stack.server import START_TIMEOUT_S, LocalServer

_TOPICS = "topics"
_PROPERTIES = "server.properties"

_JVM_FLAGS = [
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    # In a run of minutes, the optimising compiler costs more CPU than it saves.
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",  # A killed JVM would leave its counters file behind.
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss.SSS",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",  # It logs the line that means ready.
]
_SETTINGS = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "log.dirs": _TOPICS,  # Relative, since a comma or an accent in a path would be misread here.
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1_000,
    "offsets.topic.num.partitions": 2,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 2,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    # After a kill, the broker cannot register again until its old session has run out.
    "broker.session.timeout.ms": 3_000,
    "broker.heartbeat.interval.ms": 1_000,
    # Otherwise an idle controller writes and syncs a record twice a second.
    "metadata.max.idle.interval.ms": 0,
    "log.cleaner.dedupe.buffer.size": 32 * 1024 * 1024,
    "num.network.threads": 1,
    "num.io.threads": 2,
}


class Quorum:
    """What the brokers of one cluster must agree on. Nodes are numbered from 1."""

    def __init__(self, size: int) -> None:
        self.cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.controllers = {node: f"{LOOPBACK}:{free_port()}" for node in range(1, size + 1)}


class LocalKafka(LocalServer):
    """A broker that keeps its topics and log in `data`, and its port for as long as this object lives."""

    ready_line = "Kafka Server started"

    def __init__(
        self, data: Path, quorum: Quorum | None = None, node: int = 1, settings: Mapping[str, object] | None = None
    ) -> None:
        self._data = data.absolute()
        self._quorum = quorum or Quorum(1)
        self._node = node
        self._settings = settings or {}
        self.bootstrap_servers = f"{LOOPBACK}:{free_port()}"
        self.process = Process("Kafka", [], log=self._data / "kafka.log", cwd=self._data)

    def launch(self) -> None:
        if self.process.running:
            return
        java = find_java()
        jvm = [java.program, *_JVM_FLAGS, "-cp", kafka_class_path(java)]
        self._write_properties()
        if not (self._data / _TOPICS / "meta.properties").exists():
            self._format_storage(jvm)
        self.process.argv = [*jvm, "kafka.Kafka", _PROPERTIES]
        self.process.start()

    def _write_properties(self) -> None:
        controllers = self._quorum.controllers
        settings = {
            **_SETTINGS,
            "node.id": self._node,
            "listeners": f"PLAINTEXT://{self.bootstrap_servers},CONTROLLER://{controllers[self._node]}",
            "controller.quorum.voters": ",".join(f"{node}@{address}" for node, address in controllers.items()),
            **self._settings,
        }
        self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self._data / _PROPERTIES).write_text("".join(f"{name}={value}\n" for name, value in settings.items()))

    def _format_storage(self, jvm: list[str]) -> None:
        cluster_id = self._quorum.cluster_id
        argv = [*jvm, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", f"--config={_PROPERTIES}"]
        Process("Kafka's formatter", argv, log=self.process.log, cwd=self._data).run(START_TIMEOUT_S)
