"""Limits the requests in hand, so that overload gets a refusal at once and takes bounded memory."""

import time

from aiohttp import StreamReader, web

from splitroute_common.logs import log

# About what a connection and its request cost anyway. A body takes one more place for each of these.
PLACE_BYTES = 16 * 1024
# Under lasting overload half of the answers take longer than this, so it must be well under their timeout.
SLOW_S = 2.0

_LOG_QUIET_S = 10


class Full(Exception):
    pass


class Room:
    """Has `most` places, so that a burst fits. Each slow answer takes one away, down to `least`.

    Each quick answer gives one back, and all are back once the room has been empty.
    """

    def __init__(self, name: str, most: int, least: int, slow_s: float = SLOW_S) -> None:
        self.name, self.most, self.least, self._slow_s = name, most, least, slow_s
        self.limit = most
        self.taken = 0
        self._quiet_until_s = 0.0

    def take(self, places: int) -> None:
        if not self.taken:
            self.limit = self.most
        if self.taken + places > self.limit:
            if (now_s := time.monotonic()) >= self._quiet_until_s:
                self._quiet_until_s = now_s + _LOG_QUIET_S
                log.warning("overloaded", room=self.name, places=self.limit)
            raise Full
        self.taken += places

    def give_back(self, places: int, held_s: float) -> None:
        if held_s >= self._slow_s:
            self.limit = max(self.least, self.limit - places)
        elif self.limit < self.most and places:
            self.limit += 1
        self.taken -= places


class Stay:
    """One request's places in a room. Making one raises `Full`, and otherwise it must be ended.

    The first `free_places` that its body would take are not taken.
    """

    __slots__ = ("_began_s", "_for_body", "_places", "_room")

    def __init__(self, room: Room, places: int = 1, free_places: int = 0) -> None:
        if places:
            room.take(places)
        self._room, self._began_s = room, time.monotonic()
        self._places, self._for_body = places - free_places, free_places

    def hold(self, body_bytes: int) -> None:
        """Takes places for a body that has grown to this size, or raises `Full`."""
        if (more := body_bytes // PLACE_BYTES - self._for_body) > 0:
            self._room.take(more)
            self._for_body += more

    async def read(self, stream: StreamReader, bytes_max: int) -> bytes:
        """Stops just past the limit. Places are taken for what has come, since a header can claim any size."""
        body = bytearray()
        while len(body) <= bytes_max and (chunk := await stream.readany()):
            self.hold(len(body) + len(chunk))
            body += chunk
        return bytes(body)

    def end(self) -> float:
        """Returns how many seconds it lasted."""
        held_s = time.monotonic() - self._began_s
        self._room.give_back(self._places + self._for_body, held_s)
        return held_s


_BEHIND_WEBHOOKS = web.AppKey("rooms_behind_webhooks", list[Room])


def rooms_behind_webhooks(app: web.Application) -> list[Room]:
    """The rooms of the services that share this application. The ingress shrinks them when it is pressed."""
    app.setdefault(_BEHIND_WEBHOOKS, [])
    return app[_BEHIND_WEBHOOKS]
