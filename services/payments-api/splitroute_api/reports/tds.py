"""TDS by PAN. PostgreSQL adds up each restaurant, and they are joined here, since it never sees a PAN."""

from dataclasses import dataclass, field
from functools import partial

import msgspec

from splitroute_api.bodies.percents import percent
from splitroute_api.refusal import Refusal
from splitroute_api.reports.report import Batches, Report, credited, money, one_row, snapshot_of
from splitroute_api.reports.snapshot import BATCH_ROWS
from splitroute_common.keyring import Keyring, UnknownKey
from splitroute_common.personal import Profile

# Posted when an order is complete, so they date a sale even if no TDS is withheld from it.
_OF_A_SALE = ("platform_fees", "tax_to_remit", "platform_discounts", "gst_on_delivery", "commission", "tds_payable")
# An order that never arrived is still the restaurant's sale, if another bears the loss.
_OF_A_LOST_SALE = """account IN ('undelivered_losses', 'payables') AND (
    SELECT name = 'order_closed_undelivered' AND details->>'borne_by' <> 'restaurant'
    FROM events WHERE (events.key, events.sequence) = (postings.key, postings.sequence)
)"""
_STATUSES = ("given", "none", "erased")

_BY_RESTAURANT = f"""
SELECT sums.*, coalesce((SELECT name FROM payees WHERE key = 'restaurants/' || restaurant_id), ''),
    sealed.reference, sealed.sealed
FROM (
    SELECT CASE WHEN is_order THEN shown->>'restaurant_id' ELSE split_part(key, '/', 2) END AS restaurant_id,
        array_remove(array_agg(DISTINCT (shown#>>'{{rates,tds_ppm}}')::int), NULL) AS rates_ppm,
        count(*) FILTER (WHERE is_order) AS orders,
        coalesce(sum((shown#>>'{{charges,gross}}')::bigint), 0)::bigint AS sales,
        coalesce(sum((shown#>>'{{charges,gross}}')::bigint) FILTER (WHERE tds = 0), 0)::bigint AS not_withheld_from,
        coalesce(sum(tds) FILTER (WHERE is_order), 0)::bigint AS withheld,
        coalesce(sum(tds) FILTER (WHERE NOT is_order), 0)::bigint AS caught_up
    FROM (
        SELECT key, strpos(key, '/') = 0 AS is_order, {credited("tds_payable")} AS tds
        FROM postings WHERE day BETWEEN $1 AND $2 AND (account IN {_OF_A_SALE} OR {_OF_A_LOST_SALE})
        GROUP BY key
    ) sold LEFT JOIN LATERAL ({snapshot_of("sold.key")}) latest ON true
    WHERE tds <> 0 OR (shown#>>'{{rates,tds_ppm}}')::int > 0
    GROUP BY 1
) sums
LEFT JOIN LATERAL ({snapshot_of("'restaurants/' || restaurant_id")}) payee ON true
{one_row("personal_data", "reference = shown->>'profile_ref'", "sealed")}
"""


@dataclass
class _Deductee:
    name: str
    restaurant_ids: list[str] = field(default_factory=list)
    rates_ppm: set[int] = field(default_factory=set)
    figures: tuple[int, ...] = (0, 0, 0, 0, 0)


def tds_by_pan(keyring: Keyring) -> Report:
    return Report(
        "tds",
        _BY_RESTAURANT,
        {
            "pan": "text",
            "pan_status": "text",
            "name": "text",
            "restaurant_ids": "text",
            "rates": "text",
            "orders": "count",
            **money("sales", "sales_not_withheld_from", "withheld", "caught_up", "tds"),
        },
        {"restaurant_id": str},
        regroup=partial(_by_pan, keyring),
    )


async def _by_pan(keyring: Keyring, restaurants: Batches) -> Batches:
    """Restaurants with no PAN come last, each by itself."""
    deductees: dict[tuple[int, str, str], _Deductee] = {}
    async for batch in restaurants:
        for restaurant_id, rates_ppm, *figures, name, reference, sealed in batch:
            profile = _opened(keyring, sealed, reference) if sealed else None
            pan = (profile.business_pan or profile.pan) if profile else ""
            status = _STATUSES.index("given" if pan else "none" if profile else "erased")
            named = _Deductee((profile and profile.legal_business_name) or name)
            deductee = deductees.setdefault((status, pan, "" if pan else restaurant_id), named)
            deductee.restaurant_ids.append(restaurant_id)
            deductee.rates_ppm.update(rates_ppm)
            deductee.figures = tuple(map(sum, zip(deductee.figures, figures, strict=True)))
    order = sorted(deductees)
    for start in range(0, len(order), BATCH_ROWS):
        yield [_row(key[1], _STATUSES[key[0]], deductees[key]) for key in order[start : start + BATCH_ROWS]]


def _row(pan: str, status: str, deductee: _Deductee) -> tuple[object, ...]:
    rates = " ".join(f"{percent(ppm)}%" for ppm in sorted(deductee.rates_ppm))
    *_, withheld, caught_up = deductee.figures
    return pan, status, deductee.name, " ".join(deductee.restaurant_ids), rates, *deductee.figures, withheld + caught_up


def _opened(keyring: Keyring, sealed: bytes, reference: str) -> Profile:
    try:
        return msgspec.json.decode(keyring.open(sealed, reference), type=Profile)
    except UnknownKey as error:
        raise Refusal(409, "KEY_MISSING", f"A restaurant's PAN cannot be read: {error}") from None
