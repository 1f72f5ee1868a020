"""What becomes of a record that is no alert."""

from confluent_kafka import Message
from structlog.testing import capture_logs

from splitroute_common.settings import AgentSettings
from splitroute_notifier.alert_feed import AlertFeed
from splitroute_schemas import topics


def test_an_unreadable_record_is_logged_only_where_nothing_else_would_report_it(tmp_path):
    settings = AgentSettings(kafka_bootstrap_servers="unused:9092", state_dir=tmp_path)
    feed = AlertFeed(settings, admins=None)

    with capture_logs() as logged:
        for offset, topic in enumerate((topics.STRAYS, topics.EVENT_ALERTS)):
            feed._take(Message(topic=settings.name_of(topic), partition=0, offset=offset, value=b"damaged"))

    assert [(entry["event"], entry["topic"], entry["offset"]) for entry in logged] == [
        ("record_unreadable", topics.EVENT_ALERTS.name, 1)
    ]
