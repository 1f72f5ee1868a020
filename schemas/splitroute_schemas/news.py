"""What reaches the engine or the ledger without anyone waiting for an answer."""

from splitroute_schemas.facts import Facts
from splitroute_schemas.policy import Gate
from splitroute_schemas.record import Record


class GatewayNews(Facts, kw_only=True):
    """A webhook. `looked_up` means that the ledger chose its key, so it must not be sent back there."""

    event_id: str
    event: str
    looked_up: bool = False


class TimerFired(Record, kw_only=True):
    at_ms: int
    gate: Gate


class Resume(Record, kw_only=True):
    """An operator's word to apply a key's parked inputs.

    `drop_offset` drops the first of them. If that is at another offset, as on a repeat, nothing happens at all.
    """

    drop_offset: int | None = None


class Alert(Record, kw_only=True):
    """A service's call for a person. `id` is the same on a repeat. `key` is the order or payee, if known."""

    id: str
    name: str
    key: str
    at_ms: int
    message: str


class ArchivedWebhook(Record, kw_only=True):
    """Keyed by event id. `problem` says why the body could not be understood, if it could not."""

    event_id: str
    event: str
    received_ms: int
    problem: str = ""
    sealed_body: bytes
