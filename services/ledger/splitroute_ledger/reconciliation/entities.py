"""Compares the two sides as sets. What differs is fetched by id, told to the engine, and looked at again."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence

import asyncpg

from splitroute_common.kafka.producer import Outgoing
from splitroute_common.rupees import rupees
from splitroute_ledger.reconciliation import ours, wording
from splitroute_ledger.reconciliation.differences import NOTHING, Difference, differences
from splitroute_ledger.reconciliation.findings import Finding, finding, note
from splitroute_ledger.reconciliation.gateway import Dispute, Listed, Payment, Refund, Transfer
from splitroute_ledger.reconciliation.run import PAUSES_S, Run
from splitroute_ledger.reconciliation.sides import KINDS, Side
from splitroute_ledger.reconciliation.theirs import Staging
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.news import GatewayNews

Pair = tuple[Side | None, Side | None]

# Razorpay's own refund of a payment that it never captured touches neither its balance nor our books.
_OF_A_CAPTURE = """(
    EXISTS (SELECT FROM ours payment WHERE payment.id = theirs.party OFFSET 0)
    OR EXISTS (SELECT FROM theirs payment WHERE payment.id = theirs.party AND payment.status = 'captured' OFFSET 0)
)"""
_SUSPECTS = f"""
SELECT id, min(type), min(key) AS key FROM (
    SELECT id, coalesce(ours.type, theirs.type), coalesce(ours.key, theirs.key) FROM ours FULL JOIN theirs USING (id)
    WHERE CASE
        WHEN ours.id IS NULL THEN theirs.key IS NOT NULL AND CASE theirs.type
            WHEN 'refund' THEN {_OF_A_CAPTURE} WHEN 'dispute' THEN true
            ELSE theirs.status IN ('captured', 'processed') END
        WHEN theirs.id IS NULL THEN false
        ELSE (ours.status, ours.amount_paise, ours.fee_paise, ours.returned_paise, ours.on_hold, ours.party) <> (
            theirs.status, theirs.amount_paise, coalesce(theirs.fee_paise, ours.fee_paise), theirs.returned_paise,
            theirs.on_hold, theirs.party
        ) END
    UNION ALL
    SELECT id, type, key FROM ours JOIN scope USING (key)
    WHERE NOT EXISTS (SELECT FROM theirs WHERE id = ours.id) AND (
        has_changed OR (type = 'payout' AND at_s >= $1)
        OR (type <> 'payment' AND EXISTS (SELECT FROM unsettled WHERE entity_id = ours.id OFFSET 0))
    )
    UNION ALL
    SELECT entity_id, type, key FROM report
    WHERE key IS NOT NULL AND NOT is_listed AND type IN ('payment', 'transfer', 'refund')
        AND NOT EXISTS (SELECT FROM ours WHERE id = entity_id)
    UNION ALL
    SELECT entity_id, split_part(kind, '_', 1), key FROM findings
    WHERE state IN ('waiting', 'open') AND split_part(kind, '_', 1) = ANY($2::text[]) AND kind <> 'payout_made_outside'
) AS suspect (id, type, key)
GROUP BY id ORDER BY key, id
"""
_UNDECIDED = """
SELECT DISTINCT entity_id, split_part(kind, '_', 1), key FROM found WHERE state IN ('waiting', 'unheard') ORDER BY key
"""
_SIDE = (
    "SELECT id, type, status, amount_paise, fee_paise, returned_paise, on_hold, party, at_s FROM {} WHERE id = ANY($1)"
)
_IGNORED_BEFORE = (
    "SELECT entity_id, kind, theirs FROM findings WHERE entity_id = ANY($1) AND state IN ('open', 'accepted')"
)
_PAID_BY_HAND = """
SELECT theirs.id, min(payees.key), amount_paise - returned_paise
FROM theirs JOIN payees ON razorpay_account_id = party
WHERE type = 'payout' AND theirs.key IS NULL AND theirs.status = 'processed' AND amount_paise > returned_paise
GROUP BY theirs.id
"""
_STILL_IN_QUESTION = """
SELECT entity_id FROM findings WHERE kind = 'payout_made_outside' AND state = 'open'
    AND NOT EXISTS (SELECT FROM theirs WHERE id = entity_id)
