"""Gets gateway calls made at least once, and never resends a write that may have happened without looking first.

The rules say only what is needed now. Sending, waiting, looking and retrying follow from comparing that list
with the work in hand, so it does not matter in what order results, webhooks and timers arrive.
"""

from collections.abc import Iterable
from typing import Any, Protocol

from msgspec import Struct

from splitroute_engine.turn import Subject, Turn, Work
from splitroute_schemas.calls import Call, CallResult, Dispatch
from splitroute_schemas.policy import DAY_MS, HOUR_MS, Timing

_RETRY_STEPS = (1, 6, 30)
_FAILURES_BEFORE_ALERT = 3
_SILENCE_MARGIN_MS = 5000


class CallMaker(Protocol):
    def __call__(self, *, dispatch: Dispatch) -> Call: ...


class Need(Struct, gc=False):
    """`call` is None when a write is no longer wanted, but it must still be learnt whether it happened.

    `look` finds out whether `call` happened, and can be believed `lag_ms` after that call must have ended.
    """

    kind: str
    subject: str
    call: CallMaker | None
    look: CallMaker | None = None
    lag_ms: int | None = None
    delay_ms: int = 0
    not_before_ms: int = 0


def find(state: Subject, kind: str, subject: str) -> Work | None:
    for work in state.work:
        if work.kind == kind and work.subject == subject:
            return work
    return None


def may_have_happened(state: Subject, kind: str, subject: str) -> bool:
    work = find(state, kind, subject)
    return work is not None and work.doubt_until_ms > 0


def pursue(turn: Turn[Any], needs: Iterable[Need], timing: Timing) -> None:
    """Drops work that is no longer needed, starts what is new, and sends whatever is due."""
    kept = []
    for need in needs:
        work = find(turn.state, need.kind, need.subject) or Work(
            kind=need.kind, subject=need.subject, started_ms=turn.now_ms, due_ms=turn.now_ms + need.delay_ms
        )
        kept.append(work)
        if work.dispatch_id and work.due_ms <= turn.now_ms:
            _failed(turn, work, "no answer from the agent", timing, unknown=True)
        if not work.dispatch_id and turn.reached(max(work.due_ms, need.not_before_ms)):
            _dispatch(turn, work, need, timing)
        if work.dispatch_id:
            turn.wake_at(work.due_ms)
    for dropped in turn.state.work:
        if dropped.failures and dropped not in kept:
            _recovered(turn, dropped)
    turn.state.work = kept


def hasten(turn: Turn[Any]) -> None:
    """Ends the waits between tries. A write in doubt is still looked for, and only a look after its lag is a miss."""
    for work in turn.state.work:
        if not work.dispatch_id:
            work.due_ms = min(work.due_ms, turn.now_ms)


def conclude(turn: Turn[Any], result: CallResult, timing: Timing, poll_ms_max: int = DAY_MS) -> Work | None:
    """Applies a result to its work, and returns that work if the result is the last word on its own call."""
    answers = result.dispatch_id
    work = next((work for work in turn.state.work if answers in (work.dispatch_id, work.write_id)), None)
    # A definite result overrides an unknown whenever it comes; a second unknown tells us nothing.
    if work is None or (answers != work.dispatch_id and result.outcome == "unknown"):
        return None
    is_write = answers == work.write_id
    if is_write and result.outcome != "unknown":
        work.write_id = 0
        work.doubt_until_ms = work.doubt_until_ms if result.outcome == "done" else 0
    age_ms = turn.now_ms - work.started_ms
    if result.paused:
        wait_ms = min(max(age_ms // 4, timing.first_retry_ms), _RETRY_STEPS[-1] * timing.first_retry_ms)
        work.due_ms = turn.now_ms + wait_ms
    elif result.outcome == "expired":
        work.due_ms = turn.now_ms + timing.first_retry_ms
    elif result.outcome == "done":
        work.due_ms = turn.now_ms + min(max(age_ms, timing.first_poll_ms), poll_ms_max)
        if not is_write and work.doubt_until_ms:
            _missed(turn, work, timing)
        elif is_write and not work.doubt_until_ms:
            _recovered(turn, work)
    elif is_write and result.outcome in ("refused", "blocked"):
        work.due_ms = turn.now_ms + min(max(age_ms, _RETRY_STEPS[1] * timing.first_retry_ms), HOUR_MS)
    else:
        _failed(turn, work, result.error, timing, unknown=result.outcome == "unknown")
    work.dispatch_id = 0
    return work if is_write else None


def _dispatch(turn: Turn[Any], work: Work, need: Need, timing: Timing) -> None:
    looking = need.look is not None and (work.doubt_until_ms > 0 or need.call is None)
    build = need.look if looking else need.call
    assert build is not None
    turn.state.last_dispatch_id += 1
    dispatch = Dispatch(
        id=turn.state.last_dispatch_id,
        deadline_ms=turn.now_ms + timing.call_deadline_ms,
        timeout_ms=timing.call_timeout_ms,
    )
    over_ms = dispatch.deadline_ms + dispatch.timeout_ms
    work.dispatch_id, work.sent_ms, work.due_ms = dispatch.id, turn.now_ms, over_ms + _SILENCE_MARGIN_MS
    if not looking:
        work.write_id = dispatch.id
        if need.look is not None:
            # With no lag given the write is safe to repeat, so any later look will do.
            work.doubt_until_ms = turn.now_ms if need.lag_ms is None else over_ms + need.lag_ms
    turn.outputs.append(build(dispatch=dispatch))


def _missed(turn: Turn[Any], work: Work, timing: Timing) -> None:
    """A look came back. If it found the write, the need is about to disappear; otherwise this is a miss."""
    if work.sent_ms >= work.doubt_until_ms:
        work.doubt_until_ms, work.write_id = 0, 0
        work.due_ms = turn.now_ms + _retry_wait_ms(work, timing)
    else:
        work.due_ms = min(work.due_ms, work.doubt_until_ms)


def _failed(turn: Turn[Any], work: Work, error: str, timing: Timing, *, unknown: bool) -> None:
    """Temporary failures are retried without end: giving up would turn an outage into a chore for each order."""
    look_at_once = work.doubt_until_ms > 0 and work.dispatch_id == work.write_id
    work.dispatch_id = 0
    work.ever_unknown = work.ever_unknown or unknown
    work.failures += 1
    work.due_ms = turn.now_ms + (0 if look_at_once else _retry_wait_ms(work, timing))
    if work.failures == _FAILURES_BEFORE_ALERT:
        turn.alert(
            "gateway_call_failing",
            f"{work.kind.replace('_', ' ')} has failed {work.failures} times, and is still being retried: {error}",
            call=work.kind,
        )


def _recovered(turn: Turn[Any], work: Work) -> None:
    if work.failures >= _FAILURES_BEFORE_ALERT:
        work.failures = 0
        turn.emit("gateway_call_recovered", call=work.kind)


def _retry_wait_ms(work: Work, timing: Timing) -> int:
    return timing.first_retry_ms * _RETRY_STEPS[min(max(work.failures, 1), len(_RETRY_STEPS)) - 1]
