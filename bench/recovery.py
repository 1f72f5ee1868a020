"""Times an engine's recovery with no disk, with its disk kept, and by a standby."""

import json
import shutil
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import click
from aiokafka.partitioner import murmur2
from engine_rig import PARTITIONS, Rig, Row, open_rig
from played import DELIVERED, Played, interleaved, key_of

from splitroute_common.clock import now_ms
from splitroute_common.durable.entries import STATE
from splitroute_common.durable.entry import Entry
from splitroute_common.kafka.producer import ANY_PARTITION
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.commands import Caller, Describe, Reply
from splitroute_schemas.news import TimerFired
from splitroute_schemas.policy import Gate

_ORDERS_ASKED = 500


@click.command(context_settings={"show_default": True})
@click.option("--orders", type=click.IntRange(_ORDERS_ASKED, 5_000_000), default=1_000_000)
@click.option("--versions", type=click.IntRange(1, 20), help="Of each order. By default, one for each of its steps.")
@click.option("--open", "open_at_once", type=click.IntRange(1), default=50_000, help="Orders whose states interleave.")
def main(orders: int, versions: int | None, open_at_once: int) -> None:
    """Recover delivered orders from a changelog in which nothing is compacted.

    Each time runs from the start of the process, or from the kill, until orders on every partition are described.
    """
    order = Played(DELIVERED)
    versions = versions or len(order.saved)
    saved = (order.saved + order.saved[-1:] * (versions - len(order.saved)))[-versions:]
    with open_rig() as rig:
        began = time.monotonic()
        rig.write(topics.ENGINE_STATE, interleaved(_copies(order, saved, orders), open_at_once, len(saved)))
        size = f"{orders * sum(len(state) for state, _ in saved) / 1e9:.2f} GB"
        click.echo(
            f"{orders:,} orders, {len(saved)} versions each, {size}, written in {time.monotonic() - began:.0f} s"
        )
        applied = encode(TimerFired(at_ms=0, gate=Gate()))  # the input that those states say they have had
        rig.write(topics.INBOX, [(b"none", applied, partition) for partition in range(PARTITIONS)])

        # Static members, as in the Helm chart.
        first, second = (rig.add_engine(standby_replicas=1, group_instance_id=f"engine-{n}") for n in (0, 1))
        click.echo(f"{'':12}{'wall s':>8}{'CPU s':>8}{'peak RSS, MB':>14}")
        _time(rig, "no disk", first.start, orders)
        first.signal(signal.SIGKILL)
        shutil.copytree(first.state_dir, second.state_dir)  # spares the standby a recovery that was just timed
        _time(rig, "disk kept", first.start, orders)
        second.start()
        rig.share_partitions()
        _time(rig, "standby", partial(first.signal, signal.SIGKILL), orders)
        click.echo(f"RocksDB takes {sum(file.stat().st_size for file in first.state_dir.rglob('*')) / 1e6:,.0f} MB")


def _copies(order: Played, saved: Sequence[tuple[bytes, int]], count: int) -> Iterator[list[Row]]:
    now = now_ms()
    entries = [
        Entry(0, revision, now + wait_ms, now + topics.REWRITE_AFTER_MS, body=state).pack()
        for revision, (state, wait_ms) in enumerate(saved)
    ]
    copier = order.copier(entries)
    for key in map(key_of, range(count)):
        partition = (murmur2(key) & 0x7FFFFFFF) % PARTITIONS
        yield [(STATE + key, value, partition) for value in copier.copy(key)]


def _time(rig: Rig, name: str, begin: Callable[[], None], orders: int) -> None:
    keys = [key_of(number * (orders - 1) // (_ORDERS_ASKED - 1)) for number in range(_ORDERS_ASKED)]
    rig.forget_peaks()
    starts, began = rig.ends(topics.REPLIES), time.monotonic()
    cpu_before = dict(zip(rig.engines, rig.cpu_seconds(), strict=True))
    begin()
    ask_ids = {f"{name} {key.decode()}".encode(): key for key in keys}
    asks = {key: Describe(caller=Caller(request_id=ask_id.decode())) for ask_id, key in ask_ids.items()}
    rig.write(topics.INBOX, [(key, encode(ask), ANY_PARTITION) for key, ask in asks.items()])
    replies: dict[bytes | None, bytes | None] = {}

    def all_answered() -> bool:
        # A replay can answer an earlier question again, so the count alone is not enough.
        if sum(rig.ends(topics.REPLIES)) - sum(starts) >= len(keys):
            replies.update({message.key(): message.value() for message in rig.read(topics.REPLIES, starts)})
        return replies.keys() >= ask_ids.keys()

    rig.wait(all_answered)
    wall_s = time.monotonic() - began
    cpu_s = sum(now - cpu_before.get(engine, 0) for engine, now in zip(rig.engines, rig.cpu_seconds(), strict=True))
    decoder = Decoder(Reply)
    for ask_id, key in ask_ids.items():
        reply = decoder.decode(replies[ask_id])
        if reply.code or json.loads(reply.data)["order_status"] != "delivered":
            raise click.ClickException(f"order {key.decode()} was not recovered as delivered: {reply}")
    click.echo(f"{name:12}{wall_s:8.1f}{cpu_s:8.1f}{rig.peak_mb():14.0f}")


if __name__ == "__main__":
    main()
