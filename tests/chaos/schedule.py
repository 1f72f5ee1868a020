"""Which faults a seed gives, and when."""

import random
from collections.abc import Callable
from typing import NamedTuple

from chaos import outside_faults, service_faults
from chaos.installation import REPLICATED, STATEFUL
from splitroute_cli.services import PIPELINE
from splitroute_stack.kafka_cluster import BROKERS

ROLLING_GAP_S = 10

_GAP_S = 5.5
_LENGTH_S_MIN = 240


class Fault(NamedTuple):
    """Faults in one `lane` take turns. Those in different lanes overlap."""

    kind: str
    strike: Callable
    target: str
    lane: str

    @property
    def compacts(self):
        return self.strike is service_faults.compact_and_wipe

    @property
    def may_replace_a_living_owner(self):
        pauses_an_owner = self.strike is service_faults.pause and self.target in STATEFUL
        return pauses_an_owner or self.strike is outside_faults.kill_broker


class Schedule(NamedTuple):
    length_s: float
    faults: list[tuple[float, Fault]]


def _on_each(services, kind, strike):
    return [Fault(kind, strike, service, service) for service in services]


_COMPACTIONS = _on_each(STATEFUL, "compact and wipe", service_faults.compact_and_wipe)
# One lane for these three, since money is shown to move without PostgreSQL only while Razorpay is there.
_RAZORPAY_AWAY = Fault("Razorpay away", outside_faults.take_razorpay_away, "", "outside")
_ONCE = [
    Fault("Razorpay silent", outside_faults.silence_razorpay, "", "outside"),
    *(Fault("unreadable record", outside_faults.write_unreadable, name, name) for name in outside_faults.INPUT_TOPICS),
]
_REPEATABLE = [
    *_on_each(PIPELINE, "SIGKILL", service_faults.kill),
    *_on_each(PIPELINE, "SIGSTOP", service_faults.pause),
    *_on_each(PIPELINE, "SIGTERM", service_faults.terminate),
    *_on_each(STATEFUL, "wipe", service_faults.wipe),
    *_on_each(REPLICATED, "scale out and in", service_faults.scale_out_and_in),
    *(Fault("kill broker", outside_faults.kill_broker, str(node), "kafka") for node in range(1, BROKERS + 1)),
    Fault("stop PostgreSQL", outside_faults.stop_postgres, "", "outside"),
]
FAULTS_MIN = len(_COMPACTIONS) + 1 + len(_ONCE) + len(_REPEATABLE)


def every_kind(count, seed):
    dice, length_s = random.Random(f"schedule {seed}"), max(count * _GAP_S, _LENGTH_S_MIN)
    faults = [*_COMPACTIONS, _RAZORPAY_AWAY, *_ONCE]
    while len(faults) < count:
        faults += dice.sample(_REPEATABLE, min(len(_REPEATABLE), count - len(faults)))

    def share_of_the_run(fault):
        if fault.compacts:
            return dice.uniform(0.1, 0.17)
        if fault is _RAZORPAY_AWAY:
            return dice.uniform(0.25, 0.45)
        return dice.uniform(0.2 if fault.may_replace_a_living_owner else 0.01, 0.97)

    return Schedule(length_s, sorted(((share_of_the_run(f) * length_s, f) for f in faults), key=lambda each: each[0]))


def rolling(count):
    [fault] = _on_each(["split-engine"], "replace", service_faults.replace)
    return Schedule((count + 1) * ROLLING_GAP_S, [(turn * ROLLING_GAP_S, fault) for turn in range(1, count + 1)])
