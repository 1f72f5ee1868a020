"""What the wheel holds and needs. The demo's own test runs from it.

This folder has no `__init__.py`, which would hide the library named `packaging`.
"""

import ast
import sys
import tomllib
from zipfile import ZipFile

import pytest

from integration.installed import ROOT, install_wheel

FOR_DEVELOPERS = {
    ("splitroute_stack/containers.py", "testcontainers"),
    ("splitroute_cli/reference/asyncapi.py", "yaml"),
}
FROM_EXTRAS = {"opentelemetry"}
PRINT_MISSING = "import sys, importlib.util as u; print(*(name for name in sys.argv[1:] if not u.find_spec(name)))"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def files(installed):
    with ZipFile(installed.wheel) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


def imported_by(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_the_wheel_holds_every_file_of_every_package_and_nothing_else(files):
    packages = [*ROOT.glob("schemas/splitroute_*"), *ROOT.glob("*/*/splitroute_*")]
    expected = {
        path.relative_to(package.parent).as_posix()
        for package in packages
        if not package.relative_to(ROOT).as_posix().startswith(".")
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }

    assert {name for name in files if ".dist-info/" not in name} == expected
    assert {"py", "avsc", "html", "css", "js", "txt", "xml"} <= {name.rpartition(".")[2] for name in expected}


def test_the_wheel_carries_its_licence(files):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]

    assert files[f"splitroute-{version}.dist-info/licenses/LICENSE"] == (ROOT / "LICENSE").read_bytes()


def test_whatever_the_wheel_imports_is_installed_with_it(installed, files):
    imports = {(name, module) for name in files if name.endswith(".py") for module in imported_by(files[name])}
    modules = {module for _, module in imports - FOR_DEVELOPERS} - sys.stdlib_module_names - FROM_EXTRAS

    missing = installed.run(installed.python, "-c", PRINT_MISSING, "pytest", *modules).split()

    assert missing == ["pytest"], sorted(each for each in imports if each[1] in missing)
