import asyncio
import json
from types import SimpleNamespace

import pytest
from aiohttp.test_utils import TestServer

from splitroute_cli.doctor.brokers import replication, topics_of
from splitroute_cli.doctor.settings import check_settings, settings_of
from splitroute_cli.install import InstallSettings
from splitroute_cli.services import SERVICES
from splitroute_ledger.migrate import migrate
from splitroute_schemas import topics
from splitroute_simulator import Config, Razorpay
from splitroute_simulator.runtime import Runtime
from splitroute_simulator.server import create_app
from splitroute_stack.ports import free_port

SECRET = "never-print-me"


@pytest.fixture(scope="module")
def installed(install):
    return install()


@pytest.fixture
async def doctor(cli, installed, tmp_path):
    """Returns the exit code, and the checks that are not ok."""
    razorpay = Razorpay(Config(key_id="rzp_test_example", key_secret=SECRET, webhook_secret=SECRET), seed=1)
    async with TestServer(create_app(Runtime(razorpay, ""))) as simulator:
        env = installed | {"SPLITROUTE_STATE_DIR": str(tmp_path), "RAZORPAY_BASE_URL": str(simulator.make_url(""))}
        env |= dict.fromkeys(("SPLITROUTE_API_KEY", "RAZORPAY_KEY_SECRET", "RAZORPAY_WEBHOOK_SECRET"), SECRET)
        env |= {"RAZORPAY_KEY_ID": "rzp_test_example"}

        async def run(*options, **changes):
            result = await asyncio.to_thread(cli, "doctor", "--json", *options, env=env | changes)
            assert SECRET not in result.output
            assert env["SPLITROUTE_ENCRYPTION_KEYS"] not in result.output
            checks = [check for check in json.loads(result.stdout)["checks"] if check["status"] != "ok"]
            assert all(check["advice"] for check in checks if check["status"] != "skipped")
            return result.exit_code, {check["name"]: f"{check['status']}: {check['found']}" for check in checks}

        yield run


async def test_an_installation_is_healthy_once_it_is_migrated(doctor, installed):
    one_broker = {"replication": "warning: as few as 1 replica"}
    assert await doctor() == (1, one_broker | {"schema": "failed: it is behind this release"})

    await migrate(InstallSettings(kafka_bootstrap_servers="", database_url=installed["SPLITROUTE_DATABASE_URL"]))

    assert await doctor() == (0, one_broker)


@pytest.mark.parametrize(
    ("setting", "value", "check", "found"),
    [
        ("SPLITROUTE_PARTITIONS", "3", "partitions", "is 3, but"),
        ("SPLITROUTE_TOPIC_PREFIX", "other", "topics", "missing: other."),
        ("SPLITROUTE_ENCRYPTION_KEYS", SECRET, "settings of transfer-agent", "32 bytes"),
        ("SPLITROUTE_DATABASE_URL", f"postgresql://me:{SECRET}/x@127.0.0.1/none", "database", "no connection"),
        ("SPLITROUTE_WALLET_CALLBACK_URL", "http://127.0.0.1/unused", "settings of refund-agent", "WEBHOOK_SECRET"),
        ("RAZORPAY_KEY_SECRET", f"{SECRET}-either", "razorpay", "does not accept"),
        ("RAZORPAY_KEY_ID", "", "settings of refund-agent", "RAZORPAY_KEY_ID is not set"),
    ],
)
async def test_a_wrong_setting_fails_its_check(doctor, setting, value, check, found):
    code, checks = await doctor(**{setting: value})

    assert (code, checks[check][:6]) == (1, "failed")
    assert found in checks[check]


async def test_servers_that_are_away_are_each_named(doctor):
    away = f"127.0.0.1:{free_port()}"
    code, checks = await doctor(
        "--timeout=0.3",
        SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS=away,
        SPLITROUTE_DATABASE_URL=f"postgresql://me:{SECRET}@{away}/none",
        RAZORPAY_BASE_URL=f"http://{away}",
    )

    assert (code, list(checks)) == (1, ["brokers", "database", "razorpay"])


async def test_one_service_is_checked_only_for_what_it_uses(doctor):
    code, checks = await doctor("--service=split-engine", SPLITROUTE_DATABASE_URL="", RAZORPAY_KEY_ID="")

    assert (code, list(checks)) == (0, ["replication"])


@pytest.mark.parametrize("service", SERVICES)
def test_every_service_has_settings_of_its_own_to_check(service):
    assert len(set(settings_of(service))) > 1


@pytest.mark.usefixtures("cli")
@pytest.mark.parametrize(
    ("service", "setting", "value", "found"),
    [
        ("ledger", "SPLITROUTE_RECONCILE_HOUR_IST", "24", "SPLITROUTE_RECONCILE_HOUR_IST"),
        ("ledger", "RAZORPAY_KEY_ID", "rzp_test_example", "go together"),
        ("payments-api", "SPLITROUTE_HEALTH_CHECK_EVERY_S", "often", "SPLITROUTE_HEALTH_CHECK_EVERY_S"),
    ],
)
def test_a_setting_that_only_a_part_of_a_service_reads_is_checked(monkeypatch, service, setting, value, found):
    assert found not in check_settings(service).found
    monkeypatch.setenv(setting, value)

    assert found in check_settings(service).found


@pytest.mark.usefixtures("cli")
def test_a_notifier_needs_the_database_only_to_tell_people(monkeypatch, tmp_path):
    monkeypatch.setenv("SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS", "127.0.0.1:1")
    monkeypatch.setenv("SPLITROUTE_STATE_DIR", str(tmp_path))
    assert check_settings("notifier").status == "ok"

    monkeypatch.setenv("SPLITROUTE_SMTP_HOST", "127.0.0.1")
    monkeypatch.setenv("SPLITROUTE_SMTP_FROM", "orders@example.com")
    assert "SPLITROUTE_DATABASE_URL is not set" in check_settings("notifier").found


@pytest.mark.parametrize(
    ("in_sync", "needed", "status"), [(3, 2, "ok"), (2, 2, "warning"), (1, 2, "failed"), (3, 1, "warning")]
)
def test_three_replicas_are_judged_by_how_many_are_in_sync(in_sync, needed, status):
    partition = SimpleNamespace(leader=1, replicas=[1, 2, 3], isrs=[1, 2, 3][:in_sync])

    assert replication({"inbox": [partition]}, {"inbox": needed}).status == status


def test_a_service_is_asked_only_for_the_topics_that_its_user_can_see():
    assert set(topics_of(list(SERVICES), "p")) == {f"p.{topic.name}" for topic in topics.ALL}
    assert {"p.payment-events", "p.replies"} & set(topics_of(["ledger"], "p")) == {"p.payment-events"}
