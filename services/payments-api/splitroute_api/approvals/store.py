"""The table of approvals. Each change of status is one conditional statement, which only one caller can win."""

import secrets
from datetime import datetime, timedelta

import asyncpg
import msgspec

from splitroute_api.http.answers import shown_row, to_json
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_common.keyring import Keyring

LEASE = timedelta(seconds=60)

_EXPIRE = """
UPDATE approvals SET status = 'expired', sealed_payload = NULL
WHERE id IN (SELECT id FROM approvals WHERE status = 'pending' AND expires_at <= now() FOR UPDATE SKIP LOCKED)
"""

# The update changes nothing. It makes a repeated request return the approval that is already open.
_ADD = """
INSERT INTO approvals (id, kind, subject, summary, details, payload_digest, sealed_payload, requested_by, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, now() + $9)
ON CONFLICT (payload_digest) WHERE status IN ('pending', 'approved') DO UPDATE SET kind = approvals.kind
RETURNING *
"""

_DECIDE = """
UPDATE approvals SET status = $2, decided_by = $3, decided_at = now(), leased_until = now() + $4,
    sealed_payload = CASE WHEN $2 = 'approved' THEN sealed_payload END
WHERE id = $1 AND status = 'pending' AND expires_at > now() RETURNING *
"""

_TAKE_OVER = """
UPDATE approvals SET leased_until = now() + $1 WHERE id = (
    SELECT id FROM approvals WHERE status = 'approved' AND leased_until < now() AND kind = ANY($2)
    ORDER BY leased_until LIMIT 1 FOR UPDATE SKIP LOCKED
) RETURNING *
"""

_FINISH = """
UPDATE approvals SET status = $2, result = $3, error = $4, sealed_payload = NULL WHERE id = $1 AND status = 'approved'
"""

_PAGE = """
SELECT * FROM approvals WHERE (requested_at, id) <= ($2, $3) {filters} ORDER BY requested_at DESC, id DESC LIMIT $1
"""


class Approval(msgspec.Struct, kw_only=True):
    """`details`, `result` and `error` are JSON."""

    id: str
    kind: str
    subject: str
    summary: str
    details: str
    status: str
    requested_by: str
    requested_at: datetime
    expires_at: datetime | None = None
    decided_by: str | None = None
    decided_at: datetime | None = None
    result: str | None = None
    error: str | None = None
    sealed_payload: bytes | None = None

    def shown(self) -> dict[str, object]:
        fields = msgspec.structs.asdict(self)
        del fields["sealed_payload"]
        return shown_row(fields, ("details", "result", "error"))


def no_such_approval() -> Refusal:
    return Refusal(404, "APPROVAL_NOT_FOUND", "There is no such approval")


class ApprovalStore:
    def __init__(self, database: Database, keyring: Keyring, life: timedelta) -> None:
        self._database = database
        self._keyring = keyring
        self._life = life

    async def add(self, kind: str, subject: str, summary: str, details: object, payload: bytes, by: str) -> Approval:
        await self.expire()
        approval_id = f"apr_{secrets.token_hex(8)}"
        digest, sealed = self._keyring.digest(f"{kind} {subject}", payload), self._keyring.seal(payload, approval_id)
        values = (approval_id, kind, subject, summary, to_json(details).decode(), digest, sealed, by, self._life)
        return _approval((await self._database.fetch(_ADD, *values))[0])

    def payload(self, approval: Approval) -> bytes:
        return self._keyring.open(approval.sealed_payload or b"", approval.id)

    async def get(self, approval_id: str) -> Approval:
        await self.expire()
        if not (rows := await self._database.fetch("SELECT * FROM approvals WHERE id = $1", approval_id)):
            raise no_such_approval()
        return _approval(rows[0])

    async def page(self, rows: int, start: tuple[datetime, str], filters: str, values: list[str]) -> list[Approval]:
        await self.expire()
        found = await self._database.fetch(_PAGE.format(filters=filters), rows, *start, *values)
        return [_approval(row) for row in found]

    async def decide(self, approval_id: str, status: str, by: str) -> Approval | None:
        """None if it is no longer pending. Whoever approves it holds the lease on carrying it out."""
        rows = await self._database.fetch(_DECIDE, approval_id, status, by, LEASE)
        return _approval(rows[0]) if rows else None

    async def take_over(self, kinds: list[str]) -> Approval | None:
        """One that was approved, and whose lease ran out before it was finished."""
        rows = await self._database.fetch(_TAKE_OVER, LEASE, kinds)
        return _approval(rows[0]) if rows else None

    async def finish(self, approval_id: str, outcome: bytes | Refusal) -> None:
        if isinstance(outcome, Refusal):
            error = to_json({"code": outcome.code, "message": outcome.message}).decode()
            await self._database.fetch(_FINISH, approval_id, "failed", None, error)
        else:
            await self._database.fetch(_FINISH, approval_id, "done", outcome.decode(), None)

    async def expire(self) -> None:
        await self._database.fetch(_EXPIRE)


def _approval(row: asyncpg.Record) -> Approval:
    return Approval(**{name: row[name] for name in Approval.__struct_fields__})
