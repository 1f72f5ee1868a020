"""The durable agent's own records in a changelog."""

from splitroute_schemas.record import Record


class SourceTopic(Record, kw_only=True):
    """Saved with the position, which means nothing in another topic of the same name."""

    topic_id: str


class ParkedInput(Record, kw_only=True):
    """`previous` is the offset of the input parked before this one under the same key."""

    value: bytes
    timestamp_ms: int
    previous: int
