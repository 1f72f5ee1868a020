"""Three Kafka brokers as local processes, of which any one can be lost."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from splitroute_stack.kafka import LocalKafka, Quorum

BROKERS = 3

_SETTINGS = {
    "offsets.topic.replication.factor": BROKERS,
    "transaction.state.log.replication.factor": BROKERS,
    "transaction.state.log.min.isr": 2,
    "min.insync.replicas": 2,
    # On a busy machine, a shorter session would fence a broker that is only slow.
    "broker.session.timeout.ms": 6_000,
    # So that a test sees a compaction, or a leader's return, soon after its cause.
    "log.cleaner.backoff.ms": 1_000,
    "leader.imbalance.check.interval.seconds": 20,
}


@contextmanager
def kafka_cluster(data: Path) -> Iterator[list[LocalKafka]]:
    """Yield ready brokers, each of which is also a controller."""
    quorum = Quorum(BROKERS)
    brokers = [LocalKafka(data / f"broker-{node}", quorum, node, _SETTINGS) for node in quorum.controllers]
    with ExitStack() as cleanup:
        # None is ready until most are running.
        for broker in brokers:
            # The last to stop has no quorum to take its leave of, and would wait minutes for one.
            cleanup.callback(broker.process.stop, timeout_s=5)
            broker.launch()
        for broker in brokers:
            broker.wait_until_ready()
        yield brokers
