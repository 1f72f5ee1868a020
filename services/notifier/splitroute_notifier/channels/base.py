"""What every channel takes, and how it fails. No error's text quotes a provider, which may echo the address."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

TIMEOUT_S = 15


class TryLater(Exception):
    def __init__(self, reason: str, wait_ms_min: int = 0) -> None:
        super().__init__(reason)
        self.wait_ms_min = wait_ms_min


class Refused(Exception):
    """Trying again would not help, or could repeat the notice."""


class Skipped(Exception):
    """There is nobody to tell, or no longer any need."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Letter:
    identity: str
    name: str
    address: str
    title: str
    body: str
    html: str = ""
    expires_ms: int
    data: dict[str, str] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        """The same on every attempt, so that the receiving end can drop a repeat."""
        return hashlib.sha256(self.identity.encode()).hexdigest()[:32]


class Send(Protocol):
    async def __call__(self, letter: Letter, /) -> None: ...


def retry_after_ms(header: str | None, default_s: int = 0) -> int:
    return 1000 * (int(header) if header and header.isdecimal() else default_s)
