"""Each kind of route has a room of its own, so that a flood of one kind leaves the others answering."""

from aiohttp import web

from splitroute_api import metrics
from splitroute_api.access.rules import Access
from splitroute_api.refusal import Refusal
from splitroute_common.admission import SLOW_S, Room, rooms_behind_webhooks

# The most places, the least, and the seconds from which an answer is slow. A query may take 3 s, and a command 4.
# The least for the platform are twice its 256 orders in flight. Queries have few, since they share eight connections.
PLACES = {
    "commands": (4096, 512, 1.0),
    "queries": (1024, 512, 0.5),
    "staff": (2048, 128, SLOW_S),
    "sign-in": (256, 64, SLOW_S),
}


def overloaded() -> Refusal:
    return Refusal(503, "OVERLOADED", "Too many requests are waiting. Nothing was done: repeat this one")


class Rooms:
    def __init__(self, app: web.Application) -> None:
        self._rooms = {name: Room(name, *places) for name, places in PLACES.items()}
        self.staff = self._rooms["staff"]
        rooms_behind_webhooks(app).extend(self._rooms.values())
        for name, room in self._rooms.items():
            metrics.PLACES_TAKEN.labels(name).set_function(lambda room=room: room.taken)  # type: ignore[misc]

    def of(self, method: str, access: Access) -> Room:
        if access.public:
            return self._rooms["sign-in"]
        if not (access.scope or access.people):
            return self.staff
        return self._rooms["queries" if method == "GET" else "commands"]
