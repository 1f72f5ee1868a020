"""Runs the `splitroute` command as a user would."""

import subprocess
import sys

from integration.cluster import environment_without_settings

SPLITROUTE = (sys.executable, "-m", "splitroute_cli")


def splitroute(*arguments, env=None):
    environment = environment_without_settings() | (env or {})
    return subprocess.run([*SPLITROUTE, *arguments], env=environment, capture_output=True, text=True, timeout=240)
