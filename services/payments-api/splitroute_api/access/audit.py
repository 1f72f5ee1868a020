"""The trail of who did what. An entry is written before its action, so no action is ever without one."""

from functools import partial

from splitroute_api.access.rules import Principal
from splitroute_api.dry_run import refuse_dry_run
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.queries import DATABASE_FAILURES
from splitroute_common.database import Database
from splitroute_common.logs import log

_RECORD = """
INSERT INTO audit (actor, actor_kind, role, action, subject, before, after)
VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id
"""


class Audit:
    """`before` and `after` are anything that turns into JSON. They must hold no secret and no personal data."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, call: Call, action: str, subject: str, before: object = None, after: object = None) -> None:
        """Call it just before acting, which a dry run never may. How the request ends is added by itself."""
        refuse_dry_run(call)
        entry_id = await self.begin(call.principal, action, subject, before, after)
        call.when_answered.append(partial(self.conclude, entry_id))

    async def record_order(self, call: Call, action: str, order_id: str, after: object) -> None:
        """With the order's statuses, as the ledger has them, for `before`."""
        rows = await self._database.fetch("SELECT order_status, payment_status FROM orders WHERE key = $1", order_id)
        await self.record(call, action, order_id, dict(rows[0]) if rows else None, after)

    async def begin(self, actor: Principal, action: str, subject: str, before: object, after: object) -> int:
        states = (to_json(before).decode(), to_json(after).decode())
        [(entry_id,)] = await self._database.fetch(_RECORD, actor.id, actor.kind, actor.role, action, subject, *states)
        return int(entry_id)

    async def conclude(self, entry_id: int, outcome: str) -> None:
        """`outcome` is `done` or a refusal's code. The action is over, so a failure here must not change its answer."""
        try:
            await self._database.fetch("INSERT INTO audit_outcomes VALUES ($1, $2)", entry_id, outcome)
        except DATABASE_FAILURES as error:
            log.warning("audit_outcome_not_stored", entry_id=entry_id, outcome=outcome, error=str(error))
