"""Wires the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp

from splitroute_common.host import Host
from splitroute_common.http import http_session
from splitroute_common.settings import load
from splitroute_console.pages import (
    account,
    actions,
    amounts,
    approvals,
    attention,
    audit,
    balances,
    bank,
    corrections,
    disputes,
    erasure,
    fees,
    keys,
    lanes,
    orders,
    overview,
    payees,
    payouts,
    reconciliation,
    reports,
    rules,
    search,
    settings,
    sign_in,
    staff,
)
from splitroute_console.settings import ConsoleSettings
from splitroute_console.web.site import Site

_CONNECTIONS_MAX = 100

# In the order of the menu.
PARTS = (
    sign_in,
    search,
    overview,
    orders,
    actions,
    amounts,
    attention,
    approvals,
    payees,
    corrections,
    erasure,
    balances,
    payouts,
    bank,
    disputes,
    reconciliation,
    reports,
    rules,
    lanes,
    audit,
    settings,
    fees,
    staff,
    keys,
    account,
)


def make_site(configured: ConsoleSettings, http: aiohttp.ClientSession) -> Site:
    site = Site(configured, http)
    for part in PARTS:
        part.add_to(site)
    return site


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    """The API is no part of readiness: while it is away, the console is what says so."""
    async with http_session(_CONNECTIONS_MAX) as http:
        make_site(load(ConsoleSettings), http).mount_on(host.app)
        yield
