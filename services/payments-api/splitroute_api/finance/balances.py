"""What each payee is owed or owes, freezing it, and putting it right by hand."""

from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import msgspec
from aiohttp import web

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import key_or_staff, staff
from splitroute_api.approvals.desk import Approvals, Kind
from splitroute_api.approvals.store import Approval
from splitroute_api.bodies import fields
from splitroute_api.bodies.additions import PAYEE_KINDS
from splitroute_api.bodies.decoding import Body
from splitroute_api.engine import Engine
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import key_page
from splitroute_api.http.paging import AS_NEEDED
from splitroute_api.http.parameters import one_of
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.queries import PAYEE_BALANCE
from splitroute_api.refusal import invalid
from splitroute_common.clock import ms_of
from splitroute_common.database import Database
from splitroute_common.rupees import rupees
from splitroute_schemas.commands import Command
from splitroute_schemas.events import PayeeKind
from splitroute_schemas.finance import AdjustBalance, AdjustmentKind, DescribeBalance, FreezePayee

_SIGNS = {"owed": 1, "owing": -1, "settled": 0}
_PAGE = f"""
SELECT key AS payee, name, balance_paise, cash_held_paise, in_transit_paise
FROM (SELECT key, kind, name FROM payees WHERE key >= $1 ORDER BY key {AS_NEEDED}) payees,
    LATERAL ({PAYEE_BALANCE.format(party="payees.key")}) money
WHERE kind = coalesce($2, kind) AND sign(balance_paise) = coalesce($3::int, sign(balance_paise))
ORDER BY key LIMIT $4
"""
_PAGE_WAIT_S = 10


class _FreezeBody(Body):
    reason: str


class _AdjustmentBody(Body):
    kind: str
    amount_paise: int
    reason: str


class Adjustment(msgspec.Struct, kw_only=True):
    payee: str
    kind: AdjustmentKind
    amount_paise: int
    reason: str

    def summary(self) -> str:
        amount, side = rupees(abs(self.amount_paise)), "in favour of" if self.amount_paise > 0 else "against"
        return {
            "cash_deposit": f"Record {amount} of cash as deposited by {self.payee}",
            "opening_balance": f"Book an opening balance of {amount} {side} {self.payee}",
            "adjustment": f"Adjust by {amount} {side} {self.payee}",
        }[self.kind] + f": {self.reason}"


FREEZE = msgspec.json.Decoder(_FreezeBody)
ADJUSTMENT = msgspec.json.Decoder(_AdjustmentBody)


def check_adjustment(paise: int, field: str) -> None:
    if not 0 < abs(paise) <= fields.TOTAL_PAISE_MAX:
        raise invalid(field, f"must not be zero, or more than {rupees(fields.TOTAL_PAISE_MAX)} either way")


@dataclass
class BalanceRoutes:
    engine: Engine
    payees: Payees
    database: Database
    approvals: Approvals
    audit: Audit

    def __post_init__(self) -> None:
        self._adjustment = self.approvals.register(
            Kind("adjustment", "books:write", Adjustment, Adjustment.summary, self._adjust)
        )

    def add_to(self, router: Router) -> None:
        read, write = key_or_staff("books:read"), staff("books:write")
        router.add("GET", "/balances", self.page, read)
        for kind in PAYEE_KINDS:
            router.add("GET", f"/{kind}s/{{id}}/balance", partial(self.get, kind), read)
            router.add("POST", f"/{kind}s/{{id}}/freeze", partial(self.freeze, kind, frozen=True), write)
            router.add("POST", f"/{kind}s/{{id}}/unfreeze", partial(self.freeze, kind, frozen=False), write)
            router.add("POST", f"/{kind}s/{{id}}/adjustments", partial(self.request_adjustment, kind), write)

    async def page(self, call: Call) -> bytes:
        kind, sign = one_of(call, "kind", PAYEE_KINDS), _SIGNS.get(one_of(call, "only", list(_SIGNS)) or "")
        page = key_page(call.request, "")
        rows = await self.database.fetch(_PAGE, page.start, kind, sign, page.limit + 1, timeout_s=_PAGE_WAIT_S)
        cursor = page.cut(rows, "payee")
        lines = [dict(row) | {"frozen": (known := self.payees.known(row["payee"])) and known.frozen} for row in rows]
        return to_json({"balances": lines, "next_cursor": cursor})

    async def get(self, kind: PayeeKind, call: Call) -> bytes:
        return await self._ask(call.payee_key(kind), DescribeBalance(caller=self.engine.caller()))

    async def freeze(self, kind: PayeeKind, call: Call, *, frozen: bool) -> bytes:
        key, reason = call.payee_key(kind), fields.reason((await call.body(FREEZE)).reason)
        before, after = {"frozen": (await self.payees.find(key)).frozen}, {"frozen": frozen, "reason": reason}
        await self.audit.record(call, "payee.freeze" if frozen else "payee.unfreeze", key, before, after)
        admin = call.principal.id
        return await self._ask(key, FreezePayee(caller=self.engine.caller(), frozen=frozen, reason=reason, admin=admin))

    async def request_adjustment(self, kind: PayeeKind, call: Call) -> web.Response:
        key, body = call.payee_key(kind), await call.body(ADJUSTMENT)
        what: AdjustmentKind = fields.choice(body.kind.replace("-", "_"), get_args(AdjustmentKind), "kind")
        check_adjustment(body.amount_paise, "amount_paise")
        if what == "cash_deposit" and body.amount_paise < 0:
            raise invalid("amount_paise", "must be positive for a deposit: undo a wrong one with an adjustment")
        asked = Adjustment(payee=key, kind=what, amount_paise=body.amount_paise, reason=fields.reason(body.reason))
        balance = msgspec.json.decode(await self.get(kind, call))
        before = {name: balance[name] for name in ("balance_paise", "cash_held_paise")}
        return await self.approvals.request(call, self._adjustment, key, asked, asked, before)

    async def _adjust(self, approval: Approval, asked: Adjustment) -> bytes:
        command = AdjustBalance(
            caller=self.engine.caller(),
            idempotency_key=approval.id,
            requested_ms=ms_of(approval.requested_at),
            kind=asked.kind,
            amount_paise=asked.amount_paise,
            reason=asked.reason,
            requested_by=approval.requested_by,
            approved_by=approval.decided_by or "",
        )
        return await self._ask(asked.payee, command)

    async def _ask(self, key: str, command: Command) -> bytes:
        reply = await self.engine.ask(key, command)
        name = self.payees.learn(reply).name
        balance: dict[str, Any] = msgspec.json.decode(reply.data)
        for payout in balance["payouts"]:
            del payout["bank_profile_ref"]
        # A name is left out of an approval's result, which outlives erasure.
        return to_json(balance if isinstance(command, AdjustBalance) else balance | {"name": name})
