"""What the stand-ins have taken, and whether each is working."""

import asyncio
from collections import deque
from typing import Any, Literal

import msgspec

Health = Literal["up", "down", "hanging"]

_KEPT_MAX = 10_000


class Conditions(msgspec.Struct, forbid_unknown_fields=True):
    push: Health = "up"
    email: Health = "up"
    sms: Health = "up"


class Inbox:
    def __init__(self) -> None:
        self.conditions = Conditions()
        self.received: deque[dict[str, Any]] = deque(maxlen=_KEPT_MAX)

    def take(self, channel: str, to: str, title: str, body: str, **more: object) -> None:
        self.received.append({"channel": channel, "to": to, "title": title, "body": body, **more})

    async def is_up(self, channel: str) -> bool:
        """A request that meets a hanging provider waits until that ends, and then fails."""
        if getattr(self.conditions, channel) == "up":
            return True
        while getattr(self.conditions, channel) == "hanging":  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        return False
