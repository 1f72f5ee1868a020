"""Orders played through the real rules, whose inputs and states can be copied under new ids."""

import base64
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise, repeat
from typing import TypeVar

from rules.marketplace import REFERENCE, Marketplace, Order
from splitroute_common.clock import now_ms
from splitroute_engine.decide import decide
from splitroute_schemas.commands import Command
from splitroute_schemas.news import GatewayNews
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.record import Record

T = TypeVar("T")

DELIVERED = "pay accept assign pick_up deliver"

_CHECKPOINT_MS = 1000
_GATEWAY_ID = re.compile(rb"(?:pay|order|trf|rfnd|rvrsl)_([A-Za-z0-9]{14})")


def key_of(number: int) -> bytes:
    """Scattered, since keys in order would spare RocksDB much of its work."""
    return b"%012x" % (number * 0x9E3779B97F4B % 16**12)


_KEY = key_of(10**9)


class Played:
    """Its steps are a minute apart. `saved` is what checkpoints would write: each state, and the time to its timer."""

    def __init__(self, steps: str) -> None:
        market = Marketplace()
        order = Order(market, _KEY.decode(), REFERENCE).change()
        for step in steps.split():
            market.wait(minutes=1)
            order.play(step)
        self.events = len(order.events())
        self.inputs: list[Record] = []
        self.saved: list[tuple[bytes, int]] = []
        state, changed_ms = b"", 0
        for key, given, at_ms in market.world.engine._inbox:
            if key != order.key:
                continue
            self.inputs.append(given)
            if (decision := decide(key, state, given, at_ms)).state:
                if at_ms - changed_ms < _CHECKPOINT_MS:
                    self.saved.pop()
                state, changed_ms = decision.state, at_ms
                self.saved.append((state, decision.due_ms - at_ms))
            if isinstance(given, Command):
                given.caller.expires_ms = now_ms() + DAY_MS

    def copier(self, values: Sequence[bytes]) -> "Copier":
        event_ids = {given.event_id.encode() for given in self.inputs if isinstance(given, GatewayNews)}
        return Copier(values, {*_GATEWAY_ID.findall(b"".join(values)), *event_ids})


class Copier:
    """Each new id is as long as the old one, so nothing is encoded again."""

    def __init__(self, values: Sequence[bytes], ids: set[bytes]) -> None:
        self._ids = ids
        self._pieces = re.split(b"(%s)" % b"|".join(map(re.escape, {_KEY, *ids})), b"".join(values))
        self._bounds = list(pairwise(accumulate(map(len, values), initial=0)))

    def copy(self, key: bytes) -> list[bytes]:
        letters, pieces = base64.b64encode(os.urandom(12 * len(self._ids)), b"xy"), self._pieces.copy()
        new = {old: letters[16 * n : 16 * n + len(old)] for n, old in enumerate(self._ids)} | {_KEY: key}
        pieces[1::2] = map(new.__getitem__, pieces[1::2])
        whole = b"".join(pieces)
        return [whole[start:end] for start, end in self._bounds]


def interleaved(orders: Iterable[list[T]], open_at_once: int, longest: int) -> Iterator[T]:
    """Each order's records in turn, spread over the time in which so many other orders begin."""
    gap = max(1, open_at_once // longest)
    stages = [deque[list[T]]() for _ in range(longest)]
    for order in chain(orders, repeat(list[T](), gap * longest)):
        waiting = order
        for step, stage in enumerate(stages):
            if step < len(waiting):
                yield waiting[step]
            stage.append(waiting)
            if len(stage) <= gap:
                break
            waiting = stage.popleft()
