"""Limits sign-ins across every replica. An attempt is counted before it is judged, so a burst gains nothing."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from aiohttp import web

from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_common.keyring import Keyring

WINDOW_MINUTES = 15
PER_ACCOUNT_MAX = 10
PER_ADDRESS_MAX = 50
FAMILIAR_DAYS = 30

_SWEEP = """
DELETE FROM sign_in_attempts
WHERE bucket IN (SELECT bucket FROM sign_in_attempts WHERE ends_at < now() LIMIT 100 FOR UPDATE SKIP LOCKED)
"""

_COUNT = """
INSERT INTO sign_in_attempts AS counted VALUES ($1, 1, now() + $2)
ON CONFLICT (bucket) DO UPDATE SET
    attempts = CASE WHEN counted.ends_at < now() THEN 1 ELSE counted.attempts + 1 END,
    ends_at = CASE WHEN counted.ends_at < now() THEN excluded.ends_at ELSE counted.ends_at END
RETURNING attempts
"""

_FORGIVE = "UPDATE sign_in_attempts SET attempts = greatest(attempts - 1, 0) WHERE bucket = ANY($1)"
_IS_FAMILIAR = "SELECT FROM sign_in_attempts WHERE bucket = $1 AND ends_at > now()"
_MAKE_FAMILIAR = """
INSERT INTO sign_in_attempts VALUES ($1, 0, now() + $2) ON CONFLICT (bucket) DO UPDATE SET ends_at = excluded.ends_at
"""

Networks = Sequence[IPv4Network | IPv6Network]


def client_network(peer: str, forwarded_for: Sequence[str], proxies: Networks) -> str:
    """The nearest address that is not a trusted proxy's. Whoever has one IPv6 address has its whole /64."""
    client = ""
    for hop in reversed([*",".join(forwarded_for).split(","), peer]):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            break
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        client = str(ip_network((address.packed, 64 if address.version == 6 else 32), strict=False))
        if not any(address in network for network in proxies):
            break
    return client


class Attempts:
    """Buckets are keyed digests, because what is typed as a login is often an email and sometimes a password."""

    def __init__(self, database: Database, keyring: Keyring, proxies: Networks) -> None:
        self._database = database
        self._keyring = keyring
        self._proxies = proxies

    @asynccontextmanager
    async def counted(self, request: web.Request, login: str | None = None) -> AsyncIterator[None]:
        """The attempt stays counted if the block raises.

        A login has one count for the networks from which it has lately succeeded, and one for all others.
        So a stranger's guesses do not lock its owner out.
        """
        network = client_network(request.remote or "", request.headers.getall("X-Forwarded-For", []), self._proxies)
        limits = {self._keyring.digest("address", network.encode()): PER_ADDRESS_MAX}
        pairing = None if login is None else self._keyring.digest(f"pairing {network}", login.encode())
        if login is not None:
            side = "familiar account" if await self._database.fetch(_IS_FAMILIAR, pairing) else "account"
            limits[self._keyring.digest(side, login.encode())] = PER_ACCOUNT_MAX
        await self._database.fetch(_SWEEP)
        for bucket, limit in limits.items():
            if await self._count(bucket) > limit:
                raise Refusal(429, "RATE_LIMITED", f"Too many attempts: try again in {WINDOW_MINUTES} minutes")
        yield
        await self._database.fetch(_FORGIVE, list(limits))
        if pairing:
            await self._database.fetch(_MAKE_FAMILIAR, pairing, timedelta(days=FAMILIAR_DAYS))

    async def is_first_use(self, nonce: str) -> bool:
        """Within the window."""
        return await self._count(self._keyring.digest("nonce", nonce.encode())) == 1

    async def _count(self, bucket: str) -> int:
        return int((await self._database.fetch(_COUNT, bucket, timedelta(minutes=WINDOW_MINUTES)))[0][0])
