"""What a service gives the durable agent."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from splitroute_common.kafka.paces import Pace
from splitroute_common.kafka.producer import RECORD_BYTES_MAX, Outgoing
from splitroute_schemas.topics import Topic

if TYPE_CHECKING:
    from splitroute_common.durable.shard import Shard

# The rest of a record is left for its key and headers.
VALUE_BYTES_MAX = RECORD_BYTES_MAX - 50_000


class Input(Struct, gc=False):
    key: bytes
    value: bytes | None
    offset: int
    timestamp_ms: int
    headers: Sequence[tuple[str, bytes]] = ()


class Step(Struct, gc=False):
    """The state after an input: empty if there is none, and None if neither it nor its timer has changed.

    `due_ms` is when `Job.ring` is next wanted, or 0.
    """

    state: bytes | None = None
    due_ms: int = 0
    outputs: Sequence[Outgoing] = ()

    def check_storable(self) -> None:
        """What cannot be written would stop the process, and stop it again on every replay."""
        if self.state and len(self.state) > VALUE_BYTES_MAX:
            raise ValueError(f"the state has outgrown {VALUE_BYTES_MAX} bytes")
        if not 0 <= self.due_ms < 2**63:
            raise ValueError(f"a timer cannot be set for {self.due_ms}")
        for output in self.outputs:
            if output.value and len(output.value) > VALUE_BYTES_MAX:
                raise ValueError(f"a record for {output.topic.name} is over {VALUE_BYTES_MAX} bytes")


class Job:
    service: str
    source: Topic
    changelog: Topic
    # Whether a key's later inputs wait behind one that failed. If not, that one is reported and left in its topic.
    parks: bool = False
    # How long input may gather between fetches, and the rate at which it gathers for that long.
    pace: Pace = Pace()
    # Input waits while more than this is unsaved: between batches, or with large states between records.
    unsaved_bytes_max: int = 6 << 20
    has_large_states: bool = False
    # For all partitions together. An answer is copied several times as it is read.
    fetch_bytes_max: int = 1 << 20

    def apply(self, shard: "Shard", state: bytes, record: Input) -> Step:
        """Called once for each input, in order, and again after a crash."""
        raise NotImplementedError

    def resumed(self, record: Input, *, still_parked: bool) -> None:
        """Called when a `Resume` has been tried on a key's parked inputs."""

    def gathered(self, shard: "Shard", *, saving: bool) -> Iterable[Outgoing]:
        """What is to be sent for many inputs at once. It is asked after each batch, and may keep some back until it
        is asked with `saving`. Kafka has all of it before any of those inputs' states is saved.
        """
        return ()

    def ring(self, shard: "Shard", key: bytes, now_ms: int) -> None:
        """Called when a key's timer is due, and again at intervals until its `due_ms` has moved."""
        raise NotImplementedError(f"{self.service} set a timer that it cannot handle")

    async def wait_for_room(self) -> None:
        """Returns when the job can take more input."""

    async def finish(self) -> None:
        """Completes the work in hand, before the last checkpoint."""
