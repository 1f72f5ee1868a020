"""Each lane's backlog and failures, and the pauses."""

import asyncio
from dataclasses import dataclass
from typing import Any, get_args

import msgspec

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.http.answers import timestamp_of_ms, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.operations import attention
from splitroute_api.operations.backlog import Backlogs
from splitroute_api.operations.kinds import kind_of
from splitroute_api.operations.sweeps import Sweeps
from splitroute_common.clock import now_ms
from splitroute_common.database import Database
from splitroute_schemas import topics
from splitroute_schemas.operations import LanePause, Pausable

LANES = {
    "webhooks": ("split-engine", [topics.INBOX]),
    "gateway": ("transfer-agent", [topics.TRANSFER_COMMANDS]),
    "refunds": ("refund-agent", [topics.REFUND_COMMANDS]),
    "notifications": ("notifier", [topics.PAYMENT_EVENTS]),
    "ledger": ("ledger", [topics.PAYMENT_EVENTS, topics.STRAYS]),
}
_PAUSABLE: tuple[Pausable, ...] = get_args(Pausable)


class _Pause(Body):
    paused: bool
    reason: str


PAUSE = msgspec.json.Decoder(_Pause)


@dataclass(frozen=True)
class Lanes:
    database: Database
    backlogs: Backlogs
    live: LiveEditor
    audit: Audit
    sweeps: Sweeps

    def add_to(self, router: Router) -> None:
        router.add("GET", "/operations/lanes", self.listing, staff("operations:read"))
        router.add("PUT", "/operations/pauses/{lane}", self.pause, staff("lanes:pause"))

    async def listing(self, _: Call) -> bytes:
        self.live.require_ready()
        pauses = [_shown(self.live.get(LanePause(lane=lane))) for lane in _PAUSABLE]
        return to_json({"lanes": await self.measure(*LANES), "pauses": pauses})

    async def measure(self, *names: str) -> list[dict[str, Any]]:
        counts = await attention.counts(self.database)
        backlogs = await asyncio.gather(*(self.backlogs.of(*LANES[name]) for name in names))
        return [
            {
                "lane": name,
                "service": LANES[name][0],
                "backlog": backlog.records,
                "oldest_age_s": backlog.oldest_age_s,
                "failures": sum(kind["count"] for kind in counts if kind_of(kind["kind"]).lane == name),
            }
            for name, backlog in zip(names, backlogs, strict=True)
        ]

    async def pause(self, call: Call) -> bytes:
        lane, body = fields.choice(call.request.match_info["lane"], _PAUSABLE, "lane"), await call.body(PAUSE)
        self.live.require_ready()
        before, reason = self.live.get(LanePause(lane=lane)), fields.reason(body.reason)
        after = LanePause(lane=lane, paused=body.paused, by=call.principal.id, reason=reason, at_ms=now_ms())
        action = "lane.pause" if after.paused else "lane.resume"
        await self.audit.record(call, action, after.key, _shown(before), _shown(after))
        await self.live.change(after)
        if before.paused and not after.paused:
            self.sweeps.wake(lane)
        return to_json(_shown(after))


def _shown(pause: LanePause) -> dict[str, Any]:
    return {
        "lane": pause.lane,
        "paused": pause.paused,
        "by": pause.by or None,
        "reason": pause.reason or None,
        "at": timestamp_of_ms(pause.at_ms),
    }
