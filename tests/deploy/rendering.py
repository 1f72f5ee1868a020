"""The chart's objects for some values."""

import json
from pathlib import Path

import yaml

from deploy.programs import ROOT, program, run

CHART = ROOT / "deploy/helm/splitroute"
LEAST = {"image": {"repository": "splitroute"}, "kafka": {"bootstrapServers": "kafka.example.com:9093"}}
EVERYTHING = yaml.safe_load(Path(__file__).with_name("everything.yaml").read_text())


def helm(*arguments, values, **options):
    return run(program("helm"), *arguments, "--values", "-", input=json.dumps(values), **options)


def render(values, *options):
    """By kind, and then by name without the release's."""
    objects = {}
    for each in filter(None, yaml.safe_load_all(helm("template", "splitroute", CHART, *options, values=values).stdout)):
        objects.setdefault(each["kind"], {})[each["metadata"]["name"].removeprefix("splitroute-")] = each
    return objects


def pod_specs(objects):
    """By service, with `migrate`."""
    templates = [
        each["spec"]["template"] for kind in ("Deployment", "StatefulSet", "Job") for each in objects[kind].values()
    ]
    return {template["metadata"]["labels"]["service"]: template["spec"] for template in templates}
