"""Changes of bank wait in the engine, not in the table of approvals. Here they are made to look and act the same."""

from dataclasses import dataclass

from splitroute_api.access.audit import Audit
from splitroute_api.approvals.second_person import SecondPerson
from splitroute_api.approvals.store import Approval, no_such_approval
from splitroute_api.engine import Engine
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.ledger_lag import once_recorded
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_schemas.commands import DecideBankChange
from splitroute_schemas.events import PayeeAccount

KIND = "bank-change"
PERMISSION = "bank-changes:approve"
ID_PREFIX = "bank_"

_LATEST_REQUESTS = """
SELECT DISTINCT ON (key) key, sequence, at, details->>'requested_by' AS requested_by, details->>'bank_last4' AS last4
FROM events WHERE key = ANY($1) AND name = 'bank_change_requested' ORDER BY key, sequence DESC
"""
_WAITS_IN_THE_LEDGER = "SELECT FROM payees WHERE key = $1 AND bank_change = 'requested'"


@dataclass(frozen=True)
class Requested:
    approval: Approval
    bank_last4: str


@dataclass(frozen=True)
class BankChanges:
    engine: Engine
    payees: Payees
    database: Database
    second_person: SecondPerson
    audit: Audit

    async def waiting(self) -> list[Requested]:
        return await self._requests([key for key, payee in self.payees.every() if payee.bank_change == "requested"])

    async def named(self, approval_id: str) -> Requested:
        """An id names one request, so it cannot be used to approve the one that replaced it."""
        for requested in await self.waiting():
            if requested.approval.id == approval_id:
                return requested
        raise no_such_approval()

    async def decide(self, call: Call, key: str, bank_last4: str, *, approve: bool) -> PayeeAccount:
        who, requested_by = call.principal.id, ""
        if approve:
            request = await self._request_for(key, bank_last4)
            if objection := await self.second_person.objection(who, request.requested_by, request.requested_at):
                raise objection
            requested_by = request.requested_by
        before = {"bank_last4": (await self.payees.find(key)).bank_last4}
        action, after = ("approve", {"bank_last4": bank_last4}) if approve else ("decline", before)
        await self.audit.record(call, f"{KIND}.{action}", key, before, after)
        command = DecideBankChange(
            caller=self.engine.caller(), admin=who, approve=approve, bank_last4=bank_last4, requested_by=requested_by
        )
        return self.payees.learn(await self.engine.ask(key, command))

    async def _request_for(self, key: str, bank_last4: str) -> Approval:
        async def find() -> list[Approval]:
            return [each.approval for each in await self._requests([key]) if each.bank_last4 == bank_last4]

        ledger_has_heard = await self.database.fetch(_WAITS_IN_THE_LEDGER, key)
        if approval := await once_recorded(find):
            return approval
        if not ledger_has_heard and (payee := self.payees.known(key)) and payee.bank_change == "requested":
            raise Refusal(503, "NOT_READY", "The ledger has yet to show who asked for the change: repeat the request")
        raise Refusal(409, "NO_BANK_CHANGE", "no change to an account with those last digits is waiting", "bank_last4")

    async def _requests(self, keys: list[str]) -> list[Requested]:
        return [
            Requested(
                Approval(
                    id=f"{ID_PREFIX}{key.encode().hex()}_{sequence}",
                    kind=KIND,
                    subject=key,
                    summary=f"Pay {key} into the bank account ending {last4}",
                    details=to_json({"bank_last4": last4}).decode(),
                    status="pending",
                    requested_by=requested_by,
                    requested_at=at,
                ),
                last4,
            )
            for key, sequence, at, requested_by, last4 in await self.database.fetch(_LATEST_REQUESTS, keys)
        ]
