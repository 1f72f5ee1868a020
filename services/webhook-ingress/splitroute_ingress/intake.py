"""Decides which records a signed body becomes."""

import hashlib
import re
from typing import NamedTuple

from splitroute_common.alerts import to_ledger
from splitroute_common.kafka.producer import Outgoing
from splitroute_common.keyring import Keyring
from splitroute_common.logs import about, log
from splitroute_common.webhooks.envelope import Unreadable, open_envelope
from splitroute_common.webhooks.event_types import handled_type
from splitroute_common.webhooks.news import read_news
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.news import Alert, ArchivedWebhook

UNKNOWN_EVENT = "unknown"

_SANE_EVENT_ID = re.compile(r"[A-Za-z0-9_.:-]{1,100}")


class Intake(NamedTuple):
    """`outcome` is inbox, strays, ignored or unreadable."""

    event: str
    handled: bool
    outcome: str
    records: list[Outgoing]


def take_in(body: bytes, event_id_header: str, received_ms: int, keyring: Keyring) -> Intake:
    event_id = event_id_header if _SANE_EVENT_ID.fullmatch(event_id_header) else _digest(body)
    problem = ""
    try:
        intake = _understand(body, event_id)
    except Unreadable as error:
        problem = str(error)
        log.warning("webhook_unreadable", event_id=event_id, problem=problem)
        intake = Intake(UNKNOWN_EVENT, False, "unreadable", [_alert(body, event_id, received_ms, problem)])
    archived = ArchivedWebhook(
        event_id=event_id,
        event=intake.event,
        received_ms=received_ms,
        problem=problem,
        sealed_body=keyring.seal(body, event_id),
    )
    intake.records.append(Outgoing(topics.WEBHOOK_ARCHIVE, event_id.encode(), encode(archived)))
    return intake


def _understand(body: bytes, event_id: str) -> Intake:
    envelope = open_envelope(body)
    event_type = handled_type(envelope.event)
    if event_type is None:
        return Intake(envelope.event, False, "ignored", [])
    topic, key, news = read_news(envelope, event_type, event_id)
    log.debug("webhook_received", event_id=event_id, name=news.event, **(about(key) if topic is topics.INBOX else {}))
    return Intake(envelope.event, True, topic.name, [Outgoing(topic, key.encode(), encode(news))])


def _alert(body: bytes, event_id: str, received_ms: int, problem: str) -> Outgoing:
    alert = Alert(
        # From the body, since the event id is not signed.
        id=f"webhook_unreadable:{_digest(body)}",
        name="webhook_unreadable",
        key="",
        at_ms=received_ms,
        message=f"Webhook {event_id} was signed and is archived, but could not be read ({problem})",
    )
    return to_ledger(alert)


def _digest(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:32]
