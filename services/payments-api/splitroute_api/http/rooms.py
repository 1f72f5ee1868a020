"""Each kind of route has a room of its own, so that a flood of one kind leaves the others answering."""

from aiohttp import web

from splitroute_api import metrics
from splitroute_api.access.rules import Access
from splitroute_api.refusal import Refusal
from splitroute_common.admission import Room, rooms_behind_webhooks

# The most places and the least. The least for the platform are twice its 256 orders in flight.
PLACES = {"commands": (4096, 512), "queries": (4096, 512), "staff": (2048, 128), "sign-in": (256, 64)}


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
