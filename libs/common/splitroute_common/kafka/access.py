"""Says in an operator's terms why Kafka keeps a client out."""

import asyncio
from collections.abc import Iterable
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient

from splitroute_common.kafka.config import client_config
from splitroute_common.settings import CannotStart, KafkaSettings
from splitroute_schemas.acls import rules_of

REQUEST_TIMEOUT_S = 3

_DENIED = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.GROUP_AUTHORIZATION_FAILED)


class Admin(AdminClient):
    """Requests only time out while a broker refuses the connection, so the cause is kept as it is reported."""

    def __init__(self, settings: KafkaSettings) -> None:
        self.settings = settings
        # The callback must not refer to this object, or the client's threads would last until a collection.
        self._errors: list[KafkaError] = []
        config: dict[str, Any] = {"allow.auto.create.topics": False, "error_cb": self._errors.append}
        super().__init__(client_config(settings) | config)

    def refusal(self) -> str:
        """Why a broker has turned us away since the last call, if one has."""
        self.poll(0)
        reasons = [reason for error in self._errors if (reason := _explain(error, self.settings))]
        self._errors.clear()
        return reasons[-1] if reasons else ""

    def unreachable(self) -> CannotStart:
        return CannotStart(self.refusal() or no_answer(self.settings))


def no_answer(settings: KafkaSettings) -> str:
    return (
        f"Kafka at {settings.kafka_bootstrap_servers} does not answer over {settings.kafka_security_protocol}: "
        "check SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS and SPLITROUTE_KAFKA_SECURITY_PROTOCOL"
    )


def _explain(error: KafkaError, settings: KafkaSettings) -> str:
    # A broker that goes down during a handshake is reported under the same codes, and that will pass.
    said = error.str()
    if error.code() == KafkaError._AUTHENTICATION and ("Authentication failed" in said or "mechanism" in said):
        return (
            f"Kafka refused the user {settings.kafka_sasl_username}: "
            f"check SPLITROUTE_KAFKA_SASL_USERNAME, _PASSWORD and _MECHANISM ({said})"
        )
    if "certificate verify failed" in said:
        return f"Kafka's certificate is not for that host name, or not trusted by SPLITROUTE_KAFKA_CA_FILE ({said})"
    if "alert" in said and ("certificate" in said or "unknown ca" in said):
        return f"Kafka refused the client's certificate: check SPLITROUTE_KAFKA_CERT_FILE and _KEY_FILE ({said})"
    return ""


def is_denial(error: object) -> bool:
    return isinstance(error, KafkaException) and error.args[0].code() in _DENIED


def lacking(principal: str, rights: Iterable[str]) -> CannotStart:
    return CannotStart(
        f"this Kafka user may not {', '.join(rights)}: "
        f"give it the rules that `splitroute topics acls` prints for {principal}"
    )


async def require_rights(admin: Admin, principal: str) -> None:
    """Otherwise a missing right would show only at its first use, or as a reader that never gets anything.

    Groups are not checked: librdkafka can abort the process if a broker goes down while one is being described.
    """
    rules = [rule for rule in rules_of(principal, admin.settings.topic_prefix) if rule.resource == "topic"]
    options = {"include_authorized_operations": True, "request_timeout": REQUEST_TIMEOUT_S}
    names = TopicCollection([rule.name for rule in rules])
    requests = admin.describe_topics(names, **options)
    missing = []
    for rule in rules:
        try:
            answer = await asyncio.wrap_future(requests[rule.name])
        except KafkaException as error:
            if not is_denial(error):
                continue
            allowed = set()
        else:
            if answer.authorized_operations is None:
                continue
            allowed = {operation.name.title() for operation in answer.authorized_operations}
        if denied := [operation.lower() for operation in rule.operations if operation not in allowed]:
            missing.append(f"{' or '.join(denied)} {rule.resource} {rule.name}")
    if missing:
        raise lacking(principal, missing)
