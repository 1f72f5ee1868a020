"""A service's call for a person, on its way to the ledger."""

from splitroute_common.kafka.producer import Outgoing
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.news import Alert


def to_ledger(alert: Alert) -> Outgoing:
    return Outgoing(topics.STRAYS, alert.id.encode(), encode(alert))
