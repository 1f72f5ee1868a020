"""Whatever a crash or a paused former owner leaves in a changelog, recovery ends in the same place."""

import random
from types import SimpleNamespace

import pytest

from splitroute_common.durable import catch_up, rocks
from splitroute_common.durable.checkpoint import VERSION_HEADER
from splitroute_common.durable.entries import POSITION, STATE
from splitroute_common.durable.entry import OVERHEAD_BYTES, Change, Entry, version_of
from splitroute_common.durable.job import Input
from splitroute_common.durable.store import TIMERS, PartitionStore
from splitroute_common.settings import CannotStart
from splitroute_schemas.codec import encode
from splitroute_schemas.news import Resume
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.topics import REWRITE_AFTER_MS, TOMBSTONE_RETENTION_MS

KEYS = (b"a", b"b", b"c")
DROP = b"stands for dropping the key's oldest poison"
VALUES = (b"x", b"y", b"z", b"ask", b"delete", b"poison", b"poison", encode(Resume()), DROP, DROP)


def compacted(changelog):
    return [change for change in {change.key: change for change in changelog}.values() if change.value is not None]


def as_records(changelog):
    """As a checkpoint writes them: only a removal has its version in a header."""
    return [
        SimpleNamespace(
            offset=offset, timestamp=1, key=key, value=value, headers=[] if value else [(VERSION_HEADER, version)]
        )
        for offset, (key, version, value) in enumerate(changelog)
    ]


def caught_up(store, records):
    catching_up = catch_up.CatchUp(store)
    catching_up.add(records)
    catching_up.finish()
    return store


@pytest.mark.parametrize("seed", range(6))
def test_a_changelog_cut_short_anywhere_replays_to_the_same_state_and_outputs(new_worker, seed):
    chance = random.Random(seed)
    script = [(chance.choice(KEYS), chance.choice(VALUES)) for _ in range(45)]
    # Unparks everything in the end, so that a lost parked input shows in the state.
    script += [(key, DROP) for key in KEYS for _ in range(script.count((key, b"poison")))]
    inputs, poisons = [], {key: [] for key in KEYS}
    for offset, (key, value) in enumerate(script):
        if value == b"poison":
            poisons[key].append(offset)
        sent = encode(Resume(drop_offset=poisons[key].pop(0) if poisons[key] else 0)) if value == DROP else value
        inputs.append(Input(key, sent, offset, offset))
    first, heir, sent_before_change = new_worker(), new_worker(), []
    for start in range(0, len(inputs), 12):
        first.shard.apply(inputs[start : start + 12], first.now_ms)
        first.wait(chance.choice((0, REWRITE_AFTER_MS)))
        sent_before_change += [len(first.sent)] * len(first.save())

    for cut, sent in enumerate([0, *sent_before_change]):
        heir.wipe_and_recover(first.changelog[:cut])
        heir.shard.apply(inputs, heir.now_ms)

        assert [heir.shard.state(key) for key in KEYS] == [first.shard.state(key) for key in KEYS], cut
        assert heir.shard.parked_keys == 0, cut
        for key in {output.key for output in first.sent + heir.sent}:
            read = [output for output in first.sent[:sent] + heir.sent if output.key == key]
            once = [output for place, output in enumerate(read) if output not in read[:place]]
            assert once == [output for output in first.sent if output.key == key], cut


def test_a_stale_record_loses_to_a_newer_one_and_the_rewrite_protects_it_from_compaction(new_worker):
    paused, owner = new_worker(), new_worker()
    paused.give(b"x")
    owner.give(b"x", b"y")
    owner.save()
    owner.changelog += paused.save()
    heir = new_worker(owner.changelog)
    assert (heir.shard.state(b"a"), heir.shard.next_offset) == (b"xy", 2)
    assert new_worker(compacted(owner.changelog)).shard.state(b"a") == b"x"

    owner.wait(REWRITE_AFTER_MS - 1)
    assert owner.save() == []
    owner.wait(1)
    owner.save()
    heir = new_worker(compacted(owner.changelog))
    assert (heir.shard.state(b"a"), heir.shard.next_offset) == (b"xy", 2)

    owner.wait(REWRITE_AFTER_MS)
    assert [change.key for change in owner.save()] == [POSITION]


def test_another_writers_records_are_left_for_the_next_recovery_to_read(worker):
    worker.give(b"x")
    worker.save()
    read_to = worker.store.read_to
    worker.changelog.append(worker.changelog[0])
    worker.give(b"y")
    worker.save()
    assert worker.store.read_to == read_to == 1


