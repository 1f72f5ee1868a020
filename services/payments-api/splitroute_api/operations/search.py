"""One box for every kind of id. Each look-up reads a limited stretch of an index, whatever is typed."""

import asyncio
import re
from dataclasses import dataclass

import msgspec

from splitroute_api.access.rules import staff
from splitroute_api.bodies import fields, spelling
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Id
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.operations import listings
from splitroute_api.refusal import invalid
from splitroute_common.database import Database
from splitroute_common.personal import PersonalData

RESULTS_MAX = 20
TYPED_CHARACTERS_MAX = 254
PART_CHARACTERS_MIN = 2
MIDDLE_CHARACTERS_MIN = 4
MIDDLE_ORDERS_MAX = 2000

_AROUND = "\"'`\u2018\u2019\u201c\u201d<>()[],;:.*\u2026"
_GATEWAY_ID = re.compile(r"(?:([a-z]+)_)?([a-z0-9]+)")
_PHONE = re.compile(r"[+0-9().\-\u2010-\u2015]{10,20}")
_MORE = RESULTS_MAX + 1

# Each gives a key, what matched, and a rank: an order or payee by name, then by its customer, then by a part.
_WHOLE = f"""
WITH named AS (
    SELECT key, customer_id, customer_id IS NOT NULL AND search_term(customer_id) = $1 AS is_customer,
        customer_id IS NULL OR $1 IN (search_term(key), search_term(number)) AS is_named
    FROM (SELECT key FROM search_terms WHERE term = $1 ORDER BY key LIMIT 1000) found
    LEFT JOIN LATERAL (SELECT number, customer_id FROM orders WHERE key = found.key OFFSET 0) placed ON true
)
(SELECT key, 'id', 0 FROM named WHERE is_named LIMIT {_MORE})
UNION ALL
SELECT key, 'customer', 1 FROM (SELECT DISTINCT customer_id FROM named WHERE is_customer LIMIT 5) customer,
    LATERAL (SELECT key FROM orders WHERE customer_id = customer.customer_id ORDER BY placed_at DESC LIMIT {_MORE}) own
"""


def _starting(expression: str, start: str, comparison: str = ">=") -> str:
    """With `>`, the whole text is left out."""
    return f"{expression} {comparison} {start} AND {expression} < {start} || chr(1114111) ORDER BY {expression}"


_BARE_ID = "lower(split_part(gateway_id, '_', 2))"
_PART = f"""
(SELECT key, 'part', 2 FROM search_terms WHERE {_starting("term", "$1", ">")} LIMIT {_MORE})
UNION ALL
(SELECT key, 'part', 3 FROM search_terms WHERE {_starting("reverse(term)", "reverse($1)", ">")} LIMIT {_MORE})
"""
_GATEWAY = f"""
SELECT key, gateway_id, CASE WHEN {_BARE_ID} = $1 THEN 0 ELSE 2 END
FROM (SELECT * FROM gateway_ids WHERE {_starting(_BARE_ID, "$1")} LIMIT 200) found
WHERE split_part(gateway_id, '_', 1) LIKE '%' || $2
UNION ALL
(SELECT key, gateway_id, 3 FROM gateway_ids
 WHERE $2 = '' AND {_starting("reverse(lower(gateway_id))", "reverse($1)")} LIMIT {_MORE})
"""
_CONTACT = f"""
SELECT owner, '{{0}}', 1 FROM personal_data
WHERE {{0}}_digest = $1 AND {{0}}_digest <> '' ORDER BY created_at DESC LIMIT {_MORE}
"""
# A trigram index costs three times as much to write, and has no bound on a read. So only the newest orders are read.
_MIDDLE = f"""
SELECT key, 'part', 4
FROM (SELECT key, number FROM orders ORDER BY placed_at DESC LIMIT {MIDDLE_ORDERS_MAX}) newest
WHERE strpos(search_term(key), $1) > 0 OR strpos(search_term(number), $1) > 0 OR EXISTS (
    SELECT FROM events WHERE key = newest.key AND strpos(lower(reference), $1) > 0 OFFSET 0
)
LIMIT {_MORE}
"""


class _Query(Body):
    q: Id


QUERY = msgspec.json.Decoder(_Query)


def term_of(typed: str) -> str:
    """As the database's `search_term` writes it, which lowers only ASCII."""
    return spelling.unspaced(typed).strip(_AROUND).replace("#", "").encode().lower().decode()


@dataclass(frozen=True)
class SearchRoutes:
    database: Database
    personal: PersonalData

    def add_to(self, router: Router) -> None:
        # Not a GET: a phone number in a URL would reach the logs of every proxy.
        router.add("POST", "/operations/search", self.search, staff("orders:read"))

    async def search(self, call: Call) -> bytes:
        typed = fields.one_line(str((await call.body(QUERY)).q), "q")
        if len(typed) > TYPED_CHARACTERS_MAX or not (term := term_of(typed)):
            raise invalid("q", f"must be 1 to {TYPED_CHARACTERS_MAX} characters")
        found = await asyncio.gather(*(self.database.fetch(*look_up) for look_up in self._look_ups(term)))
        hits = [hit for some in found for hit in some]
        if not hits and len(term) >= MIDDLE_CHARACTERS_MIN and "@" not in term:
            hits = await self.database.fetch(_MIDDLE, term)
        best: dict[str, tuple[str, int]] = {}
        for key, matched, rank in sorted(hits, key=lambda hit: hit[2]):
            best.setdefault(key, (matched, rank))
        keys = list(best)[:RESULTS_MAX]
        orders, payees = await asyncio.gather(
            listings.orders_by_key(self.database, keys), listings.payees_by_key(self.database, keys)
        )
        for result in (*orders, *payees):
            matched, rank = best[result.get("key", result["id"])]
            result |= {"matched": matched, "exact": rank <= 1}
        return to_json({"orders": orders, "payees": payees, "more": len(best) > RESULTS_MAX})

    def _look_ups(self, term: str) -> list[tuple[str, ...]]:
        look_ups: list[tuple[str, ...]] = [(_WHOLE, term)]
        if len(term) >= PART_CHARACTERS_MIN:
            look_ups.append((_PART, term))
            if gateway_id := _GATEWAY_ID.fullmatch(term.lstrip("_")):
                look_ups.append((_GATEWAY, gateway_id[2], gateway_id[1] or ""))
        if "@" in term:
            look_ups.append((_CONTACT.format("email"), self.personal.email_digest(term.removeprefix("mailto:"))))
        elif _PHONE.fullmatch(term):
            look_ups.append((_CONTACT.format("phone"), self.personal.phone_digest(term)))
        return look_ups
