"""Takes requests, lets a second person decide them, and sees each approved one through."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
from aiohttp import web

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import Principal, lacks_permission
from splitroute_api.approvals.second_person import SecondPerson
from splitroute_api.approvals.store import LEASE, Approval, ApprovalStore, no_such_approval
from splitroute_api.http.answers import success, to_json
from splitroute_api.http.call import Call
from splitroute_api.queries import DATABASE_FAILURES
from splitroute_api.refusal import Refusal
from splitroute_common.logs import log

P = TypeVar("P")

SWEEP_EVERY_S = 15


@dataclass(frozen=True)
class Kind(Generic[P]):
    """`permission` is the approver's. `execute` returns JSON, or raises a Refusal, which is final below 500.

    After a crash or a 5xx `execute` is called again, so it must know its own work, as by the approval's id.
    The payload is stored sealed. The summary, the details and the result are not, and must hold no secret.
    """

    name: str
    permission: str
    payload_type: type[P]
    summary: Callable[[P], str]
    execute: Callable[[Approval, P], Awaitable[bytes]]


class Approvals:
    def __init__(self, store: ApprovalStore, second_person: SecondPerson, audit: Audit) -> None:
        self.store = store
        self._second_person = second_person
        self._audit = audit
        self._kinds: dict[str, Kind[Any]] = {}

    def register(self, kind: Kind[P]) -> Kind[P]:
        self._kinds[kind.name] = kind
        return kind

    async def request(
        self, call: Call, kind: Kind[P], subject: str, payload: P, details: object = None, before: object = None
    ) -> web.Response:
        """The route's answer: 202 with the approval. It writes the audit entry too."""
        await self._audit.record(call, f"{kind.name}.request", subject, before, details)
        summary, packed = kind.summary(payload), msgspec.json.encode(payload)
        approval = await self.store.add(kind.name, subject, summary, details, packed, call.principal.id)
        return success(to_json(approval.shown()), 202)

    def permission(self, approval: Approval) -> str:
        if approval.kind not in self._kinds:
            raise no_such_approval()
        return self._kinds[approval.kind].permission

    async def objection(self, approver: Principal, approval: Approval, permission: str) -> Refusal | None:
        """Why this person may not approve it."""
        if permission not in approver.grants:
            return lacks_permission(approver, permission)
        return await self._second_person.objection(approver.id, approval.requested_by, approval.requested_at)

    async def approve(self, call: Call, approval: Approval) -> Approval:
        if objection := await self.objection(call.principal, approval, self.permission(approval)):
            raise objection
        won = await self._decide(call, approval, "approve", "approved")
        if won and (refusal := await self._carry_out(won)):
            raise refusal
        return await self._as_decided(call, approval.id, ("approved", "done"))

    async def decline(self, call: Call, approval: Approval) -> Approval:
        """Whoever asked may withdraw it."""
        who, permission = call.principal, self.permission(approval)
        if who.id != approval.requested_by and permission not in who.grants:
            raise lacks_permission(who, permission)
        await self._decide(call, approval, "decline", "declined")
        return await self._as_decided(call, approval.id, ("declined",))

    async def keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_EVERY_S)
            try:
                await self.store.expire()
                while abandoned := await self.store.take_over(list(self._kinds)):
                    await self._carry_out(abandoned)
            except DATABASE_FAILURES as error:
                log.warning("approvals_not_swept", error=str(error))

    async def _decide(self, call: Call, approval: Approval, verb: str, status: str) -> Approval | None:
        if approval.status != "pending":
            return None
        before = {"approval_id": approval.id, "status": "pending", "requested_by": approval.requested_by}
        after = before | {"status": status, "summary": approval.summary}
        await self._audit.record(call, f"{approval.kind}.{verb}", approval.subject, before, after)
        return await self.store.decide(approval.id, status, call.principal.id)

    async def _as_decided(self, call: Call, approval_id: str, statuses: tuple[str, ...]) -> Approval:
        approval = await self.store.get(approval_id)
        if approval.status not in statuses or approval.decided_by != call.principal.id:
            raise Refusal(409, "APPROVAL_CLOSED", f"This approval is no longer open: its status is {approval.status}")
        return approval

    async def _carry_out(self, approval: Approval) -> Refusal | None:
        """Returns a final refusal. After any other failure it stays `approved`, and a later sweep tries again."""
        kind = self._kinds[approval.kind]
        outcome: bytes | Refusal
        try:
            async with asyncio.timeout(LEASE.total_seconds() / 2):
                payload = msgspec.json.decode(self.store.payload(approval), type=kind.payload_type)
                outcome = await kind.execute(approval, payload)
        except Refusal as refusal:
            if refusal.status >= 500:
                log.warning("approval_delayed", approval_id=approval.id, code=refusal.code)
                return None
            outcome = refusal
        except Exception:
            log.exception("approval_delayed", approval_id=approval.id)
            return None
        await self.store.finish(approval.id, outcome)
        return outcome if isinstance(outcome, Refusal) else None
