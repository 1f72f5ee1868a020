import sys

import pytest

from integration.installed import ROOT, UV, Installed
from splitroute_stack.ports import free_port


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_the_demo_runs_when_pip_installs_it_from_a_git_url(tmp_path):
    installed = Installed(tmp_path)
    commit = installed.run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    installed.run(UV, "venv", "--seed", "--python", sys.executable, "venv")
    installed.run(installed.python, "-m", "pip", "install", f"git+{ROOT.as_uri()}@{commit}", timeout_s=900)

    printed = installed.run(installed.command, "demo", "--orders", "12", "--port", str(free_port()))

    assert "10 delivered and paid out, 2 rejected and refunded" in printed
    assert "The books agree with the gateway to the paisa." in printed
