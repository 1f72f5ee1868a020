"""A run and its lines as callers see them. What became of a payout is the ledger's word, not the run's."""

from splitroute_api.finance.runs import WHOLE_RUN_WAIT_S, Run, reference_of
from splitroute_api.http.answers import shown_row, timestamp, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.key_paging import key_page
from splitroute_api.http.parameters import one_of
from splitroute_common.database import Database

LINE_STATUSES = ("unchecked", "left_out", "planned", "refused", "sending", "paid", "failed", "returned", "booked")

LINES = """
SELECT line.number, line.payee, line.amount_paise AS planned_paise,
    coalesce(payout.amount_paise, line.amount_paise) AS amount_paise,
    coalesce(payout.returned_paise, 0) AS returned_paise,
    CASE WHEN payout.returned_paise = payout.amount_paise THEN 'returned'
        WHEN payout.status IS NOT NULL THEN payout.status
        WHEN line.stage <> 'sent' THEN line.stage
        WHEN (SELECT kind FROM balance_runs WHERE id = $1) = 'opening_balances' THEN 'booked'
        ELSE 'sending' END AS status,
    nullif(coalesce(payout.error, line.reason), '') AS reason, nullif(payout.utr, '') AS utr,
    nullif(payout.razorpay_transfer_id, '') AS razorpay_transfer_id
FROM balance_run_lines line
    LEFT JOIN LATERAL (SELECT * FROM payouts WHERE run_id = $1 AND payee = line.payee OFFSET 0) payout ON true
WHERE line.run_id = $1
"""
_TOTALS = f"SELECT status, count(*), sum(amount_paise)::bigint AS amount_paise FROM ({LINES}) lines GROUP BY status"
_PAGE = f"""
SELECT lines.*, (SELECT name FROM payees WHERE key = payee) FROM ({LINES}) lines
WHERE number >= $2::bigint AND status = coalesce($3, status) ORDER BY number LIMIT $4
"""
_APPROVAL = """
SELECT id, CASE WHEN status = 'pending' AND expires_at <= now() THEN 'expired' ELSE status END AS status, expires_at
FROM approvals WHERE subject = $1 ORDER BY requested_at DESC LIMIT 1
"""
_STATUSES = {"checking": "preparing", "ready": "previewed", "sending": "running", "sent": "finished"}


async def summary(database: Database, run: Run) -> dict[str, object]:
    rows = await database.fetch(_TOTALS, run.id, timeout_s=WHOLE_RUN_WAIT_S)
    totals = {row["status"]: {"count": row["count"], "amount_paise": row["amount_paise"]} for row in rows}
    going = [total for status, total in totals.items() if status not in ("unchecked", "left_out", "refused")]
    approval = next((shown_row(dict(row)) for row in await database.fetch(_APPROVAL, run.id)), None)
    status = _STATUSES[run.stage]
    if run.stage == "ready" and approval and approval["status"] in ("pending", "approved"):
        status = "awaiting_approval"
    elif run.stage == "sent" and "sending" in totals:
        status = "awaiting_bank" if run.kind == "bank_file" else "running"
    of_payouts = {"method": run.kind, "minimum_paise": run.minimum_paise, "downloads": run.downloads}
    return {
        "id": run.id,
        "status": status,
        **({"reason": run.reason} if run.kind == "opening_balances" else of_payouts),
        "line_count": sum(total["count"] for total in going),
        "total_paise": sum(total["amount_paise"] for total in going),
        "by_status": totals,
        "approval": approval,
        "created_by": run.created_by,
        "created_at": timestamp(run.created_at),
        "requested_by": run.requested_by,
        "approved_by": run.approved_by,
    }


async def lines(database: Database, run: Run, call: Call) -> bytes:
    page = key_page(call.request, 0)
    wanted = page.start, one_of(call, "status", LINE_STATUSES), page.limit + 1
    rows = await database.fetch(_PAGE, run.id, *wanted, timeout_s=WHOLE_RUN_WAIT_S)
    cursor = page.cut(rows, "number")
    shown = [{"reference": reference_of(run.id, row["number"])} | dict(row) for row in rows]
    return to_json({"lines": shown, "next_cursor": cursor})
