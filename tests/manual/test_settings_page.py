"""docs/settings.md against every `Settings` class in the product."""

import re
from importlib import import_module

import pytest
from pydantic import SecretStr

from manual.pages import PAGES, ROOT, page
from splitroute_cli.services import SERVICES
from splitroute_common.settings import Settings

_NAME = re.compile(r"(?<!\$)\b(?:SPLITROUTE|RAZORPAY|OTEL)_[A-Z_]*[A-Z]\b")  # with a $, it is a shell's variable
_DEFINES_SETTINGS = re.compile(r"^class \w+\([^)]*Settings", re.MULTILINE)


@pytest.fixture(scope="module")
def sources():
    """Each of the product's modules, by name."""
    packages = [package for top in ("libs", "services", "tools") for package in ROOT.glob(f"{top}/*/splitroute_*")]
    assert set(SERVICES.values()) < {package.name for package in packages}
    return {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path.read_text()
        for package in packages
        for path in package.rglob("*.py")
    }


@pytest.fixture(scope="module")
def defaults(sources):
    """Each setting's defaults, spelled as on the page. There are several if its services differ."""
    found = {}
    for module in (import_module(name) for name, source in sources.items() if _DEFINES_SETTINGS.search(source)):
        for each in vars(module).values():
            if isinstance(each, type) and Settings in each.__mro__:
                for name, field in each.model_fields.items():
                    found.setdefault(field.validation_alias or f"SPLITROUTE_{name.upper()}", set()).add(spelled(field))
    return found


@pytest.fixture(scope="module")
def rows():
    """Each name in a table's first column, with the rest of its row."""
    lines = [line.split("|") for line in page("settings.md").splitlines() if line.startswith("| `")]
    return [(name, *(cell.strip(" `") for cell in cells[2:5])) for cells in lines for name in _NAME.findall(cells[1])]


def spelled(field):
    value = field.default.get_secret_value() if isinstance(field.default, SecretStr) else field.default
    if field.is_required():
        return "needed"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:,.15g}" if value >= 10_000 else f"{value:g}"
    return str(value).rstrip("/") if value else ""


def test_every_setting_is_there_once_with_its_services_and_meaning(defaults, rows):
    names = [name for name, _, services, meaning in rows if services and meaning]

    assert sorted(name for name in defaults if names.count(name) != 1) == []


def test_every_default_is_the_real_one(defaults, rows):
    assert {name: defaults[name] for name, shown, *_ in rows if shown not in defaults.get(name, {shown})} == {}


def test_no_page_names_a_setting_that_nothing_reads(defaults, sources):
    read_directly = set(re.findall(rf'(?:environ\.get\(|envvar=)"({_NAME.pattern})"', "".join(sources.values())))
    opentelemetrys_own = {"OTEL_TRACES_SAMPLER"}
    known = defaults.keys() | read_directly | opentelemetrys_own
    # The changelog names settings that are gone.
    named = {(p.name, name) for p in PAGES if p.name != "CHANGELOG.md" for name in _NAME.findall(p.read_text())}

    assert sorted(each for each in named if each[1] not in known) == []
