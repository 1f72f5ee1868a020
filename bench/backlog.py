"""Times engines as they drain an inbox that filled while they stood still."""

import signal
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

import click
from engine_rig import Rig, Row, open_rig
from played import DELIVERED, Played, interleaved, key_of

from splitroute_common.kafka.producer import ANY_PARTITION
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.news import TimerFired
from splitroute_schemas.policy import Gate

_MIX = {DELIVERED: 17, "pay reject": 2, "pay accept assign cancel": 1}


@click.command(context_settings={"show_default": True})
@click.option("--inputs", type=click.IntRange(1000, 2_000_000), default=500_000, help="Rounded up to whole orders.")
@click.option("--engines", "counts", type=click.Choice([1, 2, 3, 4, 6]), multiple=True, default=(1,))
@click.option("--open", "open_at_once", type=click.IntRange(1), default=2000, help="Orders whose inputs interleave.")
def main(inputs: int, counts: Sequence[int], open_at_once: int) -> None:
    """Drain whole orders' inputs with each number of engines, and with one also inputs that decide nothing."""
    mix = [order for steps, share in _MIX.items() for order in [Played(steps)] * share]
    orders: list[Played] = []
    total = 0
    for order in cycle(mix):
        orders.append(order)
        if (total := total + len(order.inputs)) >= inputs:
            break
    click.echo(f"{total:,} inputs of {len(orders):,} orders. Memory is the largest engine's RSS, in MB.")
    click.echo(f"{'':10}{'engines':>8}{'inputs/s':>10}{'CPU µs':>8}{'at 1/10':>9}{'at end':>8}{'peak':>6}  CPU s each")
    for count in counts:
        with open_rig() as rig:
            for _ in range(count):
                rig.add_engine(session_timeout_s=60).start()
            rig.share_partitions()
            if count == 1:
                timer = encode(TimerFired(at_ms=0, gate=Gate()))
                _drain(
                    rig, "nothing", ((b"none-%d" % number, timer, ANY_PARTITION) for number in range(total)), events=0
                )
            records = interleaved(_copies(orders), open_at_once, max(len(order.inputs) for order in mix))
            _drain(rig, "orders", records, events=sum(order.events for order in orders))


def _copies(orders: Sequence[Played]) -> Iterator[list[Row]]:
    copiers = {order: order.copier([encode(given) for given in order.inputs]) for order in set(orders)}
    for number, order in enumerate(orders):
        key = key_of(number)
        yield [(key, value, ANY_PARTITION) for value in copiers[order].copy(key)]


def _drain(rig: Rig, name: str, records: Iterable[Row], events: int) -> None:
    """The clock stops when the last input's outputs and state are in Kafka."""
    for engine in rig.engines:
        engine.signal(signal.SIGSTOP)
    try:
        rig.forget_peaks()
        first = sum(rig.ends(topics.INBOX))
        rig.write(topics.INBOX, records)
        ends, cpu_before, began = rig.ends(topics.INBOX), rig.cpu_seconds(), time.monotonic()
    finally:
        for engine in rig.engines:
            engine.signal(signal.SIGCONT)
    count = sum(ends) - first
    rig.wait(lambda: sum(rig.positions()) >= first + count // 10)
    early_mb = rig.resident_mb()
    rig.wait(lambda: all(position >= end for position, end in zip(rig.positions(), ends, strict=True)))
    rate = count / (time.monotonic() - began)
    cpu = [after - before for before, after in zip(cpu_before, rig.cpu_seconds(), strict=True)]
    if (written := sum(rig.ends(topics.PAYMENT_EVENTS))) != events:
        raise click.ClickException(f"{written:,} events were written, and those orders have {events:,}")
    memory = f"{early_mb:9.0f}{rig.resident_mb():8.0f}{rig.peak_mb():6.0f}"
    each = " ".join(f"{seconds:.1f}" for seconds in cpu)
    click.echo(f"{name:10}{len(cpu):8}{rate:10,.0f}{1e6 * sum(cpu) / count:8.0f}{memory}  {each}")


if __name__ == "__main__":
    main()
