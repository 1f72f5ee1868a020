"""The engine's notes for timelines, which may gather but must reach Kafka before their inputs are saved."""

import pytest

from splitroute_common.durable.job import Input
from splitroute_common.durable.shard import Shard
from splitroute_common.durable.store import PartitionStore
from splitroute_common.kafka.pacer import Pacer
from splitroute_engine.app import Engine
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.commands import Amounts, Caller, PlaceOrder, Terms
from splitroute_schemas.operations import Activities
from splitroute_schemas.policy import OrderPolicy, Timing

TERMS = Terms(number="1", customer_id="c", restaurant_id="r", payment_method="online", amounts=Amounts(food=10_000))
PLACE = encode(PlaceOrder(caller=Caller(), terms=TERMS, policy=OrderPolicy(timing=Timing())))


@pytest.mark.parametrize(("wait_s", "sent_at_once"), [(0, [(0, "a"), (1, "b")]), (1, [])], ids=["idle", "busy"])
def test_notes_are_sent_at_once_when_idle_and_always_before_a_save(tmp_path, monkeypatch, wait_s, sent_at_once):
    monkeypatch.setattr(Pacer, "wait_s", lambda _: wait_s)
    engine, sent = Engine(None, None), []
    stores = [PartitionStore(tmp_path / name, "changelog") for name in "ab"]
    shards = [Shard(engine, place, store, source_id="inbox", send=sent.append) for place, store in enumerate(stores)]

    def noted():
        records = [(each.partition, each.value) for each in sent if each.topic is topics.ACTIVITY]
        return [(place, entry.key) for place, value in records for entry in Decoder(Activities).decode(value).entries]

    for shard, key in zip(shards, (b"a", b"b"), strict=True):
        shard.apply([Input(key, PLACE, 0, 1000)], 1000)
    assert noted() == sent_at_once

    for shard in shards:
        shard.begin_save(1000)
        shard.store.close()
    assert noted() == [(0, "a"), (1, "b")]
