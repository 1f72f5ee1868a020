"""Real Kafka and PostgreSQL, in a private folder with an awkward name."""

import os
import signal
import socket
import stat
from urllib.parse import urlsplit

import asyncpg
import psutil
import pytest
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from splitroute_stack.errors import FolderInUse, ProcessFailed
from splitroute_stack.kafka import LocalKafka
from splitroute_stack.postgres import LocalPostgres
from splitroute_stack.servers import Servers, servers


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    private.chmod(0o700)
    return private / "café, data"


@pytest.fixture(scope="module")
def stack(data):
    with servers(data) as running:
        yield running


async def query(url, sql):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval(sql)
    finally:
        await connection.close()


def write_topic(bootstrap_servers, topic, value):
    admin = AdminClient({"bootstrap.servers": bootstrap_servers})
    admin.create_topics([NewTopic(topic, 1, 1)])[topic].result()
    producer = Producer({"bootstrap.servers": bootstrap_servers})
    producer.produce(topic, value)
    assert producer.flush(30) == 0


def first_value(bootstrap_servers, topic):
    with Consumer({"bootstrap.servers": bootstrap_servers, "group.id": "reader"}) as consumer:
        consumer.assign([TopicPartition(topic, 0, 0)])
        return consumer.poll(30).value()


def test_servers_are_our_children_and_listen_on_loopback_only(stack):
    for server in (stack.kafka, stack.postgres):
        assert psutil.Process(server.process.pid).ppid() == os.getpid()
    sockets = psutil.Process(stack.kafka.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_postgres_is_not_root_and_private_folders_stay_private(stack, data):
    assert 0 not in psutil.Process(stack.postgres.process.pid).uids()
    assert stat.S_IMODE(data.parent.stat().st_mode) == 0o700
    assert stat.S_IMODE((data / "postgres/password").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("server_encoding", "UTF8"),
        ("fsync", "on"),
        ("synchronous_commit", "on"),
        ("listen_addresses", "127.0.0.1"),
        ("unix_socket_directories", ""),
    ],
)
async def test_postgres_settings(stack, setting, value):
    assert await query(stack.database_url, f"SHOW {setting}") == value


async def test_postgres_wants_its_password(stack):
    password = urlsplit(stack.database_url).password

    with pytest.raises(asyncpg.InvalidPasswordError):
        await query(stack.database_url.replace(password, "wrong"), "SELECT 1")
    assert password not in repr(stack)


def test_kafka_creates_no_topic_by_itself(stack):
    producer = Producer({"bootstrap.servers": stack.bootstrap_servers})

    assert producer.list_topics("absent", 30).topics["absent"].error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART


def test_a_second_stack_on_the_folder_is_refused(stack, data):
    with pytest.raises(FolderInUse, match="Another stack is running"), servers(data):
        pass
    assert stack.kafka.process.running
    assert stack.postgres.process.running


async def test_killed_servers_come_back_at_the_same_addresses_with_their_data(stack):
    write_topic(stack.bootstrap_servers, "killed", b"kept")
    await query(stack.database_url, "CREATE TABLE killed AS SELECT 'kept' AS value")

    for server in (stack.kafka, stack.postgres):
        server.process.signal(signal.SIGKILL)
        server.start()

    assert first_value(stack.bootstrap_servers, "killed") == b"kept"
    assert await query(stack.database_url, "SELECT value FROM killed") == "kept"


async def test_a_folder_runs_beside_another_and_starts_again(stack, tmp_path):
    with servers(tmp_path) as first:
        write_topic(first.bootstrap_servers, "again", b"kept")
        await query(first.database_url, "CREATE TABLE again AS SELECT 'kept' AS value")
        lingering_client = await asyncpg.connect(first.database_url)
    lingering_client.terminate()
    assert not first.kafka.process.running
    assert first.postgres.process.returncode == 0

    with servers(tmp_path) as second:
        assert first_value(second.bootstrap_servers, "again") == b"kept"
        assert await query(second.database_url, "SELECT value FROM again") == "kept"
    assert await query(stack.database_url, "SELECT to_regclass('again')") is None


def test_named_servers_are_used_as_they_are(stack, tmp_path):
    with servers(tmp_path, kafka=stack.bootstrap_servers, database_url=stack.database_url, containers=True) as named:
        assert named == Servers(stack.bootstrap_servers, stack.database_url, None, None)


def test_postgres_that_cannot_start_says_why(tmp_path):
    postgres = LocalPostgres(tmp_path)

    with socket.create_server(("127.0.0.1", urlsplit(postgres.url).port)):
        with pytest.raises(ProcessFailed, match="Address already in use"):
            postgres.start()
        assert not postgres.process.running


def test_kafka_that_cannot_start_says_why(tmp_path):
    (tmp_path / "topics").mkdir()
    (tmp_path / "topics/meta.properties").write_text("version=1\nnode.id=7\ncluster.id=AAAAAAAAAAAAAAAAAAAAAg\n")

    with pytest.raises(ProcessFailed, match="Stored node id 7"):
        LocalKafka(tmp_path).start()
