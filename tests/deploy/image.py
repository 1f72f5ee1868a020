"""The image without a container engine: the Dockerfile's build steps, and a sandbox that runs what they install."""

import hashlib
import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

from deploy.programs import ROOT, program, run
from splitroute_stack.cache import cache_dir, cached

_INSTALLED_AT = "/opt/splitroute"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/sys", sys.base_prefix)


def instructions(name):
    """The arguments of each such instruction in the Dockerfile."""
    return re.findall(rf"^{name} (.*)$", (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", ""), re.MULTILINE)


def sandbox(*, read_only, writable, user=10001):
    """The start of a command line. Both mappings go from a path inside to one outside; nothing else can be written."""
    argv = [program("bwrap"), "--die-with-parent", "--unshare-user", "--uid", str(user), "--gid", str(user)]
    argv += ["--cap-drop", "ALL", "--dev", "/dev", "--ro-bind", "/proc", "/proc"]
    for inside, outside in writable.items():
        argv += ["--bind", str(outside), inside]
    for inside, outside in ({path: path for path in _SYSTEM} | read_only).items():
        argv += ["--ro-bind-try", str(outside), inside]
    return [*argv, "--remount-ro", "/"]


def _copy_context(target):
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    ignored = shutil.ignore_patterns(*(rule.removeprefix("**/") for rule in rules if rule.startswith("**/")))
    target.mkdir()
    for path in (path for rule in rules if rule.startswith("!") for path in ROOT.glob(rule[1:])):
        if path.is_dir():
            shutil.copytree(path, target / path.name, ignore=ignored)
        else:
            shutil.copy(path, target)


class Image:
    def __init__(self, folder):
        self._folder, self._installed = folder, folder / "installed"
        self.entrypoint = json.loads(instructions("ENTRYPOINT")[0])
        self.env = dict(pair.split("=", 1) for line in instructions("ENV") for pair in shlex.split(line))
        self.user = int(instructions("USER")[0].partition(":")[0])
        _copy_context(folder / "src")
        dependencies, project = (step.split(" ", 1)[1] for step in instructions("RUN") if step.startswith("--mount"))
        # As an engine would, keep the first step's layer until what it reads has changed.
        described = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        listed = described["dependencies"], described.get("optional-dependencies")
        key = hashlib.sha256(f"{sys.base_prefix} {dependencies} {listed}".encode()).hexdigest()[:12]
        layer = cached(cache_dir() / f"layer-{key}", "Installing dependencies", lambda to: self._step(dependencies, to))
        shutil.copytree(layer, self._installed, symlinks=True)
        self._step(project, self._installed)

    def command(self, arguments, *, read_only, writable, user):
        inside = sandbox(read_only=read_only | {_INSTALLED_AT: self._installed}, writable=writable, user=user)
        return [*inside, "--chdir", "/", *arguments]

    def _step(self, script, installed):
        (self._folder / "tmp").mkdir(exist_ok=True)
        writable = {"/src": self._folder / "src", "/tmp": self._folder / "tmp", _INSTALLED_AT: installed}
        # The machine's own pip configuration and name resolution stand in for the build's.
        read_only = {path: path for path in (str(Path.home()), "/run")}
        env = os.environ | {"PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin", "TMPDIR": "/tmp"}
        run(*sandbox(read_only=read_only, writable=writable), "--chdir", "/src", "sh", "-c", script, env=env)
