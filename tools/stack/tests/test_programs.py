"""Which Java and PostgreSQL are chosen. Scripts that print a version stand in for the machine's programs."""

import pytest

from splitroute_stack import conda, postgres_install
from splitroute_stack.java import find_java
from splitroute_stack.postgres_install import find_postgres


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def java_at(home, version):
    script(home / "bin/java", f"printf '  java.home = {home}\\n  java.specification.version = {version}\\n' >&2")


def postgres_at(folder, version):
    script(folder / "postgres", f"echo 'postgres (PostgreSQL) {version}.1'")
    script(folder / "initdb", "")


@pytest.fixture(autouse=True)
def installs(tmp_path, monkeypatch):
    """Make the machine bare, and list what is asked of conda-forge."""
    specs = []

    def install(prefix, title, spec):
        specs.append(spec)
        java_at(prefix / "lib/jvm", 21)
        return prefix

    monkeypatch.setattr(conda, "install", install)
    monkeypatch.setattr(postgres_install, "_DEBIAN_INSTALLATIONS", tmp_path / "debian")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("SPLITROUTE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    return specs


@pytest.mark.parametrize(
    ("version", "expected"), [("1.8", ["openjdk 21.*"]), ("11", ["openjdk 21.*"]), ("17", []), ("25", [])]
)
def test_java_is_installed_only_if_the_machines_is_too_old(tmp_path, installs, version, expected):
    java_at(tmp_path, version)

    java = find_java()

    assert installs == expected
    assert (java.home == tmp_path) is (not expected)


def test_a_java_home_that_is_gone_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "gone"))
    java_at(tmp_path, 17)

    assert find_java().home == tmp_path


def test_debians_postgres_is_preferred_to_an_old_one_on_the_path(tmp_path):
    postgres_at(tmp_path / "bin", 13)
    postgres_at(tmp_path / "debian/14/bin", 14)

    assert find_postgres(None, for_another_user=False) == tmp_path / "debian/14/bin"


def test_a_cluster_keeps_its_major_version_after_the_machine_is_upgraded(tmp_path, installs):
    postgres_at(tmp_path / "bin", 18)

    assert find_postgres(15, for_another_user=False) == tmp_path / "cache/postgresql-15/bin"
    assert installs == ["postgresql 15.*"]


def test_another_user_is_not_given_programs_in_a_private_folder(tmp_path, monkeypatch):
    tmp_path.chmod(0o700)
    postgres_at(tmp_path / "bin", 17)
    monkeypatch.setattr(postgres_install, "_system_cache", lambda: tmp_path / "system")

    assert find_postgres(None, for_another_user=True) == tmp_path / "system/postgresql-17/bin"
