import asyncio
import base64
import secrets

import pytest
import uvloop

from integration.cluster import Cluster, unscheduled
from integration.staff import staff_token
from integration.visitor import Visitor
from integration.webhooks import platform_endpoint
from splitroute_stack.ports import free_port


@pytest.fixture(scope="package")
def platform():
    with platform_endpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="package")
def cluster(install, tmp_path_factory, platform):
    """Every service, and a second API that takes the restaurant's transfer from the payment."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), install() | unscheduled())
    cluster.env["SPLITROUTE_WEBHOOK_URL"] = platform[0]
    cluster.env["SPLITROUTE_WEBHOOK_SECRET"] = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    cluster.env["SPLITROUTE_JWT_SECRET"] = secrets.token_hex(32)
    cluster.env["SPLITROUTE_OIDC_ISSUER"] = f"http://127.0.0.1:{free_port()}"
    cluster.env["SPLITROUTE_OIDC_CLIENT_ID"] = "console"
    cluster.env["SPLITROUTE_OIDC_CLIENT_SECRET"] = "a secret+" + secrets.token_hex(8)
    cluster.add_missing()
    cluster.add("payments-api", SPLITROUTE_RESTAURANT_TRANSFER_SOURCE="payment")
    cluster.add_console()
    with cluster.running():
        yield cluster


@pytest.fixture(scope="package")
def accounts(cluster):
    async def onboard(*keys):
        async with cluster.client() as client:
            return dict(zip(keys, await asyncio.gather(*map(client.onboard, keys)), strict=True))

    return uvloop.run(onboard("restaurants/r1", "drivers/d1"))


@pytest.fixture
async def client(cluster, accounts):
    async with cluster.client() as client:
        yield client


@pytest.fixture
def order_id():
    return f"order-{secrets.token_hex(4)}"


@pytest.fixture
def visitor(cluster, client):
    """Makes someone at the console: nobody, or a member of staff who is signed in."""

    async def make(role=None, username=None):
        token = role and await staff_token(cluster.env, role, username or f"{role}-console")
        return Visitor(client.http, cluster.replicas["console"][0].url, token)

    return make
