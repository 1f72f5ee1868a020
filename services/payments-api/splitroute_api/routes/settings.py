"""The confirmation switch, the time to answer, and the handling fees."""

from dataclasses import dataclass

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import key_or_staff
from splitroute_api.bodies import answer_times, fields, slabs, spelling
from splitroute_api.bodies.confirmation import CONFIRMATION, enabled_from, gate_of
from splitroute_api.bodies.order import LABEL_CHARACTERS_MAX
from splitroute_api.http.answers import timestamp, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.refusal import invalid
from splitroute_common.clock import now_ms
from splitroute_common.logs import log
from splitroute_schemas.policy import AnswerTimes, FeeSlabs, OrderPolicy, Setting


@dataclass(frozen=True)
class SettingRoutes:
    live: LiveEditor
    audit: Audit
    policy: OrderPolicy

    def add_to(self, router: Router) -> None:
        read, write = key_or_staff("settings:read"), key_or_staff("settings:write")
        router.add("GET", "/settings/confirmation", self.get_confirmation, read)
        router.add("PUT", "/settings/confirmation", self.put_confirmation, write)
        router.add("GET", "/settings/answer-times", self.get_answer_times, read)
        router.add("PUT", "/settings/answer-times", self.put_answer_times, write)
        router.add("GET", "/settings/fee-slabs", self.get_fee_slabs, read)
        router.add("PUT", "/settings/fee-slabs", self.put_fee_slabs, write)
        router.add("PUT", "/settings/fee-slabs/{zone}", self.put_fee_slabs, write)

    async def get_confirmation(self, _: Call) -> bytes:
        since = enabled_from(self.live.confirmation())
        return to_json({"enabled": since is not None, "feature_enabled_from": timestamp(since) if since else None})

    async def put_confirmation(self, call: Call) -> bytes:
        body = await call.body(CONFIRMATION)
        await self._change(call, self.live.confirmation(), gate_of(body, now_ms()))
        return await self.get_confirmation(call)

    async def get_answer_times(self, _: Call) -> bytes:
        return to_json(answer_times.shown(self.live.order_policy(self.policy)))

    async def put_answer_times(self, call: Call) -> bytes:
        body = await call.body(answer_times.ANSWER_TIMES)
        self.live.require_ready()
        before = self.live.get(AnswerTimes())
        await self._change(call, before, answer_times.changed(before, body))
        return await self.get_answer_times(call)

    async def get_fee_slabs(self, _: Call) -> bytes:
        zones = {zone: slabs.shown(table) for zone, table in self.live.all_fee_slabs().items()}
        return to_json({"slabs": zones.pop("", []), "zones": zones})

    async def put_fee_slabs(self, call: Call) -> bytes:
        zone, body = _zone(call), await call.body(slabs.SLABS)
        table = slabs.slabs_of(body)
        before = FeeSlabs(zone=zone, slabs=self.live.all_fee_slabs().get(zone, []))
        await self._change(call, before, FeeSlabs(zone=zone, slabs=table))
        return await self.get_fee_slabs(call)

    async def _change(self, call: Call, before: Setting, after: Setting) -> None:
        await self.audit.record(call, "setting.change", after.key, before, after)
        log.info("setting_put", setting=after.key, admin=call.principal.id, before=before, after=after)
        await self.live.change(after)


def _zone(call: Call) -> str:
    if (typed := call.request.match_info.get("zone")) is None:
        return ""
    if not (zone := spelling.zone(fields.label(typed, "zone", LABEL_CHARACTERS_MAX))):
        raise invalid("zone", "must not be blank")
    return zone
