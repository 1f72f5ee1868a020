"""Helm installs, upgrades, rolls back and removes the chart on a real API server."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from deploy.control_plane import control_plane
from deploy.programs import program, run
from deploy.rendering import CHART, EVERYTHING, LEAST, helm, pod_specs, render
from splitroute_schemas import topics

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

FIRST = "splitroute:" + yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
STRICTLY = ("create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-")


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("plane")) as running:
        yield running


def as_pod(name, spec):
    claims = [{"name": "state", "persistentVolumeClaim": {"claimName": name}}]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": spec | {"volumes": spec["volumes"] + claims},
    }


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (LEAST, ["--set=kafka.tls=false,kafka.authentication=none"]),
        (EVERYTHING, []),
        (EVERYTHING, ["--set=kafka.authentication=tls,strimzi.apiVersion=kafka.strimzi.io/v1beta2", "--is-upgrade"]),
    ],
    ids=["least", "everything", "certificates"],
)
def test_every_object_and_pod_is_accepted_with_no_unknown_field_or_warning(plane, values, options):
    objects = render(values, "--namespace=payments", *options)
    everything = [each for named in objects.values() for each in named.values()]
    everything += [as_pod(name, spec) for name, spec in pod_specs(objects).items()]
    accepted = plane.kubectl(*STRICTLY, input=yaml.safe_dump_all(everything))
    assert len(accepted.stdout.splitlines()) == len(everything)


def test_the_server_does_refuse_a_root_pod_and_a_wrong_field(plane):
    objects = render(EVERYTHING, "--namespace=payments")
    pod = as_pod("root", pod_specs(objects)["ledger"] | {"securityContext": {"runAsUser": 0}})
    assert "violates PodSecurity" in plane.kubectl(*STRICTLY, input=json.dumps(pod), check=False).stderr
    wrong = [next(iter(objects[kind].values())) for kind in ("KafkaTopic", "KafkaUser", "ScaledObject", "PodMonitor")]
    for each in wrong:
        each["spec"]["misspelt"] = 1
    refused = plane.kubectl(*STRICTLY, input=yaml.safe_dump_all(wrong), check=False)
    assert refused.stderr.count('unknown field "spec.misspelt"') == len(wrong)


def complete(plane, job):
    """As the job controller would."""
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
    status = {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}
    plane.kubectl("patch", "job", job, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status}))


def test_an_upgrade_migrates_first_and_an_uninstall_keeps_the_topics(plane, tmp_path):
    def images(kinds):
        return {each["spec"]["template"]["spec"]["containers"][0]["image"] for each in plane.get(kinds)}

    # No job ever ends here, so this returns only because the users were not kept waiting behind one.
    helm("install", "splitroute", CHART, values=EVERYTHING, env=plane.env)
    assert "splitroute-migrate" in [user["metadata"]["name"] for user in plane.get("kafkausers")]
    assert images("jobs,deployments,statefulsets") == {FIRST}

    run(program("helm"), "package", CHART, "--version=9.0.0", "--app-version=9.0.0", f"--destination={tmp_path}")
    with ThreadPoolExecutor(1) as thread:
        arguments = "upgrade", "splitroute", tmp_path / "splitroute-9.0.0.tgz"
        upgrade = thread.submit(helm, *arguments, values=EVERYTHING, env=plane.env)
        while "splitroute:9.0.0" not in images("jobs"):
            assert not upgrade.done(), upgrade.result()
            time.sleep(0.5)
        assert images("deployments,statefulsets") == {FIRST}
        complete(plane, "splitroute-migrate")
        upgrade.result()
    assert images("deployments,statefulsets") == {"splitroute:9.0.0"}

    run(program("helm"), "rollback", "splitroute", env=plane.env)
    assert images("deployments,statefulsets") == {FIRST}
    run(program("helm"), "uninstall", "splitroute", env=plane.env)
    assert plane.get("deployments,statefulsets,kafkausers") == []
    assert len(plane.get("kafkatopics")) == len(topics.ALL)
