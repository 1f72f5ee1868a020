"""Listing and deciding what waits for a second person."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import msgspec
from aiohttp import web

from splitroute_api.access.rules import lacks_permission, staff
from splitroute_api.approvals import bank_changes
from splitroute_api.approvals.bank_changes import BankChanges
from splitroute_api.approvals.desk import Approvals
from splitroute_api.approvals.store import Approval
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.http import paging
from splitroute_api.http.answers import success, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.refusal import invalid

STATUSES = ("pending", "approved", "done", "failed", "declined", "expired")

_FILTERS = ("status", "kind", "subject")


@dataclass(frozen=True)
class ApprovalRoutes:
    approvals: Approvals
    banks: BankChanges

    def add_to(self, router: Router) -> None:
        access = staff("approvals:read")  # each kind has a permission of its own for deciding
        router.add("GET", "/admin/approvals", self.page, access)
        router.add("GET", "/admin/approvals/{id}", self.get, access)
        router.add("POST", "/admin/approvals/{id}/approve", partial(self.decide, approve=True), access)
        router.add("POST", "/admin/approvals/{id}/decline", partial(self.decide, approve=False), access)

    async def page(self, call: Call) -> bytes:
        request = call.request
        if request.query.get("status", "") not in ("", *STATUSES):
            raise invalid("status", f"must be one of {', '.join(STATUSES)}")
        limit, at, tie = paging.time_page(request)
        start = at, tie
        found = await self.approvals.store.page(limit + 1, start, *paging.filters_of(request, _FILTERS, 4))
        for bank in (requested.approval for requested in await self.banks.waiting()):
            matches = all(request.query.get(name, "").strip() in ("", getattr(bank, name)) for name in _FILTERS)
            if matches and _place(bank) <= start:
                found.append(bank)
        found.sort(key=_place, reverse=True)
        following = paging.time_cursor(*_place(found[limit])) if len(found) > limit else None
        shown = [await self._shown(call, approval) for approval in found[:limit]]
        return to_json({"approvals": shown, "next_cursor": following})

    async def get(self, call: Call) -> bytes:
        if (approval_id := _id(call)).startswith(bank_changes.ID_PREFIX):
            return to_json(await self._shown(call, (await self.banks.named(approval_id)).approval))
        return to_json(await self._shown(call, await self.approvals.store.get(approval_id)))

    async def decide(self, call: Call, *, approve: bool) -> web.Response:
        await call.body(NO_FIELDS)
        if (approval_id := _id(call)).startswith(bank_changes.ID_PREFIX):
            approval = await self._decide_bank_change(call, approval_id, approve=approve)
        else:
            act = self.approvals.approve if approve else self.approvals.decline
            approval = await act(call, await self.approvals.store.get(approval_id))
        return success(to_json(approval.shown()), 202 if approval.status == "approved" else 200)

    async def _decide_bank_change(self, call: Call, approval_id: str, *, approve: bool) -> Approval:
        requested, who = await self.banks.named(approval_id), call.principal
        if bank_changes.PERMISSION not in who.grants and (approve or who.id != requested.approval.requested_by):
            raise lacks_permission(who, bank_changes.PERMISSION)
        await self.banks.decide(call, requested.approval.subject, requested.bank_last4, approve=approve)
        status = "done" if approve else "declined"
        return msgspec.structs.replace(
            requested.approval, status=status, decided_by=who.id, decided_at=datetime.now(UTC)
        )

    async def _shown(self, call: Call, approval: Approval) -> dict[str, object]:
        if approval.status != "pending":
            return approval.shown() | {"may_approve": False, "why_not": None}
        is_bank = approval.kind == bank_changes.KIND
        permission = bank_changes.PERMISSION if is_bank else self.approvals.permission(approval)
        objection = await self.approvals.objection(call.principal, approval, permission)
        return approval.shown() | {"may_approve": objection is None, "why_not": objection and objection.message}


def _id(call: Call) -> str:
    return fields.text(call.request.match_info["id"], "id")


def _place(approval: Approval) -> tuple[datetime, str]:
    return approval.requested_at, approval.id