def test_a_tombstone_removes_only_what_is_older_than_it(worker, new_worker):
    worker.give(b"x", b"delete")
    worker.save()
    worker.wait(REWRITE_AFTER_MS)
    removal, position = worker.save()
    assert (removal.value, position.key) == (None, POSITION)
    assert caught_up(new_worker().store, as_records(worker.changelog)).get(STATE + b"a") is None

    worker.give(b"y")
    worker.save()
    records = as_records([*worker.changelog, removal])
    assert Entry.unpack(caught_up(new_worker().store, records).get(STATE + b"a")).body == b"y"

    records[-1].headers = []  # as an operator's tool would write it
    assert caught_up(new_worker().store, records).get(STATE + b"a") is None


def test_a_deleted_key_is_not_forgotten_while_a_replay_can_still_reach_it(worker, new_worker):
    worker.give(b"x")
    worker.save()
    worker.give(b"y", b"delete")
    worker.save()
    heir = new_worker(worker.changelog[:-1])
    heir.wait(2 * REWRITE_AFTER_MS)
    heir.save()
    heir.give(b"y", b"delete")
    assert (heir.shard.next_offset, heir.said()) == (3, [])

    heir.save()
    heir.wait(REWRITE_AFTER_MS)
    heir.save()
    assert heir.store.get(STATE + b"a") is None


def test_a_store_older_than_the_tombstones_is_discarded(worker):
    worker.give(b"x")
    worker.save()
    worker.store.discard_if_stale(worker.now_ms + DAY_MS)
    assert worker.store.read_to == 1
    worker.store.discard_if_stale(worker.now_ms + TOMBSTONE_RETENTION_MS)
    worker.restart()
    assert (worker.store.read_to, worker.shard.next_offset, worker.shard.state(b"a")) == (-1, 0, b"")


def test_a_store_built_from_another_changelog_is_refused(tmp_path):
    PartitionStore(tmp_path, "one").close()
    PartitionStore(tmp_path, "one").close()
    with pytest.raises(CannotStart, match="another changelog"):
        PartitionStore(tmp_path, "another")


@pytest.mark.parametrize("held_bytes", [0, 2000, 10**6])
def test_catching_up_leaves_what_writing_each_record_in_turn_would(new_worker, monkeypatch, held_bytes):
    monkeypatch.setattr(catch_up, "_HELD_BYTES_MAX", held_bytes)
    monkeypatch.setattr(catch_up, "_WRITE_CHANGES_MAX", 2)
    chance, keys, changelog = random.Random(held_bytes), [b"s%d" % number for number in range(40)], []
    for number in range(300):
        value = Entry(chance.randrange(9), due_ms=chance.randrange(99), body=b"%d" % number).pack()
        changelog.append(Change(chance.choice(keys), version_of(value), None if chance.random() < 0.2 else value))
    plain, store = new_worker(changelog).store, new_worker().store
    catching_up, records = catch_up.CatchUp(store), as_records(changelog)
    for start in range(0, 300, 10):
        catching_up.add(records[max(0, start - 5) : start + 10])  # some are fetched again
    assert (store.read_to, catching_up.read_to) == (-1, 299)
    catching_up.finish()
    assert store.read_to == 299
    assert [store.get(key) for key in keys] == [plain.get(key) for key in keys]
    assert store.take_due(TIMERS, 99, 99) == plain.take_due(TIMERS, 99, 99)


def test_the_stores_of_a_process_share_one_limit_on_their_write_buffers(new_worker, monkeypatch):
    monkeypatch.setattr(rocks, "_WRITE_BUFFERS_BYTES_MAX", 1_000_000)
    workers = [new_worker() for _ in range(3)]
    for worker, size in zip(workers, (300_000, 600_000, 200_000), strict=True):
        worker.give(b"grow %d" % size)
        worker.save()
    entries = [worker.store._db.property_int_value("rocksdb.num-entries-active-mem-table") for worker in workers]
    assert [count > 0 for count in entries] == [True, False, True]
    assert [len(worker.shard.state(b"a")) for worker in workers] == [300_000, 600_000, 200_000]


def test_what_is_unsaved_is_counted_by_its_latest_size(worker):
    worker.give(b"grow 50000", b"grow 9000")
    worker.give(b"grow 1000", key=b"b")
    assert worker.shard.unsaved_bytes == 10_000 + 2 * OVERHEAD_BYTES
    worker.shard.begin_save(worker.now_ms)
    assert (worker.shard.unsaved_bytes, len(worker.shard.state(b"a"))) == (0, 9000)
