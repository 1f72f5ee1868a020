"""Pages of a list, which lags behind writes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Sequence
from itertools import islice

from splitroute_simulator import shapes
from splitroute_simulator.api.call import Call
from splitroute_simulator.protocol import Json, Refusal
from splitroute_simulator.world import EntityT, Table, World

COUNT_DEFAULT = 10
COUNT_MAX = 100

_TOO_MANY = "may not be greater than"


def page(
    world: World,
    call: Call,
    table: Table[EntityT],
    ids: Sequence[str],
    shape: Callable[[EntityT], Json],
    *,
    excluding: Container[str] = (),
    too_many: str = _TOO_MANY,
) -> Json:
    """Answer a list call from `ids`, which are oldest first."""
    count, skip = count_and_skip(call, COUNT_MAX, too_many)
    switches = world.switches

    def created_at(entity_id: str) -> float:
        return table[entity_id].created_at

    # Bounds compare with `created_at` as it is shown, in whole seconds.
    from_s = _integer(call, "from", -1) + (switches.list_bounds in ("exclusive", "to_only"))
    before_s = _integer(call, "to", int(world.now) + 1) + (switches.list_bounds in ("inclusive", "to_only"))
    end = min(
        bisect_left(ids, float(before_s), key=created_at),
        bisect_right(ids, world.now - switches.list_lag_s, key=created_at),
    )
    positions = range(bisect_left(ids, float(from_s), key=created_at), end)
    if switches.list_order == "newest_first":
        positions = positions[::-1]
    if excluding:
        chosen = list(islice((at for at in positions if ids[at] not in excluding), skip, skip + count))
    else:
        chosen = list(positions[skip : skip + count])
    return shapes.collection([shape(table[ids[at]]) for at in chosen])


def count_and_skip(call: Call, count_max: int, too_many: str = _TOO_MANY) -> tuple[int, int]:
    count = _integer(call, "count", COUNT_DEFAULT)
    skip = _integer(call, "skip", 0)
    if count < 1:
        raise Refusal("The count must be at least 1.", field="count")
    if count > count_max:
        raise Refusal(f"The count {too_many} {count_max}.", field="count")
    if skip < 0:
        raise Refusal("The skip must be at least 0.", field="skip")
    return count, skip


def _integer(call: Call, name: str, default: int) -> int:
    text = call.parameter(name)
    if text is None:
        return default
    if not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise Refusal(f"The {name} must be an integer.", field=name)
    return int(text)
