"""What the chart renders, and what it refuses."""

import base64
import json
import os

import pytest
import yaml

from deploy.programs import ROOT, program, run
from deploy.rendering import CHART, EVERYTHING, LEAST, helm, pod_specs, render
from integration.cluster import environment_without_settings
from splitroute_cli.services import SERVICES
from splitroute_ingress.app import PATHS
from splitroute_schemas import acls, topics

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def least():
    return render(LEAST)


@pytest.fixture(scope="module")
def everything():
    return render(EVERYTHING)


def env_of(spec):
    return {each["name"]: each.get("value", each.get("valueFrom")) for each in spec["containers"][0]["env"]}


def holders(objects, name):
    return {service for service, spec in pod_specs(objects).items() if name in env_of(spec)}


@pytest.mark.parametrize("values", [LEAST, EVERYTHING], ids=["least", "everything"])
def test_lint_passes(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, values=values).stdout


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("--set=image.repository=", "repository"),
        ("--set=kafka.partition=3", "partition"),
        ("--set=services.ledgr.replicas=3", "ledgr"),
        ("--set=services.ledger.replicas=13", "more replicas than there are partitions"),
        ("--set=settings.SPLITROUTE_LOG_LEVL=info", "no service has a setting named SPLITROUTE_LOG_LEVL"),
        ("--set=settings.RAZORPAY_KEY_SECRET=x", "is a secret"),
        ("--set=settings.SPLITROUTE_PARTITIONS=3", "set by the chart"),
        ("--set=settings.SPLITROUTE_SMTP_CA_FILE=/ca.crt", "under `files`"),
        ("--set=kafka.tls=false,kafka.authentication=plain", "kafka.tls must be true"),
        ("--set=kafka.users.ledgr.name=x", "is not one of"),
        ("--set=strimzi.enabled=true", "strimzi.cluster"),
        ("--set=ingress.api.host=a.example.com", "trustedProxies"),
        ("--set=ingress.api.host=a.example.com,ingress.webhooks.host=a.example.com", "a host of their own"),
        ("--set=ingress.api.paths={/}", "paths"),
        ("--set=ingress.console.host=a.example.com", "services.console.enabled"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(change, said):
    refused = helm("template", CHART, change, values=LEAST, check=False)
    assert refused.returncode != 0
    assert said in refused.stderr


def test_each_secret_goes_only_where_it_is_needed(least, everything):
    assert holders(least, "RAZORPAY_WEBHOOK_SECRET") == {"webhook-ingress"}
    assert holders(least, "SPLITROUTE_API_KEY") == {"payments-api"}
    assert holders(least, "SPLITROUTE_ENCRYPTION_KEYS") == {"webhook-ingress", "payments-api", "transfer-agent"}
    assert "notifier" in holders(everything, "SPLITROUTE_ENCRYPTION_KEYS") & holders(everything, "PGSSLROOTCERT")
    assert not holders(everything, "RAZORPAY_KEY_SECRET") & {"webhook-ingress", "notifier", "console", "migrate"}
    engine = env_of(pod_specs(everything)["split-engine"])
    assert [name for name, value in engine.items() if "secretKeyRef" in value] == ["SPLITROUTE_KAFKA_SASL_PASSWORD"]
    assert "Secret" not in everything


def test_a_setting_arrives_as_it_was_written(everything):
    specs = pod_specs(everything)
    assert env_of(specs["refund-agent"])["RAZORPAY_CALLS_PER_SECOND"] == "1000000"
    assert env_of(specs["payments-api"])["SPLITROUTE_CAPTURE_AUTHORIZED"] == "false"
    assert env_of(specs["payments-api"])["SPLITROUTE_PUBLIC_URL"] == "https://webhooks.example.com"
    assert env_of(specs["console"])["SPLITROUTE_CONSOLE_URL"] == "https://console.example.com"


def test_a_client_certificate_takes_the_place_of_the_password():
    objects = render(EVERYTHING, "--set=kafka.authentication=tls")
    ledger = pod_specs(objects)["ledger"]
    assert env_of(ledger)["SPLITROUTE_KAFKA_SECURITY_PROTOCOL"] == "SSL"
    assert not [name for name in env_of(ledger) if "SASL" in name]
    assert "splitroute-ledger" in [volume.get("secret", {}).get("secretName") for volume in ledger["volumes"]]
    given = objects["TriggerAuthentication"]["keda"]["spec"]["secretTargetRef"]
    assert {each["parameter"] for each in given} == {"ca", "cert", "key"}


def test_only_what_is_asked_for_is_exposed(least, everything):
    def paths(name):
        return [each["path"] for each in everything["Ingress"][name]["spec"]["rules"][0]["http"]["paths"]]

    assert "Ingress" not in least
    assert paths("webhooks") == list(PATHS)
    for hidden in ("/admin/staff", "/api/v1/admin/staff", "/api/v1/settings/fee-slabs", "/metrics", "/healthz"):
        assert not hidden.startswith(tuple(paths("api")))
    assert {port["port"] for each in everything["Service"].values() for port in each["spec"].get("ports", [])} == {8000}
    assert holders(everything, "SPLITROUTE_PROBE_PORT") == set(SERVICES)


def test_each_pod_may_reach_only_what_it_uses(least, everything):
    def ports(objects, name, way="egress"):
        return {port["port"] for rule in objects["NetworkPolicy"][name]["spec"][way] for port in rule["ports"]}

    assert everything["NetworkPolicy"].keys() == pod_specs(everything).keys()
    assert ports(least, "split-engine") == ports(least, "notifier") == ports(least, "webhook-ingress") == {53, 9093}
    assert ports(least, "refund-agent") == {53, 9093, 443}
    assert ports(everything, "notifier") == {53, 9093, 5432, 443, 465, 587, 8080}
    assert ports(everything, "split-engine", "ingress") == {9090}
    assert all(rule["from"] for rule in least["NetworkPolicy"]["payments-api"]["spec"]["ingress"])


def test_scaling_stops_at_the_partition_count(everything):
    scaled = {name: each["spec"] for name, each in everything["ScaledObject"].items()}
    assert scaled.keys() == {"split-engine", "transfer-agent", "notifier", "ledger"}
    assert {(spec["minReplicaCount"], spec["maxReplicaCount"]) for spec in scaled.values()} == {(2, 4)}
    assert "replicas" not in everything["StatefulSet"]["split-engine"]["spec"]
    assert everything["StatefulSet"]["refund-agent"]["spec"]["replicas"] == 1


@pytest.mark.parametrize("replicas", [1, 3])
def test_strimzi_is_given_the_topics_and_rules_of_the_schemas(replicas):
    objects = render(EVERYTHING, f"--set=kafka.replicationFactor={replicas},kafka.topicPrefix=pay")
    configs = {each["spec"]["topicName"]: each["spec"]["config"] for each in objects["KafkaTopic"].values()}
    assert configs == {f"pay.{topic.name}": topic.config_for(replicas) for topic in topics.ALL}
    for user in (*acls.SERVICES, "operator", "platform"):
        assert [
            (*(rule["resource"][part] for part in ("type", "name", "patternType")), tuple(rule["operations"]))
            for rule in objects["KafkaUser"][user]["spec"]["authorization"]["acls"]
        ] == acls.rules_of(user, "pay")


def test_dashboards_and_alerts_are_shipped_untouched(everything):
    alerts = yaml.safe_load((CHART / "files/alerts.yaml").read_text())
    assert everything["PrometheusRule"]["splitroute"]["spec"] == alerts
    shipped = [each for each in everything["ConfigMap"].values() if "grafana_dashboard" in each["metadata"]["labels"]]
    files = {f"splitroute-{path.name}": path.read_text() for path in (CHART / "files/dashboards").iterdir()}
    assert {name: text for each in shipped for name, text in each["data"].items()} == files


def test_compose_accepts_its_file_and_names_a_missing_secret():
    argv = [program("docker-compose"), "--env-file", os.devnull, "-f", ROOT / "deploy/compose.yaml", "config"]
    names = (
        "POSTGRES_PASSWORD",
        "SPLITROUTE_API_KEY",
        "RAZORPAY_KEY_ID",
        "RAZORPAY_KEY_SECRET",
        "RAZORPAY_WEBHOOK_SECRET",
    )
    env = environment_without_settings() | dict.fromkeys(names, "example")
    assert "SPLITROUTE_ENCRYPTION_KEYS" in run(*argv, env=env, check=False).stderr
    env["SPLITROUTE_ENCRYPTION_KEYS"] = base64.b64encode(bytes(32)).decode()
    services = json.loads(run(*argv, "--format=json", env=env).stdout)["services"]
    assert all(services[name]["command"] == ["serve", name] and services[name]["read_only"] for name in SERVICES)
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
