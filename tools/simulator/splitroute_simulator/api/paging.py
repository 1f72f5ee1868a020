"""Pages of a list: newest first, and lagging behind writes."""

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


def page(
    world: World,
    call: Call,
    table: Table[EntityT],
    ids: Sequence[str],
    shape: Callable[[EntityT], Json],
    *,
    excluding: Container[str] = (),
    too_many: str = "may not be greater than",
) -> Json:
    """Answer a list call from `ids`, which are oldest first."""
    count = _integer(call, "count", COUNT_DEFAULT)
    skip = _integer(call, "skip", 0)
    if count < 1:
        raise Refusal("The count must be at least 1.", field="count")
    if count > COUNT_MAX:
        raise Refusal(f"The count {too_many} {COUNT_MAX}.", field="count")
    if skip < 0:
        raise Refusal("The skip must be at least 0.", field="skip")

    def created_at(entity_id: str) -> float:
        return table[entity_id].created_at

    oldest = bisect_left(ids, float(_integer(call, "from", 0)), key=created_at)
    end = min(
        bisect_left(ids, _integer(call, "to", int(world.now)) + 1.0, key=created_at),
        bisect_right(ids, world.now - world.switches.list_lag_s, key=created_at),
    )
    positions = range(end - 1, oldest - 1, -1)
    if excluding:
        chosen = list(islice((at for at in positions if ids[at] not in excluding), skip, skip + count))
    else:
        chosen = list(positions[skip : skip + count])
    return shapes.collection([shape(table[ids[at]]) for at in chosen])


def _integer(call: Call, name: str, default: int) -> int:
    text = call.parameter(name)
    if text is None:
        return default
    if not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise Refusal(f"The {name} must be an integer.", field=name)
    return int(text)
