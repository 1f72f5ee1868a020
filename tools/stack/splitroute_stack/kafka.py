"""One Apache Kafka broker, which is also its own KRaft controller, as a local process."""

import uuid
from pathlib import Path

from splitroute_stack.java import find_java
from splitroute_stack.kafka_install import kafka_class_path
from splitroute_stack.ports import LOOPBACK, free_port
from splitroute_stack.process import Process

_START_TIMEOUT_S = 180

_JVM_FLAGS = [
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss.SSS",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
]
_SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1_000,
    "offsets.topic.num.partitions": 2,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 2,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "num.network.threads": 1,
    "num.io.threads": 2,
}


class LocalKafka:
    def __init__(self, data: Path) -> None:
        self._data = data.absolute()
        self._port, self._controller_port = free_port(), free_port()
        self.bootstrap_servers = f"{LOOPBACK}:{self._port}"
        self.process = Process("Kafka", [], log=self._data / "kafka.log")

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def launch(self) -> None:
        java = find_java()
        jvm = [java.program, *_JVM_FLAGS, "-cp", kafka_class_path(java)]
        self._data.mkdir(parents=True, exist_ok=True)
        properties = self._data / "server.properties"
        settings = _SETTINGS | {
            "listeners": f"PLAINTEXT://{self.bootstrap_servers},CONTROLLER://{LOOPBACK}:{self._controller_port}",
            "controller.quorum.voters": f"1@{LOOPBACK}:{self._controller_port}",
            "log.dirs": self._data / "topics",
        }
        properties.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        if not (self._data / "topics" / "meta.properties").exists():
            argv = [*jvm, "kafka.tools.StorageTool", "format", "-t", uuid.uuid4().hex[:21] + "A", "-c", str(properties)]
            Process("Kafka's formatter", argv, log=self.process.log).run(_START_TIMEOUT_S)
        self.process.argv = [*jvm, "kafka.Kafka", str(properties)]
        self.process.start()

    def wait_until_ready(self) -> None:
        try:
            self.process.wait_for_log("Kafka Server started", _START_TIMEOUT_S)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.process.stop()
