"""The chart's copy of the settings, topics and access rules is this release's. These need no download."""

import json
import re
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from deploy.programs import ROOT
from splitroute_cli import chart
from splitroute_cli.service_settings import settings_types
from splitroute_cli.services import SERVICES

CHART = ROOT / "deploy/helm/splitroute"


def test_the_charts_copy_is_current():
    assert (ROOT / chart.SAVED_AT).read_text() == chart.release(), "run `make schemas`"
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


@pytest.mark.parametrize("service", SERVICES)
def test_every_setting_that_a_service_loads_is_known_to_the_chart(service):
    package = Path(import_module(SERVICES[service]).__file__).parent
    loaded = {
        name for path in package.rglob("*.py") for name in re.findall(r"\bload\(([A-Z]\w+Settings)\)", path.read_text())
    }
    known = {base.__name__ for each in settings_types(service) for base in each.__mro__}
    assert loaded
    assert loaded <= known


def test_every_service_has_values_and_a_place_in_the_compose_file():
    assert SERVICES.keys() <= yaml.safe_load((CHART / "values.yaml").read_text())["services"].keys()
    composed = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    for name, reads in json.loads(chart.release())["programs"].items():
        given = composed[name]["environment"].keys()
        assert given <= {*reads["settings"], *reads["secrets"]}, name
        assert given >= {secret for secret, need in reads["secrets"].items() if need == "required"}, name
