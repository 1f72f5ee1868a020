"""Reads orders with their timelines. Requests that arrive during one query share the next."""

from itertools import islice

from splitroute_api import queries
from splitroute_common.database import Database
from splitroute_common.host import Host
from splitroute_common.kafka import paces
from splitroute_common.logs import log
from splitroute_common.shared_reads import SharedReads

ORDERS_PER_QUERY_MAX = 200
# Short, because the engine can answer instead.
QUERY_TIMEOUT_S = 1.5


def with_timeline(order_json: bytes, timeline_json: bytes, settlements_json: bytes = b"null") -> bytes:
    return b'%b,"settlements":%b,"timeline":%b}' % (order_json.rstrip()[:-1], settlements_json, timeline_json)


class History:
    def __init__(self, host: Host, database: Database) -> None:
        self._database = database
        self._reads = SharedReads(host, self._read, paces.QUERIES)

    async def order(self, order_id: str) -> bytes | None:
        """The order as JSON, or None if PostgreSQL does not have it or is away."""
        return await self._reads.get(order_id)

    async def _read(self, order_ids: list[str]) -> dict[str, bytes]:
        found, unread = {}, iter(order_ids)
        try:
            while batch := list(islice(unread, ORDERS_PER_QUERY_MAX)):
                rows = await self._database.fetch(queries.ORDERS_WITH_TIMELINES, batch, timeout_s=QUERY_TIMEOUT_S)
                for order_id, snapshot, timeline, settlements in rows:
                    found[order_id] = with_timeline(snapshot.encode(), timeline.encode(), settlements.encode())
        except queries.DATABASE_FAILURES as error:
            log.warning("history_not_read", orders=len(order_ids), error=str(error))
        return found
