import subprocess

import pytest

from monitoring.programs import promtool
from monitoring.shipped import RULE_FILE, RULE_TEST_FILE

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "arguments", [("check", "rules", RULE_FILE), ("test", "rules", RULE_TEST_FILE)], ids=lambda a: a[0]
)
def test_promtool_passes_the_rules(arguments):
    run = subprocess.run([promtool(), *arguments], capture_output=True, text=True, timeout=240)

    assert run.returncode == 0, run.stdout + run.stderr
    assert "SUCCESS" in run.stdout