"""


async def compare(run: Run) -> None:
    run.step = "comparing"
    async for suspects in run.batches(_SUSPECTS, run.from_s, list(KINDS)):
        await _look(run, suspects)
    run.step = "applying what was missed"
    for pause_s in PAUSES_S:
        if not await run.db.fetchval("SELECT EXISTS (SELECT FROM found WHERE was_sent AND state <> 'recovered')"):
            break
        await run.outside.sleep(pause_s)
        async for suspects in run.batches(_UNDECIDED):
            await _look(run, suspects)
    async for rows in run.batches(_STILL_IN_QUESTION):
        await _fetch(run, {transfer_id: "payout" for (transfer_id,) in rows})
    async for rows in run.batches(_PAID_BY_HAND):
        await note(run, (finding("payout_made_outside", id_, NOTHING, rupees(net), key=key) for id_, key, net in rows))


async def _look(run: Run, suspects: Sequence[asyncpg.Record]) -> None:
    types, keys = {id_: type_ for id_, type_, _ in suspects}, {id_: key for id_, _, key in suspects}
    pairs = await _pairs(run, keys)
    unsure = {id_: types[id_] for id_, pair in pairs.items() if not pair[1] or any(differences(*pair))}
    fetched = await _fetch(run, unsure)
    pairs = await _pairs(run, keys) if unsure else pairs

    rows = await run.db.fetch(
        "DELETE FROM found WHERE entity_id = ANY($1) AND state <> 'recovered' RETURNING *", list(keys)
    )
    sent = {(row["entity_id"], row["kind"]): Finding(*row) for row in rows if row["was_sent"]}
    ignored = {tuple(row) for row in await run.db.fetch(_IGNORED_BEFORE, list(keys))}
    findings, news = [], defaultdict[str, dict[str, Listed]](dict)
    for id_, pair in pairs.items():
        for difference in differences(*pair):
            found = _found(run, keys[id_], pair, difference)
            was_sent = sent.pop((id_, found.kind), None) is not None
            if (
                difference.is_news
                and not was_sent
                and id_ in fetched
                and (id_, found.kind, found.theirs) not in ignored
            ):
                news[keys[id_]][id_], was_sent = fetched[id_], True
            findings.append(found._replace(was_sent=was_sent))
    await run.outside.send([_news(run, key, list(told.values())) for key, told in news.items()])
    await note(run, [*findings, *map(_recovered, sent.values())])


async def _pairs(run: Run, keys: Mapping[str, str]) -> dict[str, Pair]:
    await ours.reload(run, set(keys.values()))
    booked, listed = [
        {row["id"]: Side(*row) for row in await run.db.fetch(_SIDE.format(table), list(keys))}
        for table in ("ours", "theirs")
    ]
    return {id_: (booked.get(id_), listed.get(id_)) for id_ in keys}


async def _fetch(run: Run, types: Mapping[str, str]) -> dict[str, Listed]:
    if not types:
        return {}
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(run.gateway.fetch(KINDS[type_], id_)) for id_, type_ in types.items()]
    fetched = {entity.id: entity for task in tasks if (entity := task.result())}
    await run.db.execute("DELETE FROM theirs WHERE id = ANY($1)", [id_ for id_ in types if id_ not in fetched])
    staging = Staging(run)
    await staging.add(list(fetched.values()))
    await staging.absorb()
    return fetched


def _found(run: Run, key: str, pair: Pair, difference: Difference) -> Finding:
    sides, (aspect, booked, listed, is_news) = [side for side in pair if side], difference
    id_, type_ = sides[0].id, sides[0].type
    message = wording.of_entity(type_, aspect, id_, key, booked, listed, is_news=is_news)
    found = Finding(f"{type_}_{aspect}", id_, key, None, "unheard" if is_news else "open", booked, listed, message)
    return found._replace(state="waiting") if any(run.is_recent(side.at_s) for side in sides) else found


def _recovered(found: Finding) -> Finding:
    type_, _, aspect = found.kind.partition("_")
    message = wording.of_recovery(type_, aspect, found.entity_id, found.ours, found.theirs)
    return found._replace(state="recovered", message=message)


def _news(run: Run, key: str, entities: Sequence[Listed]) -> Outgoing:
    news = GatewayNews(
        event_id=f"reconciliation-{run.id}-{run.outside.now_ms()}-{entities[0].id}",
        event="reconciliation",
        looked_up=True,
        payments=[each.fact() for each in entities if isinstance(each, Payment)],
        transfers=[each.fact() for each in entities if isinstance(each, Transfer)],
        refunds=[each.fact() for each in entities if isinstance(each, Refund)],
        disputes=[each.fact() for each in entities if isinstance(each, Dispute)],
    )
    return Outgoing(topics.INBOX, key.encode(), encode(news))
