"""Keeps the latest word on each payout and each dispute, for the API's lists."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from splitroute_ledger.postgres import columns
from splitroute_schemas.events import PaymentEvent

_PAYOUT_COLUMNS = "run_id payee sequence method status amount_paise returned_paise transfer_id utr error at_ms"
_ADVANCE_PAYOUTS = text("""
    INSERT INTO payouts
    SELECT DISTINCT ON (run_id, payee) run_id, payee, sequence, method, status, amount_paise, returned_paise,
        transfer_id, utr, error, to_timestamp(0) + at_ms * interval '1 ms'
    FROM unnest(
        :run_id ::text[], :payee ::text[], :sequence ::int[], :method ::text[], :status ::text[],
        :amount_paise ::bigint[], :returned_paise ::bigint[], :transfer_id ::text[], :utr ::text[], :error ::text[],
        :at_ms ::bigint[]
    ) AS new (run_id, payee, sequence, method, status, amount_paise, returned_paise, transfer_id, utr, error, at_ms)
    ORDER BY run_id, payee, sequence DESC
    ON CONFLICT (run_id, payee) DO UPDATE SET
        sequence = excluded.sequence, status = excluded.status, returned_paise = excluded.returned_paise,
        razorpay_transfer_id = excluded.razorpay_transfer_id, utr = excluded.utr, error = excluded.error,
        updated_at = excluded.updated_at
    WHERE payouts.sequence < excluded.sequence
""")
_DISPUTE_COLUMNS = "order_id sequence id payment_id status phase reason amount_paise deducted_paise borne_by respond_by"
_ADVANCE_DISPUTES = text("""
    INSERT INTO disputes
    SELECT DISTINCT ON (order_id, id) *
    FROM unnest(
        :order_id ::text[], :id ::text[], :sequence ::int[], :payment_id ::text[], :status ::text[], :phase ::text[],
        :reason ::text[], :amount_paise ::bigint[], :deducted_paise ::bigint[], :borne_by ::text[],
        :respond_by ::timestamptz[]
    ) AS new (order_id, id, sequence)
    ORDER BY order_id, id, sequence DESC
    ON CONFLICT (order_id, id) DO UPDATE SET
        sequence = excluded.sequence, status = excluded.status, phase = excluded.phase, reason = excluded.reason,
        amount_paise = excluded.amount_paise, deducted_paise = excluded.deducted_paise, borne_by = excluded.borne_by,
        respond_by = excluded.respond_by
    WHERE disputes.sequence < excluded.sequence
""")

# Spares an ordinary order's snapshot from being parsed. In anyone's text, these quotes would be escaped.
_HAS_DISPUTES = '"disputes":[{'


class _Dispute(msgspec.Struct):
    id: str
    razorpay_payment_id: str
    status: str
    phase: str | None
    reason: str | None
    amount_paise: int
    deducted_paise: int
    borne_by: str
    respond_by: datetime | None


class _Disputed(msgspec.Struct):
    disputes: list[_Dispute]


_DISPUTED = msgspec.json.Decoder(_Disputed)


async def store_payouts_and_disputes(connection: AsyncConnection, events: Sequence[PaymentEvent]) -> None:
    if payouts := [
        _payout(event) for event in events if event.name.startswith("payout_") and "status" in event.details
    ]:
        await connection.execute(_ADVANCE_PAYOUTS, columns(_PAYOUT_COLUMNS, payouts))
    if disputes := [row for event in events if _HAS_DISPUTES in event.snapshot for row in _disputes(event)]:
        await connection.execute(_ADVANCE_DISPUTES, columns(_DISPUTE_COLUMNS, disputes))


def _payout(event: PaymentEvent) -> tuple[object, ...]:
    said = event.details
    amounts = event.amount_paise, int(said["returned_paise"])
    outcome = event.reference, said["utr"], said["error"], event.at_ms
    return said["run_id"], event.key, event.sequence, said["method"], said["status"], *amounts, *outcome


def _disputes(event: PaymentEvent) -> Iterator[tuple[object, ...]]:
    # PostgreSQL's text cannot hold a NUL, and no list may be the reason that an event is refused.
    for dispute in _DISPUTED.decode(event.snapshot.replace(r"\u0000", r"\ufffd")).disputes:
        yield event.key, event.sequence, *msgspec.structs.astuple(dispute)
