"""Sends a failed refund to Razorpay again, unless somebody says that the customer has been repaid by hand."""

from splitroute_api.engine import Engine, accepted
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_schemas.commands import RetryRefund

MANUAL_REFUND = "manual-refund"

_WAITING = f"""
SELECT id FROM approvals
WHERE kind = '{MANUAL_REFUND}' AND subject = $1 AND (status = 'approved' OR status = 'pending' AND expires_at > now())
LIMIT 1
"""


async def waiting_manual_refund(database: Database, order_id: str) -> str | None:
    """The approval's id. The engine hears of the repayment only once that is carried out."""
    rows = await database.fetch(_WAITING, order_id)
    return rows[0]["id"] if rows else None


async def retry_refund(engine: Engine, database: Database, order_id: str, who: str) -> bytes:
    if approval_id := await waiting_manual_refund(database, order_id):
        message = f"A repayment by hand awaits approval {approval_id}, so a retry could pay twice: decide that first"
        raise Refusal(409, "MANUAL_REFUND_WAITING", message)
    return accepted(await engine.ask(order_id, RetryRefund(caller=engine.caller(), admin=who))).data
