import pytest

from integration.cluster import Cluster
from restore.database import Operator


@pytest.fixture
def cluster(install, tmp_path):
    cluster = Cluster(tmp_path, install() | {"SPLITROUTE_RECONCILE_CALLS_PER_SECOND": "200"})
    cluster.add_missing(("payments-api", "split-engine", "transfer-agent", "refund-agent", "ledger"))
    with cluster.running():
        yield cluster


@pytest.fixture
async def client(cluster):
    async with cluster.client() as client:
        yield client


@pytest.fixture
def operator(cluster, tmp_path):
    return Operator(cluster, tmp_path)
