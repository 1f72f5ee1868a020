"""Checks that each of the platform's settlements adds up, and has the engine book our part of it."""

import asyncpg

from splitroute_common.kafka.producer import Outgoing
from splitroute_common.rupees import rupees
from splitroute_ledger.reconciliation import rows
from splitroute_ledger.reconciliation.findings import finding, note
from splitroute_ledger.reconciliation.gateway import DAY_S
from splitroute_ledger.reconciliation.report import IS_BOOKED
from splitroute_ledger.reconciliation.run import PAUSES_S, Run
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.events import SETTLEMENT_PREFIX
from splitroute_schemas.settlements import BookSettlement

_ADD_UP = """
CREATE TEMPORARY TABLE totals AS
SELECT id AS settlement_id, amount_paise, utr, at_s, other_utr, rows_paise, orders_paise, refund_fees_paise,
    amount_paise = coalesce(rows_paise, 0) AS adds_up
FROM wanted JOIN their_settlements USING (id) LEFT JOIN (
    SELECT settlement_id AS id, min(other_utr) AS other_utr, sum(net_paise)::bigint AS rows_paise,
        sum(net_paise) FILTER (WHERE key IS NOT NULL) AS orders_paise,
        sum(fee_paise) FILTER (WHERE key IS NOT NULL AND type = 'refund') AS refund_fees_paise
    FROM report GROUP BY 1
) summed USING (id)
"""
_SET_OUR_PART = """
UPDATE settlements SET
    own_paise = coalesce(orders_paise, 0) + coalesce(account_paise, 0),
    refund_fees_paise = coalesce(totals.refund_fees_paise, 0) - coalesce(returned_paise, 0),
    adjustments_paise = coalesce(unexplained_paise, 0)
FROM totals LEFT JOIN (
    SELECT settlement_id, sum(net_paise) FILTER (WHERE key IS NULL) AS account_paise,
        sum(net_paise) FILTER (WHERE purpose = 'fee') AS returned_paise,
        sum(net_paise) FILTER (WHERE purpose = 'unexplained') AS unexplained_paise
    FROM adjustments GROUP BY 1
) adjusted USING (settlement_id)
WHERE id = settlement_id AND adds_up
"""
_RECKONED = "recipient = '' AND own_paise IS NOT NULL"
_TO_BOOK = f"SELECT * FROM settlements WHERE {_RECKONED} AND (id IN (SELECT id FROM wanted) OR NOT {IS_BOOKED})"
_ANY_UNBOOKED = f"SELECT EXISTS (SELECT FROM settlements WHERE {_RECKONED} AND NOT {IS_BOOKED})"


async def check_and_book(run: Run) -> None:
    run.step = "checking settlements"
    await run.db.execute(_ADD_UP)
    for total in await run.db.fetch("SELECT * FROM totals WHERE NOT adds_up OR other_utr IS NOT NULL"):
        id_, rows_paise = total["settlement_id"], total["rows_paise"]
        if total["other_utr"]:
            theirs = f"{total['other_utr']} in the settlement report"
            await note(run, [finding("settlement_utr", id_, total["utr"], theirs, settlement_id=id_)])
        if not total["adds_up"]:
            # Razorpay does not say how soon the report has a settlement.
            is_early = run.is_recent(total["at_s"] + (DAY_S if rows_paise is None else 0))
            amounts = rupees(rows_paise or 0), rupees(total["amount_paise"])
            await note(run, [finding("settlement_total", id_, *amounts, settlement_id=id_, is_early=is_early)])
    await rows.check(run)
    await run.db.execute(_SET_OUR_PART)

    run.step = "booking settlements"
    await run.outside.send([_booking(run, settlement) for settlement in await run.db.fetch(_TO_BOOK)])
    for pause_s in PAUSES_S:
        if not await run.db.fetchval(_ANY_UNBOOKED):
            return
        await run.outside.sleep(pause_s)


def _booking(run: Run, settlement: asyncpg.Record) -> Outgoing:
    booking = BookSettlement(
        read_ms=run.outside.now_ms(),
        is_processed=settlement["status"] == "processed",
        **{name: settlement[name] for name in ("amount_paise", "own_paise", "refund_fees_paise", "adjustments_paise")},
        utr=settlement["utr"],
    )
    return Outgoing(topics.INBOX, f"{SETTLEMENT_PREFIX}{settlement['id']}".encode(), encode(booking))
