"""What every Kafka client is given."""

import logging
import ssl
from typing import Any

from splitroute_common.settings import CannotStart, KafkaSettings


def client_config(settings: KafkaSettings) -> dict[str, Any]:
    """For confluent-kafka."""
    config: dict[str, Any] = {
        "bootstrap.servers": settings.kafka_bootstrap_servers,
        "security.protocol": settings.kafka_security_protocol,
        "reconnect.backoff.max.ms": 1000,
        "socket.nagle.disable": True,
        "socket.keepalive.enable": True,
        "enable.metrics.push": False,
        "logger": logging.getLogger("librdkafka"),
    }
    if settings.kafka_uses_tls:
        tls_context(settings)  # for its message about a file that cannot be used
        files = {"certificate": settings.kafka_cert_file, "key": settings.kafka_key_file}
        config |= {f"ssl.{name}.location": str(path) for name, path in files.items() if path}
        config["ssl.ca.location"] = str(settings.kafka_ca_file or "probe")
        config["ssl.endpoint.identification.algorithm"] = "https"
    if settings.kafka_sasl_password:
        config["sasl.mechanism"] = settings.kafka_sasl_mechanism
        config["sasl.username"] = settings.kafka_sasl_username
        config["sasl.password"] = settings.kafka_sasl_password.get_secret_value()
    return config


def tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    """For aiokafka. It verifies the broker's certificate and host name."""
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
    except OSError as error:
        raise CannotStart(f"SPLITROUTE_KAFKA_CA_FILE must be a readable certificate in PEM: {error}") from error
    # Python 3.13 alone demands extensions that many private authorities omit. Both clients must trust the same brokers.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, password="")
    except OSError as error:
        raise CannotStart(
            f"SPLITROUTE_KAFKA_CERT_FILE and _KEY_FILE must be a certificate and its unencrypted key in PEM: {error}"
        ) from error
    return context
