"""Java, Confluent's serializers and AsyncAPI's parser, against the running services and the published files."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import msgspec
import pytest

from integration.client import order_body
from integration.cluster import Cluster, ready, unscheduled
from integration.command import splitroute
from integration.kafka import read_topic, write_record
from integration.waiting import eventually
from interop.confluent import deserialized, serialized
from splitroute_schemas import topics
from splitroute_schemas.avro import KEPT
from splitroute_schemas.codec import Decoder
from splitroute_schemas.public import PUBLIC
from splitroute_stack.java import find_java
from splitroute_stack.maven import find_maven, run_maven

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def cluster(install, tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), install() | unscheduled())
    cluster.add_missing(("payments-api", "split-engine", "transfer-agent", "ledger"))
    with cluster.running("restaurants/r1", "drivers/d1"):
        yield cluster


@pytest.fixture
def platform_in_java(cluster, tmp_path):
    java, project = find_java(), shutil.copytree(ROOT / "examples/java", tmp_path / "java")
    run_maven(find_maven(), java, [f"--file={project / 'pom.xml'}"])
    class_path = os.pathsep.join(f"{project}/target/{part}" for part in ("classes", "dependency/*"))
    where = cluster.settings.kafka_bootstrap_servers, KEPT, cluster.settings.topic_prefix

    def run(*arguments):
        argv = [java.program, "-XX:TieredStopAtLevel=1", "-cp", class_path, "Platform", *where, *arguments]
        ended = subprocess.run(argv, capture_output=True, text=True, timeout=120)
        assert ended.returncode == 0, ended.stderr
        return [json.loads(line) for line in ended.stdout.splitlines()]

    return run


async def until_results(cluster, count):
    await eventually(
        lambda: asyncio.to_thread(read_topic, cluster.settings, topics.COMMAND_RESULTS), lambda m: len(m) >= count
    )


async def test_java_places_an_order_and_reads_what_became_of_it(cluster, platform_in_java):
    platform_in_java("send", "java-1", "j1", "place", json.dumps(order_body()))
    await until_results(cluster, 1)
    async with cluster.client() as client:
        await client.pay((await client.call("POST", "payment/create-order", {"order_id": "j1"}))["razorpay_order_id"])
        await client.deliver("j1")

    read = {}
    for contract in (c for c in PUBLIC if c.topic is not topics.WALLET_CREDITS):
        ours = [Decoder(contract.record).decode(m.value()) for m in read_topic(cluster.settings, contract.topic)]
        read[contract.topic] = platform_in_java("read", contract.topic.name, contract.record.__name__)
        assert ours
        assert [record for record in msgspec.to_builtins(ours) if record not in read[contract.topic]] == []
    assert [(result["id"], result["outcome"]) for result in read[topics.COMMAND_RESULTS]] == [("java-1", "applied")]
    released = [event["amount_paise"] for event in read[topics.PAYMENT_EVENTS] if event["name"] == "transfer_released"]
    assert sorted(released) == [5000, 45_500]


async def test_a_registry_is_switched_on_later_and_money_moves_while_it_is_down(cluster, registry):
    env = {f"SPLITROUTE_{name.upper()}": value for name, value in registry.settings.items()}
    earlier_results = len(read_topic(cluster.settings, topics.COMMAND_RESULTS))
    migrated = splitroute("migrate", env=cluster.env | env)
    assert migrated.returncode == 0, migrated.stderr
    command = serialized(registry, {"id": "theirs-1", "order_id": "k1", "action": "accept"})

    # The ledger and the agent keep running without the setting, and must read the new framing all the same.
    registry.down = True
    for service in ("split-engine", "payments-api"):
        cluster.replicas[service].pop().stop()
        cluster.add(service, **env).start()
    await asyncio.gather(*map(ready, cluster.services))
    write_record(cluster.settings, topics.PLATFORM_COMMANDS, "k1", command)
    async with cluster.client() as client:
        await client.pay(await client.check_out("k1"))
        await client.deliver("k1")
        assert await client.alerts() == []
    await eventually(lambda: asyncio.sleep(0, registry.turned_away))

    registry.down = False
    await until_results(cluster, earlier_results + 1)
    events, results = (
        deserialized(registry, [m.value() for m in read_topic(cluster.settings, topic) if m.key() == b"k1"])
        for topic in (topics.PAYMENT_EVENTS, topics.COMMAND_RESULTS)
    )
    assert [event["sequence"] for event in events] == list(range(1, len(events) + 1))
    assert [event["name"] for event in events].count("transfer_released") == 2
    assert [(result["id"], result["outcome"]) for result in results] == [("theirs-1", "applied")]


_VALIDATE = """
const { Parser } = require("@asyncapi/parser");
const parser = new Parser({ schemaParsers: [require("@asyncapi/avro-schema-parser").AvroSchemaParser()] });
parser.validate(require("fs").readFileSync(0, "utf8")).then((found) =>
  console.log(JSON.stringify(found.filter((each) => each.severity === 0).map((each) => each.message))));
"""


def test_asyncapis_own_parser_accepts_the_file(tmp_path):
    packages = ["@asyncapi/parser@3", "@asyncapi/avro-schema-parser@3"]
    subprocess.run(["npm", "install", "--prefix", tmp_path, "--ignore-scripts", "--no-audit", *packages], check=True)

    def errors(text):
        return json.loads(subprocess.check_output(["node", "-e", _VALIDATE], input=text, text=True, cwd=tmp_path))

    document = (ROOT / "docs/asyncapi.yaml").read_text()
    assert errors(document) == []
    assert errors(document.replace("action: send", "action: shout")) != []
    assert errors(document.replace("type: record", "type: table")) != []
