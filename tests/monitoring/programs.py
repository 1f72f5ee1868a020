"""Prometheus and promtool, fetched once into the user's cache."""

import shutil
import subprocess
from pathlib import Path

from splitroute_stack import conda
from splitroute_stack.cache import cache_dir, cached


def prometheus():
    return shutil.which("prometheus") or str(
        conda.install(cache_dir() / "prometheus", "Prometheus", "prometheus") / "bin/prometheus"
    )


def promtool():
    """conda-forge's Prometheus comes without it, so it is unpacked from the system's packages. That needs no root."""
    if installed := shutil.which("promtool"):
        return installed
    assert shutil.which("apt-get"), "Put promtool, which comes with Prometheus, on the PATH."
    return str(cached(cache_dir() / "promtool", "Downloading promtool with apt", _unpack) / "usr/bin/promtool")


def _unpack(folder: Path):
    lists = folder / "lists"
    (lists / "partial").mkdir(parents=True)
    apt = ["apt-get", "-q", "-o", f"Dir::State::Lists={lists}", "-o", f"Dir::Cache={lists}"]
    subprocess.run([*apt, "update"], check=True, timeout=600)
    # It has a package of its own in later releases.
    if subprocess.run([*apt, "download", "promtool"], cwd=folder, timeout=600).returncode:
        subprocess.run([*apt, "download", "prometheus"], cwd=folder, check=True, timeout=600)
    [package] = folder.glob("*.deb")
    subprocess.run(["dpkg-deb", "--extract", package, folder], check=True, timeout=600)
    package.unlink()
    shutil.rmtree(lists)
