"""One partition while this process owns it: the position in its input, and the state of its keys."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from prometheus_client import Counter

from splitroute_common import tracing
from splitroute_common.alerts import to_ledger
from splitroute_common.durable import parking
from splitroute_common.durable.entries import CLAIM, POSITION, STATE, Entries
from splitroute_common.durable.entry import NOTHING_PARKED, Change, Entry
from splitroute_common.durable.job import Input, Job
from splitroute_common.durable.saved import SourceTopic
from splitroute_common.durable.store import PartitionStore
from splitroute_common.durable.timers import Timers
from splitroute_common.kafka.producer import Outgoing
from splitroute_common.logs import about, log
from splitroute_common.settings import CannotStart
from splitroute_schemas.codec import Decoder, UnreadableRecord, encode
from splitroute_schemas.news import Alert, Resume
from splitroute_schemas.releases import LaterRelease

_FAULTS = Counter("splitroute_input_faults", "Inputs that could not be read or applied", ["service"])

_resumes = Decoder(Resume)
_source_topics = Decoder(SourceTopic)


class Shard:
    def __init__(
        self,
        job: Job,
        partition: int,
        store: PartitionStore,
        *,
        source_id: str,
        send: Callable[[Outgoing], None],
    ) -> None:
        self.partition = partition
        self.store = store
        self.owned = True
        self.awaits_upgrade = False
        self._job = job
        self._send = send
        self._source = SourceTopic(topic_id=source_id)
        self._entries: Entries = Entries(store)
        self._timers = Timers(store, self._entries)
        self._unfinished: dict[int, None] = {}
        saved = self._entries.get(POSITION)
        if saved is not None and _source_topics.decode(saved.body) != self._source:
            raise CannotStart(
                f"the {job.source.name} topic is not the one that the saved state was read from: "
                "it was deleted and created again, or these are another cluster's brokers"
            )
        self.next_offset = self.saved_position = saved.offset if saved else 0
        self.parked_keys = store.parked_count()
        store.rescan()
        _FAULTS.labels(job.service)

    @property
    def unsaved_bytes(self) -> int:
        return self._entries.unsaved_bytes

    def apply(self, records: Iterable[Input], now_ms: int) -> None:
        """Applies a record only at exactly the next offset: any other is a repeat, or lies past a gap.

        It stops before a record that needs a later release, and tries again whenever it is given that record again.
        """
        apply_one = self._apply_in_span if tracing.on else self._apply
        for record in records:
            if record.offset == self.next_offset:
                try:
                    apply_one(record, now_ms)
                except LaterRelease as reason:
                    if not self.awaits_upgrade:
                        log.warning("awaiting_upgrade", partition=self.partition, offset=record.offset, why=str(reason))
                    self.awaits_upgrade = True
                    return
                self.awaits_upgrade = False
                self.next_offset += 1
        self._send_gathered(saving=False)

    def tick(self, now_ms: int) -> None:
        for key in self._timers.due(now_ms):
            with suppress(LaterRelease):  # it goes on ringing until a later release answers
                self._job.ring(self, key[len(STATE) :], now_ms)
        self._entries.keep_up(now_ms, self.saved_position)

    def state(self, key: bytes) -> bytes:
        entry = self._entries.get(STATE + key)
        return b"" if entry is None else entry.body

    def update(self, key: bytes, state: bytes, due_ms: int, now_ms: int) -> None:
        """Changes an existing key outside any input. A crash may undo it, and a replay will not repeat it."""
        before = self._entries.get(STATE + key)
        if before is not None:
            self._put(key, before, Entry(before.offset, before.revision + 1, due_ms, body=state), now_ms)

    def hold(self, offset: int) -> None:
        """Keeps the saved position from passing an input whose work goes on after `Job.apply` has returned."""
        self._unfinished[offset] = None

    def release(self, offset: int) -> None:
        del self._unfinished[offset]

    def claim(self, name: bytes, offset: int, keep_until_ms: int) -> bool:
        """False if the name is already claimed. A claim counts only once a checkpoint has confirmed it."""
        if self._entries.get(CLAIM + name) is not None:
            return False
        self._entries.put(CLAIM + name, Entry(offset, upkeep_ms=keep_until_ms), keep_until_ms)
        return True

    def begin_save(self, now_ms: int) -> list[Change]:
        self._send_gathered(saving=True)
        position = next(iter(self._unfinished), self.next_offset)
        if not self.unsaved_bytes and position == self.saved_position:
            return []
        # Always written, and last: recovery waits for a changelog's final record, which must never be a removal.
        before = self._entries.get(POSITION)
        revision = before.revision + 1 if before is not None and before.offset == position else 0
        self._entries.put(POSITION, Entry(position, revision, body=encode(self._source)), now_ms)
        self.saved_position = position
        return self._entries.begin_save()

    def end_save(self, changes: list[Change], last_offset: int, now_ms: int) -> None:
        # If another writer's records lie in between, the next recovery must still read them.
        unbroken = self.store.read_to + len(changes) == last_offset
        self.store.write(changes, last_offset if unbroken else None, now_ms)
        self._entries.end_save()

    def _send_gathered(self, *, saving: bool) -> None:
        for output in self._job.gathered(self, saving=saving):
            self._send(output)

    def _apply_in_span(self, record: Input, now_ms: int) -> None:
        parent, key = tracing.parent_in(record.headers), record.key[:200].decode(errors="replace")
        with tracing.span(f"process {self._job.source.name}", "CONSUMER", parent, key):
            self._apply(record, now_ms)

    def _apply(self, record: Input, now_ms: int) -> None:
        before = self._entries.get(STATE + record.key)
        if before is not None and before.offset >= record.offset:
            return
        entry: Entry = before or Entry(record.offset)
        if self._job.parks and _resumes.reads(record.value or b""):
            after = self._resume(entry, record, now_ms)
            if not entry.empty:
                self._job.resumed(record, still_parked=after.parked)
        elif entry.parked:
            after = parking.park(self._entries, entry, record, now_ms)
        else:
            stepped = self._step(entry, record, record.offset)
            after = stepped or (parking.park(self._entries, entry, record, now_ms) if self._job.parks else entry)
        if after is not entry:
            after.offset, after.revision, after.upkeep_ms = record.offset, 0, 0
            self._put(record.key, entry, after, now_ms)

    def _step(self, entry: Entry, record: Input, at_offset: int) -> Entry | None:
        """The entry after one input, or None if the input failed, in which case none of its outputs is sent."""
        try:
            step = self._job.apply(self, entry.body, record)
            step.check_storable()
        except Exception as error:
            # A resume may already have applied some inputs, so it cannot be begun again. The rest stay parked.
            if isinstance(error, LaterRelease) and record.offset == at_offset:
                raise
            self._report(record, at_offset, error)
            return None
        for output in step.outputs:
            self._send(output)
        if step.state is None:
            return entry
        return Entry(at_offset, due_ms=step.due_ms, body=step.state)

    def _resume(self, entry: Entry, resume: Input, now_ms: int) -> Entry:
        try:
            drop_offset = _resumes.decode(resume.value).drop_offset
        except UnreadableRecord as error:
            self._report(resume, resume.offset, error)
            return entry
        last, inputs = entry.parked_last, parking.waiting(self._entries, resume.key, entry)
        if not inputs or drop_offset not in (None, inputs[0].offset):
            return entry
        entry = replace(entry, parked_first=NOTHING_PARKED, parked_last=NOTHING_PARKED)
        for record in inputs:
            stepped = entry if record.offset == drop_offset else self._step(entry, record, resume.offset)
            if stepped is None:
                return replace(entry, parked_first=record.offset, parked_last=last)
            entry = stepped
            parking.clear(self._entries, record, resume.offset, now_ms)
        return entry

    def _put(self, key: bytes, before: Entry, after: Entry, now_ms: int) -> None:
        self._entries.put(STATE + key, after, now_ms)
        self.parked_keys += after.parked - before.parked
        if after.due_ms != before.due_ms or before.parked:
            self._timers.moved(STATE + key, after.due_ms, now_ms)

    def _report(self, record: Input, at_offset: int, error: Exception) -> None:
        job, key = self._job, record.key[:200].decode(errors="backslashreplace")
        name = "input_parked" if job.parks else "input_set_aside"
        place = f"{job.source.name} partition {self.partition}, offset {record.offset}"
        _FAULTS.labels(job.service).inc()
        tracing.note({"error.type": type(error).__name__}, failed=True)
        log.error(name, place=place, exc_info=error, **about(key))
        alert = Alert(
            id=f"{job.service}/{self.partition}/{at_offset}",
            name=name,
            key=key,
            at_ms=record.timestamp_ms,
            message=f"{job.service} could not apply {place}: {type(error).__name__}: {error}"[:500],
        )
        self._send(to_ledger(alert))
