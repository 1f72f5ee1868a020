"""Stages what Razorpay lists, in the table `theirs`. An entity with no `key` is another system's."""

from collections.abc import Sequence

from splitroute_ledger.reconciliation.gateway import DAY_S, Dispute, Listed, Payment, Refund, Settlement, Transfer
from splitroute_ledger.reconciliation.run import Run
from splitroute_ledger.reconciliation.sides import COLUMNS, Side, side_of

_COPY_ROWS = 5000
# A bank can send a refund back weeks later, and refunds are few.
_REFUNDS_BACK_S = 30 * DAY_S

TABLES = f"""
CREATE TEMPORARY TABLE listed (
    {COLUMNS}, owner_id text COLLATE "C", noted_key text COLLATE "C", settlement_id text COLLATE "C"
);
CREATE TEMPORARY TABLE theirs ({COLUMNS}, settlement_id text COLLATE "C", key text COLLATE "C", PRIMARY KEY (id));
CREATE TEMPORARY TABLE their_settlements (
    id text COLLATE "C" PRIMARY KEY, recipient text COLLATE "C", status text, amount_paise bigint, utr text, at_s bigint
);
"""
# Only we write a transfer's notes. A payment's are the payer's, and prove nothing.
_ABSORB = """
ANALYZE listed;
INSERT INTO theirs
SELECT DISTINCT ON (id) id, type, status, amount_paise, fee_paise, returned_paise, on_hold, party, at_s, settlement_id,
    coalesce(
        owner.key,
        (SELECT min(key) FROM gateway_ids WHERE gateway_id = listed.id),
        (SELECT key FROM snapshots WHERE key = noted_key)
    )
FROM listed LEFT JOIN gateway_ids owner ON gateway_id = owner_id ORDER BY id
ON CONFLICT (id) DO UPDATE SET
    status = excluded.status, amount_paise = excluded.amount_paise, fee_paise = excluded.fee_paise,
    returned_paise = excluded.returned_paise, on_hold = excluded.on_hold, party = excluded.party,
    settlement_id = excluded.settlement_id, key = coalesce(excluded.key, theirs.key);
UPDATE theirs SET key = payment.key FROM listed, theirs payment
WHERE theirs.id = listed.id AND theirs.key IS NULL AND payment.id = listed.owner_id AND payment.key IS NOT NULL
    AND NOT EXISTS (SELECT FROM gateway_ids WHERE gateway_id = listed.owner_id);
TRUNCATE listed;
"""
_KEEP_SETTLEMENTS = """
INSERT INTO their_settlements
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::bigint[])
ON CONFLICT (id) DO UPDATE SET status = excluded.status, amount_paise = excluded.amount_paise, utr = excluded.utr
WHERE (their_settlements.status, their_settlements.amount_paise, their_settlements.utr)
    <> (excluded.status, excluded.amount_paise, excluded.utr)
"""


class Staging:
    """What is added shows in `theirs` after `absorb`."""

    def __init__(self, run: Run) -> None:
        self._db = run.db
        self._sides: list[Side] = []
        self._settlements: dict[str, tuple[str, Settlement]] = {}

    async def add(self, page: Sequence[Listed]) -> None:
        self._sides += map(side_of, page)
        for each in page:
            if isinstance(each, Transfer) and each.recipient_settlement:
                self._settlements[each.recipient_settlement.id] = each.recipient, each.recipient_settlement
        if len(self._sides) >= _COPY_ROWS:
            await self._flush()

    async def absorb(self) -> None:
        await self._flush()
        await self._db.execute(_ABSORB)

    async def add_own_settlements(self, page: Sequence[Settlement]) -> None:
        self._settlements |= {each.id: ("", each) for each in page}
        await self._flush()

    async def _flush(self) -> None:
        if self._sides:
            await self._db.copy_records_to_table("listed", records=self._sides)
        if self._settlements:
            rows = [
                (it.id, recipient, it.status or "created", it.amount, it.utr or "", it.created_at)
                for recipient, it in self._settlements.values()
            ]
            await self._db.execute(_KEEP_SETTLEMENTS, *zip(*rows, strict=True))
        self._sides, self._settlements = [], {}


async def list_everything(run: Run) -> None:
    staging = Staging(run)
    lists: tuple[tuple[str, type[Listed], int], ...] = (
        ("payments", Payment, run.from_s),
        ("transfers", Transfer, run.from_s),
        ("refunds", Refund, max(run.horizon_s, min(run.from_s, run.to_s - _REFUNDS_BACK_S))),
        ("disputes", Dispute, run.horizon_s),
    )
    for name, kind, from_s in lists:
        run.step = f"reading {name}"
        async for page in run.gateway.created_between(kind, from_s, run.to_s):
            run.counts["listed"] += len(page)
            await staging.add(page)
    run.step = "sorting out whose they are"
    await staging.absorb()
    await run.db.execute("ANALYZE theirs")
