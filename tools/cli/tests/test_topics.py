"""The generated pages, the access rules, and `events tail`."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from confluent_kafka import Producer

from splitroute_cli.main import main
from splitroute_cli.reference.__main__ import GENERATED
from splitroute_cli.tail.reading import messages
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.access import ApiKey
from splitroute_schemas.avro import KEPT
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.public import PUBLIC

ROOT = Path(__file__).parents[3]


def run(*arguments, env=None):
    return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_file_is_current(name):
    assert (ROOT / name).read_text() == GENERATED[name](), "run `make schemas` and commit the result"


def test_every_public_topic_is_described():
    assert {contract.topic for contract in PUBLIC} == {topic for topic in topics.ALL if topic.public}


def test_the_platform_may_write_only_its_commands_and_read_only_what_is_public():
    env = {"SPLITROUTE_TOPIC_PREFIX": "x"}
    rules = json.loads(run("topics", "acls", "--json", env=env).stdout)["platform"]
    listed = json.loads(run("topics", "list", "--json", env=env).stdout)
    assert [rule["name"] for rule in rules if "Write" in rule["operations"]] == ["x.platform-commands"]
    assert {rule["name"] for rule in rules} == {"x.platform.", *(topic["name"] for topic in listed if topic["public"])}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"SECURITY_PROTOCOL": " sasl_ssl "}, "needs SPLITROUTE_KAFKA_SASL_USERNAME"),
        ({"SASL_USERNAME": "u", "SASL_PASSWORD": "hunter2"}, "would ignore the SASL user"),
        ({"CA_FILE": __file__}, "would ignore the certificate files"),
        ({"SECURITY_PROTOCOL": "SSL", "CA_FILE": __file__}, "CA_FILE must be a readable certificate"),
        ({"SECURITY_PROTOCOL": "SSL", "CA_FILE": "missing.pem"}, "CA_FILE: Path does not point to a file"),
        ({"SECURITY_PROTOCOL": "SSL", "CERT_FILE": __file__}, "go together"),
    ],
)
def test_security_settings_that_do_not_fit_are_refused(given, message):
    env = {f"SPLITROUTE_KAFKA_{name}": value for name, value in (given | {"BOOTSTRAP_SERVERS": "127.0.0.1:1"}).items()}
    result = run("events", "tail", env=env)
    assert result.exit_code == 1
    assert message in result.output
    assert "hunter2" not in result.output


def write(env, topic, *records):
    producer = Producer({"bootstrap.servers": env["SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS"], "partitioner": "murmur2"})
    for key, value in records:
        producer.produce(f"{env['SPLITROUTE_TOPIC_PREFIX']}.{topic.name}", value, key)
    assert producer.flush(60) == 0


def event(key, sequence, **details):
    return key, encode(PaymentEvent(key=key, sequence=sequence, name="paid", at_ms=1, amount_paise=5, details=details))


@pytest.fixture(scope="module")
def env(install):
    env = install()
    hostile = event("1042", 2, reason="इडली\x1b[2J\u202e\x9b\nforged")
    write(
        env, topics.PAYMENT_EVENTS, event("1042", 1), hostile, event("1042", 1), *(event(f"o{n}", 1) for n in range(30))
    )
    return env


def test_tail_prints_the_end_the_whole_or_one_key(env):
    assert len(run("events", "tail", env=env).stdout.splitlines()) == 20
    assert len(run("events", "tail", "--from-start", env=env).stdout.splitlines()) == 33
    lines = run("events", "tail", "--key", " 1042", env=env).stdout.splitlines()
    assert [line.split("  ", 1)[1] for line in lines[:2]] == [
        "1042  #1 paid  amount_paise=5",
        r'1042  #2 paid  amount_paise=5 details={"reason": "इडली\u001b[2J\u202e\x9b\nforged"}',
    ]


def test_tail_hides_secrets_and_gets_past_damage(env):
    key = ApiKey(id="k1", name="shop", digest=b"SECRET", scopes=[], created_ms=1)
    write(env, topics.SETTINGS, ("k", b"SECRET, not Avro"), ("k", encode(key)))
    output = run("events", "tail", "settings", "--json", env=env).stdout
    damaged, shown = map(json.loads, output.splitlines())
    assert (damaged["record"], shown["value"]["name"], shown["value"]["digest"]) == ("unreadable", "shop", "(hidden)")
    assert "SECRET" not in output


def test_tail_follows(env):
    settings = KafkaSettings(
        kafka_bootstrap_servers=env["SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS"], topic_prefix=env["SPLITROUTE_TOPIC_PREFIX"]
    )
    write(env, topics.STRAYS, ("k", b"1"), ("k", b"2"))
    with closing(messages(settings, topics.STRAYS, last=1, key=b"k", follow=True)) as following:
        assert next(following).value() == b"2"
        write(env, topics.STRAYS, ("other", b"3"), ("k", b"4"))
        assert next(following).value() == b"4"


def test_the_example_consumer_prints_each_event_once(env):
    example = ROOT / "examples/consumer.py"
    assert "splitroute_" not in example.read_text()
    argv = [sys.executable, example, env["SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS"], KEPT, env["SPLITROUTE_TOPIC_PREFIX"]]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as consumer:
        try:
            lines = [consumer.stdout.readline() for _ in range(32)]
        finally:
            consumer.kill()
    assert sorted(lines) == sorted(["1042 1 paid 5\n", "1042 2 paid 5\n", *(f"o{n} 1 paid 5\n" for n in range(30))])
