"""What every confluent-kafka client is given."""

import logging
from typing import Any

from splitroute_common.settings import KafkaSettings


def client_config(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "bootstrap.servers": settings.kafka_bootstrap_servers,
        "reconnect.backoff.max.ms": 1000,
        "socket.nagle.disable": True,
        "socket.keepalive.enable": True,
        "enable.metrics.push": False,
        "logger": logging.getLogger("librdkafka"),
    }
