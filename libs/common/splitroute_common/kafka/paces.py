"""When each busy stream's batches leave.

They leave on beats of the wall clock, in the order below. So the inbox's writers write together, the engine takes all
of it in one fetch, and a command waits once and not at every hop. Clocks that disagree only add to the waits.
"""

import math
from typing import NamedTuple

_BEAT_S = 0.128


class Pace(NamedTuple):
    """The beat is `beat_s_max` from `busy_records_per_s` up, and shorter below. A batch leaves `after_s` past it.

    A producer's batch leaves before its beat once it has `full_records`.
    """

    beat_s_max: float = _BEAT_S
    busy_records_per_s: float = 300
    after_s: float = 0
    full_records: float = math.inf


AT_ONCE = Pace(0)
NEWS = Pace()
# A webhook waits for Kafka alone, so the beat would be all that limits a sender with a fixed number in flight.
WEBHOOKS = Pace(full_records=200)  # two records each
# Behind the webhooks, or an acceptance would often overtake the capture that it follows, and be refused.
COMMANDS = Pace(after_s=0.008)
DECISIONS = Pace(busy_records_per_s=600, after_s=0.024)
QUERIES = Pace(busy_records_per_s=100, after_s=0.04)
BOOKS = Pace(busy_records_per_s=80, after_s=0.1)
CALLS = Pace(_BEAT_S / 8)  # the engine has gathered them already

# No caller waits for these.
CLAIMS = Pace(2 * _BEAT_S, busy_records_per_s=100)
REFUNDS = Pace(2 * _BEAT_S, busy_records_per_s=20)
NOTICES = Pace(2 * _BEAT_S, busy_records_per_s=80)
NOTES = Pace(8 * _BEAT_S, busy_records_per_s=150)
