"""Reads and writes an installation's topics from outside, as an operator's tools would."""

import time
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition

from integration.waiting import PATIENCE_S


def read_topic(settings, topic):
    """Every message that the topic holds now."""
    config = {
        "bootstrap.servers": settings.kafka_bootstrap_servers,
        "group.id": "onlooker",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "fetch.wait.max.ms": 10,
    }
    messages, unread, deadline = [], set(range(settings.partitions)), time.monotonic() + PATIENCE_S
    with closing(Consumer(config)) as consumer:
        consumer.assign([TopicPartition(settings.name_of(topic), partition, 0) for partition in unread])
        while unread:
            assert time.monotonic() < deadline, f"could not read {topic.name} to its end"
            if (message := consumer.poll(1)) is None:
                continue
            if message.error() is None:
                messages.append(message)
            else:
                assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
                unread.discard(message.partition())
    return messages


def write_record(settings, topic, key, value):
    """Returns the partition and the offset."""
    reports = []
    config = {"partitioner": "murmur2_random", "enable.idempotence": True, "log_level": 0}
    producer = Producer(config | {"bootstrap.servers": settings.kafka_bootstrap_servers})
    producer.produce(settings.name_of(topic), value, key, on_delivery=lambda *report: reports.append(report))
    producer.flush(PATIENCE_S)
    [(error, message)] = reports
    assert error is None, error
    return message.partition(), message.offset()
