"""The `splitroute` command with the guard taken out, to show that the fault test can fail.

As in stock Faust, an offset is committed when its record has been handled, whether or not the state is saved yet,
and a new owner goes on from the committed offset. The rest, including the changelog and the claims, is left alone.
"""

import asyncio
from contextlib import suppress
from unittest.mock import patch

from aiokafka.errors import KafkaError

from splitroute_cli.main import main
from splitroute_common.durable.agent import DurableAgent
from splitroute_common.durable.shard import Shard

_apply, _receive, _commit = Shard.apply, DurableAgent.receive, DurableAgent._commit


def apply_whatever_comes(shard, records, now_ms):
    shard.next_offset = max(shard.next_offset, records[0].offset)
    _apply(shard, records, now_ms)


def receive_and_commit(agent, partition, records):
    _receive(agent, partition, records)
    agent._host.spawn(_commit(agent, {partition: records[-1].offset + 1}))


async def commit_nothing(agent, positions):
    return True


async def seek_to_committed(agent, shard):
    while shard.owned:
        with suppress(KafkaError):  # as in the real one, another rebalance can take the partition meanwhile
            return await agent._consumer.seek_to_committed()
        await asyncio.sleep(0.5)
    return None


async def never_rewind(agent, shard):
    pass


if __name__ == "__main__":
    # `patch` refuses a name that is gone, so a rename cannot leave the guard in by accident.
    with (
        patch.object(Shard, "apply", apply_whatever_comes),
        patch.multiple(
            DurableAgent,
            receive=receive_and_commit,
            _commit=commit_nothing,
            _seek=seek_to_committed,
            _rewind_if_skipped=never_rewind,
        ),
    ):
        main(prog_name="splitroute")
