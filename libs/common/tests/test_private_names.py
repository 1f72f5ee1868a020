"""The names inside Faust and aiokafka that the durable agent relies on. An upgrade that moves one must fail here."""

import inspect
import re

import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.consumer.fetcher import Fetcher, PartitionRecords
from aiokafka.consumer.group_coordinator import GroupCoordinator
from faust import App, Table
from faust.tables.recovery import Recovery
from faust.transport import consumer
from faust.transport.drivers import aiokafka as driver
from mode.services import ServiceTask
from mode.threads import ServiceThread


@pytest.mark.parametrize(
    ("owner", "name", "parameters", "caller"),
    [
        (driver.AIOKafkaConsumerThread, "_create_consumer", ["loop"], driver.AIOKafkaConsumerThread.on_start),
        (
            driver.AIOKafkaConsumerThread,
            "_fetch_records",
            ["consumer", "active_partitions"],
            driver.AIOKafkaConsumerThread.getmany,
        ),
        (
            driver.AIOKafkaConsumerThread,
            "_seek_wait",
            ["consumer", "partitions"],
            driver.AIOKafkaConsumerThread.seek_wait,
        ),
        (driver.Consumer, "_new_consumer_thread", [], consumer.ThreadDelegateConsumer.__init__),
        (driver.Consumer, "_getmany", ["active_partitions", "timeout"], consumer.Consumer._wait_next_records),
        (driver.Consumer, "_is_changelog_tp", ["tp"], Recovery.on_recovery_completed),
        (driver.Consumer, "perform_seek", [], Recovery.on_recovery_completed),
        (driver.Consumer, "highwaters", ["partitions"], Recovery._build_highwaters),
        (driver.Consumer, "seek_wait", ["partitions"], Recovery._seek_offsets),
        (driver.AIOKafkaConsumerThread, "call_thread", ["fun"], driver.AIOKafkaConsumerThread.getmany),
        (driver.AIOKafkaConsumerThread, "_keepalive2", [], ServiceThread.start),
        (driver.Consumer, "_get_active_partitions", [], consumer.Consumer._wait_next_records),
        (Table, "_new_store", [], Table),
        (App, "_new_transport", [], App),
        (Fetcher, "_proc_fetch_request", ["assignment", "node_id", "request"], Fetcher._fetch_requests_routine),
        (PartitionRecords, "_consumer_record", ["tp", "record"], PartitionRecords._unpack_records),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_method_that_we_replace_is_still_called(owner, name, parameters, caller):
    assert list(inspect.signature(getattr(owner, name)).parameters)[1 : len(parameters) + 1] == parameters
    sources = (
        [base for base in inspect.getmro(caller) if "faust" in base.__module__] if inspect.isclass(caller) else [caller]
    )
    assert any(re.search(rf"\.{name}\b", inspect.getsource(source)) for source in sources)


@pytest.mark.parametrize(
    ("name", "setter"),
    [
        ("_read_offset", consumer.Consumer.__init__),
        ("_buffered_partitions", consumer.Consumer._reset_state),
        ("_thread", consumer.ThreadDelegateConsumer.__init__),
        ("_fetcher", AIOKafkaConsumer.start),
        ("_fetcher_timeout", Fetcher.__init__),
        ("_prefetch_backoff", Fetcher.__init__),
        ("_fetch_max_bytes", Fetcher.__init__),
        ("_records_iterator", PartitionRecords.__init__),
        ("_coordinator", AIOKafkaConsumer.start),
        ("active_highwaters", Recovery.__init__),
        ("generation", GroupCoordinator.__init__),
    ],
)
def test_an_attribute_that_we_read_is_still_set(name, setter):
    assert f"self.{name} = " in inspect.getsource(setter)


def test_the_task_that_we_leave_out_is_still_there():
    assert isinstance(ServiceThread._thread_keepalive, ServiceTask)


def test_the_interval_that_we_set_is_still_read():
    assert "self.stats_interval" in inspect.getsource(Recovery._publish_stats.fun)


def test_the_class_that_we_replace_is_still_found_by_its_name():
    assert " = PartitionRecords(" in inspect.getsource(Fetcher._proc_fetch_request)
