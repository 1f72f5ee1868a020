"""A toy job, and a worker that runs it on real RocksDB with a list for its changelog."""

import asyncio
from types import SimpleNamespace

import pytest
from structlog.testing import capture_logs

from splitroute_common.durable.job import Input, Job, Step
from splitroute_common.durable.shard import Shard
from splitroute_common.durable.store import PartitionStore
from splitroute_common.host import Host
from splitroute_common.kafka.producer import Outgoing
from splitroute_schemas import topics


class Toy(Job):
    """Appends each input to its key's state and announces the result. A few words do something else."""

    service = "split-engine"
    source = topics.INBOX
    changelog = topics.ENGINE_STATE
    parks = True

    def __init__(self):
        self.mended = False
        self.rung = []

    def apply(self, shard, state, record):
        word, _, number = record.value.partition(b" ")
        if word == b"poison" and not self.mended:
            raise ValueError("poison")
        if word == b"timer":
            return Step(state or b"t", int(number))
        if word == b"grow":
            return Step(bytes(int(number)))
        if word == b"shout":
            return Step(state, outputs=[Outgoing(topics.PAYMENT_EVENTS, record.key, bytes(int(number)))])
        after = {b"delete": b"", b"ask": None}.get(word, state + word)
        said = b"%d:%s" % (record.offset, state if after is None else after)
        return Step(after, outputs=[Outgoing(topics.PAYMENT_EVENTS, record.key, said)])

    def ring(self, shard, key, now_ms):
        self.rung.append(key)


class Worker:
    def __init__(self, store, job, changelog):
        self.store, self.job = store, job
        self.now_ms = 1_000_000
        self._recover(changelog)

    def wipe_and_recover(self, changelog):
        """Much quicker than opening another RocksDB."""
        self.now_ms += topics.TOMBSTONE_RETENTION_MS
        self.store.discard_if_stale(self.now_ms)
        assert self.store.read_to == -1
        self._recover(changelog)

    def _recover(self, changelog):
        self.changelog, self.sent = list(changelog), []
        self.store.write(self.changelog, len(self.changelog) - 1, self.now_ms)
        self.restart()

    def restart(self, source_id="source"):
        self.shard = Shard(self.job, 0, self.store, source_id=source_id, send=self.sent.append)

    def give(self, *values, key=b"a"):
        first = self.shard.next_offset
        self.shard.apply([Input(key, value, first + n, 5) for n, value in enumerate(values)], self.now_ms)

    def save(self):
        changes = self.shard.begin_save(self.now_ms)
        if changes:
            self.changelog += changes
            self.shard.end_save(changes, len(self.changelog) - 1, self.now_ms)
        return changes

    def wait(self, milliseconds):
        """Returns the keys whose timers rang."""
        self.now_ms += milliseconds
        self.job.rung = []
        self.shard.tick(self.now_ms)
        return self.job.rung

    def said(self, topic=topics.PAYMENT_EVENTS):
        return [output.value for output in self.sent if output.topic is topic]


class FakeProducer:
    """Stores what was sent only when it is acknowledged, after awaiting `before_storing`."""

    def __init__(self):
        self.unsent, self.stored = [], []
        self.acknowledgements = 0
        self.send = self.unsent.append

    @property
    def backlog(self):
        return len(self.unsent)

    async def before_storing(self):
        await asyncio.sleep(0)

    async def acknowledged(self):
        self.acknowledgements += 1
        await self.before_storing()
        for record in self.unsent:
            if record.on_offset:
                record.on_offset(sum(earlier.topic is record.topic for earlier in self.stored))
            self.stored.append(record)
        self.unsent.clear()


@pytest.fixture(autouse=True)
def logged():
    """Left unconfigured, structlog takes seconds to draw each traceback."""
    with capture_logs() as lines:
        yield lines


@pytest.fixture
def toy():
    return Toy()


@pytest.fixture
def new_worker(tmp_path):
    """Makes a worker with an empty disk, which recovers from the changes given."""
    stores = []

    def new(changelog=(), job=None):
        stores.append(PartitionStore(tmp_path / f"store-{len(stores)}", "changelog"))
        return Worker(stores[-1], job or Toy(), changelog)

    yield new
    for store in stores:
        store.close()


@pytest.fixture
def worker(new_worker):
    return new_worker()


@pytest.fixture
def producer():
    return FakeProducer()


@pytest.fixture
async def host():
    host = Host()
    yield host
    await host._cancel_tasks()


@pytest.fixture
def until():
    async def until(condition):
        async with asyncio.timeout(90):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    return until


@pytest.fixture
def clock(monkeypatch):
    """Gives a module clocks that only the test moves."""

    def clock(module):
        fake = SimpleNamespace(now=100.0, monotonic=lambda: fake.now, time=lambda: fake.now + 1000)
        monkeypatch.setattr(module, "time", fake)
        return fake

    return clock
