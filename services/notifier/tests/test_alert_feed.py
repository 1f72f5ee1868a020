"""What becomes of a record that cannot be read as an alert."""

from types import SimpleNamespace
from unittest.mock import Mock

from confluent_kafka import Message
from structlog.testing import capture_logs

from splitroute_common.kafka import decoding
from splitroute_common.settings import AgentSettings
from splitroute_notifier.alert_feed import AlertFeed
from splitroute_schemas import topics
from splitroute_schemas.releases import NotKnownYet


async def test_an_unreadable_record_is_logged_only_where_nothing_else_would_report_it(tmp_path):
    settings = AgentSettings(kafka_bootstrap_servers="unused:9092", state_dir=tmp_path)
    feed = AlertFeed(settings, admins=None)

    with capture_logs() as logged:
        for offset, topic in enumerate((topics.STRAYS, topics.EVENT_ALERTS)):
            await feed._take(Message(topic=settings.name_of(topic), partition=0, offset=offset, value=b"damaged"))

    assert [(entry["event"], entry["topic"], entry["offset"]) for entry in logged] == [
        ("record_unreadable", topics.EVENT_ALERTS.name, 1)
    ]


async def test_an_alert_waits_until_the_releases_can_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "ASK_AGAIN_AFTER_S", 0)
    settings = AgentSettings(kafka_bootstrap_servers="unused:9092", state_dir=tmp_path)
    alert, added = SimpleNamespace(id="a1"), []
    feed = AlertFeed(settings, SimpleNamespace(add=added.append))
    feed._alerts = SimpleNamespace(decode=Mock(side_effect=[NotKnownYet, NotKnownYet, alert]))

    await feed._take(Message(topic=settings.name_of(topics.EVENT_ALERTS), partition=0, offset=0, value=b"later"))

    assert added == [alert]
