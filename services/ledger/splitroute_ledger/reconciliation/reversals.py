"""Finds the transfer of each reversal in the report, which does not name it. No webhook tells of a reversal either."""

from splitroute_ledger.reconciliation.gateway import DAY_S, Transfer
from splitroute_ledger.reconciliation.run import Run
from splitroute_ledger.reconciliation.theirs import Staging

_UNLISTED = """
SELECT id, party FROM theirs WHERE type IN ('transfer', 'payout') AND returned_paise > 0
    AND returned_paise > (SELECT coalesce(sum(amount_paise), 0) FROM reversals WHERE transfer_id = theirs.id)
    AND at_s >= $1 AND at_s < $2
"""
_KEEP = """
INSERT INTO reversals VALUES ($1, $2, $3, $4)
ON CONFLICT (id) DO UPDATE SET transfer_id = excluded.transfer_id, recipient = excluded.recipient
"""
_ORPHANS = """
CREATE TEMPORARY TABLE orphans AS
SELECT DISTINCT ON (entity_id) entity_id AS id, net_paise FROM reported
WHERE type = 'reversal' AND NOT EXISTS (SELECT FROM reversals WHERE id = entity_id)
"""
_ANY_LEFT = "SELECT EXISTS (SELECT FROM orphans WHERE NOT EXISTS (SELECT FROM reversals WHERE id = orphans.id))"
_GIVE_UP = "INSERT INTO reversals (id, amount_paise) SELECT * FROM orphans ON CONFLICT DO NOTHING"


async def trace(run: Run) -> None:
    """One that is of no listed transfer is of an older one, so earlier days are read until it turns up."""
    run.step = "tracing reversals"
    await _list_reversals(run, 0, run.to_s + 1)
    await run.db.execute(_ORPHANS)
    staging, to_s = Staging(run), run.from_s
    while to_s > run.horizon_s and await run.db.fetchval(_ANY_LEFT):
        from_s = max(run.horizon_s, to_s - DAY_S)
        async for page in run.gateway.created_between(Transfer, from_s, to_s):
            await staging.add([each for each in page if each.amount_reversed or each.status == "reversed"])
        await staging.absorb()
        await _list_reversals(run, from_s, to_s)
        to_s = from_s
    await run.db.execute(_GIVE_UP)


async def _list_reversals(run: Run, from_s: int, to_s: int) -> None:
    async for transfers in run.batches(_UNLISTED, from_s, to_s):
        rows = []
        for transfer_id, recipient in transfers:
            async for page in run.gateway.reversals_of(transfer_id):
                rows += [(reversal.id, transfer_id, recipient, reversal.amount) for reversal in page]
        await run.db.executemany(_KEEP, rows)
