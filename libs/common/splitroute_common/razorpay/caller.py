"""Carries out the engine's calls: many orders' at once, one order's in turn, and each write at most once."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from typing import Any, NamedTuple, get_args

from prometheus_client import Counter, Gauge, Histogram

from splitroute_common import tracing
from splitroute_common.alerts import to_ledger
from splitroute_common.clock import now_ms
from splitroute_common.durable.agent import DurableAgent
from splitroute_common.durable.job import Input, Job, Step
from splitroute_common.durable.shard import Shard
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.live_settings import LiveSettings
from splitroute_common.logs import about, log
from splitroute_common.razorpay.errors import OutcomeUnknown, RazorpayError
from splitroute_common.razorpay.lane import Lane
from splitroute_common.razorpay.text import safe_text
from splitroute_common.settings import AgentSettings, RazorpaySettings
from splitroute_schemas import topics
from splitroute_schemas.calls import PAUSABLE_CALLS, REPEATABLE_CALLS, Call, CallResult, CreditWallet, Outcome
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.news import Alert
from splitroute_schemas.operations import Activities, Activity, LanePause
from splitroute_schemas.policy import HOUR_MS, MINUTE_MS
from splitroute_schemas.topics import Topic

# Takes the order's or payee's key and the call. Raises a RazorpayError, or returns what it learnt.
Handler = Callable[[str, Any], Awaitable[CallResult]]

CLAIM_KEPT_MS = HOUR_MS

_WAITING_CALLS_MAX = 10_000
_FINISH_TIMEOUT_S = 20
_CALLS = Counter("splitroute_gateway_calls", "Calls for the engine, by outcome", ["call", "outcome"])
_SECONDS = Histogram(
    "splitroute_gateway_call_seconds",
    "How long a call took, once its turn had come",
    ["call"],
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30),
)
_PAUSED = Gauge("splitroute_lane_paused", "1 while an outage at Razorpay holds calls back", ["service"])


class CallerSettings(AgentSettings, RazorpaySettings):
    pass


class _PartitionLost(Exception):
    pass


class _Waiting(NamedTuple):
    shard: Shard
    offset: int
    call: Call
    trace: str


def result_of(call: Call, outcome: Outcome = "done", error: str = "", **learnt: Any) -> CallResult:
    return CallResult(dispatch_id=call.dispatch.id, outcome=outcome, error=error and safe_text(error), **learnt)


def _paused(call: Call) -> CallResult:
    return result_of(call, "expired", paused=True)


async def reason_not_to_call(
    key: str, call: Call, claim: Callable[[bytes, int], Awaitable[bool]], clock_ms: Callable[[], int], *, has_turn: bool
) -> CallResult | None:
    """The result to send instead of making the call, if any. `claim` is False if the name is already taken."""
    if not isinstance(call, REPEATABLE_CALLS):
        name, forgotten_ms = f"{key} {call.dispatch.id}".encode(), call.dispatch.deadline_ms + CLAIM_KEPT_MS
        if clock_ms() > forgotten_ms - 10 * MINUTE_MS or not await claim(name, forgotten_ms):
            return result_of(call, "unknown", "the call may have been made before a restart")
    # The claim is ours alone, so a call that we do not make now is never made.
    if not has_turn or clock_ms() > call.dispatch.deadline_ms:
        return result_of(call, "expired", "the call's turn did not come in time")
    return None


async def attempt(handler: Handler, key: str, call: Call) -> tuple[CallResult, RazorpayError | None]:
    try:
        async with asyncio.timeout(call.dispatch.timeout_ms / 1000):
            return await handler(key, call), None
    except RazorpayError as error:
        failure = error
    except TimeoutError:
        failure = OutcomeUnknown("Razorpay did not answer in time", outage=True)
    except Exception as error:
        log.error("call_crashed", call=type(call).__name__, exc_info=error, **about(key))
        failure = OutcomeUnknown(f"the agent failed with {type(error).__name__}")
    return result_of(call, failure.outcome, str(failure)), failure


class Caller(Job):
    """Its only state is its claims. Its position is the oldest call whose result has not been sent."""

    pace = paces.CALLS

    def __init__(
        self,
        host: Host,
        settings: CallerSettings,
        producer: Producer,
        *,
        source: Topic,
        changelog: Topic,
        handlers: Mapping[type[Call], Handler],
        live: LiveSettings,
    ) -> None:
        self.service, self.source, self.changelog = source.readers[0], source, changelog
        self._host = host
        self._producer = producer
        self._handlers = handlers
        self._live = live
        self._calls = Decoder[Call](*handlers)
        self._lane = Lane(settings.razorpay_concurrency, settings.razorpay_calls_per_second, self._report_outage)
        self._agent = DurableAgent(host, settings, self, producer)
        self._queues: dict[bytes, deque[_Waiting]] = {}
        self._waiting = 0
        self._calling = 0
        self._finishing = False
        _PAUSED.labels(self.service).set_function(lambda: self._lane.paused)
        # All are made now, since `increase` would miss a series' first count.
        self._seconds = {kind: _SECONDS.labels(kind.__name__) for kind in handlers}
        outcomes = (*get_args(Outcome), "paused")
        self._counts = {(kind, each): _CALLS.labels(kind.__name__, each) for kind in handlers for each in outcomes}

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._agent.running()

    def apply(self, shard: Shard, state: bytes, record: Input) -> Step:
        key, call = record.key.decode(), self._calls.decode(record.value)
        shard.hold(record.offset)
        self._waiting += 1
        if record.key not in self._queues:
            self._queues[record.key] = deque()
            self._host.spawn(self._work_through(key))
        self._queues[record.key].append(_Waiting(shard, record.offset, call, tracing.current()))
        return Step()

    async def wait_for_room(self) -> None:
        while self._waiting > _WAITING_CALLS_MAX:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    async def finish(self) -> None:
        """Lets the calls that have begun end, so that a deploy leaves no outcome unknown."""
        self._finishing = True
        for _ in range(_FINISH_TIMEOUT_S * 20):
            if not self._calling:
                return
            await asyncio.sleep(0.05)

    async def _work_through(self, key: str) -> None:
        queue = self._queues[key.encode()]
        while queue:
            shard, offset, call, trace = queue.popleft()
            with tracing.span(type(call).__name__, "CLIENT", trace, key):
                result = await self._carry_out(shard, offset, key, call) if shard.owned else None
                self._waiting -= 1
                if result is not None:  # otherwise it is left for the partition's next owner
                    self._answer(key, call, result)
                    shard.release(offset)
        del self._queues[key.encode()]

    def _answer(self, key: str, call: Call, result: CallResult) -> None:
        self._producer.send(Outgoing(topics.INBOX, key.encode(), encode(result)))
        outcome = "paused" if result.paused else result.outcome
        failed = outcome not in ("done", "paused")
        self._counts[type(call), outcome].inc()
        if tracing.on:
            tracing.note({"splitroute.outcome": outcome}, failed=failed)
        if failed:
            log.warning("call_failed", call=type(call).__name__, outcome=outcome, error=result.error, **about(key))

    async def _carry_out(self, shard: Shard, offset: int, key: str, call: Call) -> CallResult | None:
        handler, deadline_ms = self._handlers[type(call)], call.dispatch.deadline_ms
        if type(call) in PAUSABLE_CALLS and not self._live.caught_up.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._live.caught_up.wait(), (deadline_ms - now_ms()) / 1000)
        if isinstance(call, CreditWallet):  # does not go to Razorpay, so it need not wait for it
            return _paused(call) if self._is_paused(call) else (await attempt(handler, key, call))[0]
        paused = self._is_paused(call)
        has_turn = not paused and await self._lane.enter((deadline_ms - now_ms()) / 1000)
        self._calling += 1
        try:
            if self._finishing or not shard.owned:
                return None
            claim = partial(self._claim, shard, offset)
            held_back = await reason_not_to_call(key, call, claim, now_ms, has_turn=has_turn)
            # Only after the claim: a call that was made before a restart must not be reported as never made.
            if (paused or self._is_paused(call)) and not (held_back and held_back.outcome == "unknown"):
                return _paused(call)
            if held_back:
                return held_back
            began = time.monotonic()
            result, failure = await attempt(handler, key, call)
            self._seconds[type(call)].observe(took_s := time.monotonic() - began)
            was_out = self._lane.paused
            self._lane.report(failure, past_timeout_s=took_s - call.dispatch.timeout_ms / 1000)
            if was_out and not self._lane.paused:
                self._report_recovery()
            return result
        except _PartitionLost:
            return None
        finally:
            self._calling -= 1
            if has_turn:
                self._lane.leave()

    def _is_paused(self, call: Call) -> bool:
        """Until the settings have been read, a pause cannot be ruled out."""
        lane = PAUSABLE_CALLS.get(type(call))
        return lane is not None and (not self._live.caught_up.is_set() or self._live.get(LanePause(lane=lane)).paused)

    async def _claim(self, shard: Shard, offset: int, name: bytes, keep_until_ms: int) -> bool:
        if not shard.claim(name, offset, keep_until_ms):
            return False
        if not await self._agent.checkpoints.confirm(shard):
            raise _PartitionLost
        return True

    def _report_outage(self, error: RazorpayError) -> None:
        at_ms = now_ms()
        message = f"{self.service} is holding its calls back until Razorpay works again: {safe_text(str(error))}"
        alert = Alert(id=f"{self.service}/outage/{at_ms}", name="gateway_outage", key="", at_ms=at_ms, message=message)
        log.error("gateway_outage", error=message)
        self._producer.send(to_ledger(alert))

    def _report_recovery(self) -> None:
        at_ms = now_ms()
        over = Activity(
            key="", id=f"{self.service}/{at_ms}", at_ms=at_ms, kind="call", name="", clears="gateway_outage"
        )
        log.info("gateway_outage_ended")
        self._producer.send(Outgoing(topics.ACTIVITY, b"", encode(Activities(entries=[over]))))
