"""Measures how late timers are, with many orders open."""

import statistics
import time
from collections.abc import Iterator, Sequence

import click
from engine_rig import PARTITIONS, Row, open_rig
from played import Played, key_of

from splitroute_common.clock import now_ms
from splitroute_common.kafka.producer import ANY_PARTITION
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.commands import PlaceOrder
from splitroute_schemas.events import PaymentEvent

_STEADY_S = 10
_PLACED_A_SECOND_MIN = 2500


@click.command(context_settings={"show_default": True})
@click.option("--orders", type=click.IntRange(2000, 500_000), default=50_000)
@click.option("--rate", type=click.IntRange(1, 150), default=100, help="Timers a second in the steady part.")
@click.option("--within", "within_s", type=click.FloatRange(0), default=5, help="Seconds in which the rest come due.")
def main(orders: int, rate: int, within_s: float) -> None:
    """Place orders that are never paid. Some expire at a steady rate, and then all the others together."""
    steady = rate * _STEADY_S
    with open_rig() as rig:
        rig.add_engine().start()
        rig.share_partitions()
        first_ms = now_ms() + 3000 + 1000 * orders // _PLACED_A_SECOND_MIN
        due_ms = [first_ms + 1000 * n // rate for n in range(steady)]
        due_ms += [due_ms[-1] + 2000 + int(1000 * within_s * n / (orders - steady)) for n in range(orders - steady)]
        expiry_ms: dict[str, int] = {}
        rig.write(topics.INBOX, _placed(due_ms, expiry_ms))
        rig.wait(lambda: sum(rig.positions()) >= orders)
        if now_ms() > first_ms:
            raise click.ClickException("the first timer was due before the last order was placed")
        time.sleep((due_ms[-1] - now_ms()) / 1000)
        rig.wait(lambda: sum(rig.positions()) >= max(2 * orders, sum(rig.ends(topics.INBOX))))
        messages, peak_mb = rig.read(topics.PAYMENT_EVENTS, [0] * PARTITIONS), rig.peak_mb()

    decoder, due_at_ms, late_ms = Decoder(PaymentEvent), dict[str, int](), dict[str, int]()
    for message in messages:
        event = decoder.decode(message.value())
        if event.name == "order_placed":
            due_at_ms[event.key] = event.at_ms + expiry_ms[event.key]
        else:
            late_ms[event.key] = message.timestamp()[1] - due_at_ms[event.key]
    if len(late_ms) != orders or min(late_ms.values()) < 0:
        raise click.ClickException(
            f"of {orders:,} orders, {sum(ms >= 0 for ms in late_ms.values()):,} expired when due"
        )
    late = [late_ms[key] for key in expiry_ms]
    click.echo(f"{orders:,} open orders, with a peak RSS of {peak_mb:.0f} MB.")
    click.echo("From a timer's time until its event is sent, in ms:")
    click.echo(f"{'':24}{'median':>8}{'99%':>8}{'most':>8}")
    for name, part in {
        f"{rate} a second": late[:steady],
        f"{orders - steady:,} in {within_s:g} s": late[steady:],
    }.items():
        click.echo(f"{name:24}{statistics.median(part):8.0f}{sorted(part)[len(part) * 99 // 100]:8}{max(part):8}")


def _placed(due_ms: Sequence[int], expiry_ms: dict[str, int]) -> Iterator[Row]:
    """Notes each order's time to expiry, which runs from the broker's stamp."""
    [place] = Played("").inputs
    assert isinstance(place, PlaceOrder)
    for number, at_ms in enumerate(due_ms):
        key = key_of(number)
        place.policy.unpaid_expiry_ms = expiry_ms[key.decode()] = at_ms - now_ms()
        yield key, encode(place), ANY_PARTITION


if __name__ == "__main__":
    main()
