"""Tells our own webhooks from those of another system on the same Razorpay account."""

from collections.abc import Sequence

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from splitroute_common.identifiers import is_valid_id
from splitroute_ledger.batch import Stray

_OURS = text("""
    SELECT name FROM unnest(:names ::text[]) AS named (name)
    WHERE EXISTS (SELECT FROM snapshots WHERE key = name OFFSET 0)
        OR EXISTS (SELECT FROM gateway_ids WHERE gateway_id = name OFFSET 0)
""")


async def are_foreign(connection: AsyncConnection, strays: Sequence[Stray]) -> list[bool]:
    """Foreign means that it has no transfer reference of ours, and names no order or Razorpay id that we hold."""
    names = [_names_in(stray) for stray in strays]
    ours = set(await connection.scalars(_OURS, {"names": list(set().union(*names))}))
    return [
        ours.isdisjoint(named) and not any(transfer.reference for transfer in stray.news.transfers)
        for stray, named in zip(strays, names, strict=True)
    ]


def _names_in(stray: Stray) -> set[str]:
    noted = (stray.key, *(payment.noted_order_id for payment in stray.news.payments))
    return {*filter(is_valid_id, noted), *stray.news.owner_ids()}
