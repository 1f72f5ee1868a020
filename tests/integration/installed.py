"""splitroute as a user gets it: in an environment of its own, away from the checkout, with no development package."""

import os
import subprocess
import sys
from pathlib import Path

from integration.cluster import environment_without_settings

ROOT = Path(__file__).parents[2]
UV = os.environ.get("UV", "uv")  # `uv run` sets it


class Installed:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "venv/bin/python"
        self.command = folder / "venv/bin/splitroute"
        # PYTHONPATH could lead back to the checkout, and without bytecode each service would compile every import.
        left_out = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV")
        self.env = {name: value for name, value in environment_without_settings().items() if name not in left_out}

    def run(self, *argv, env=None, timeout_s=240):
        """Returns the standard output of a program that succeeded."""
        options = {"cwd": self.folder, "env": self.env | (env or {}), "timeout": timeout_s}
        done = subprocess.run(argv, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def install_wheel(folder):
    """uv builds the sdist, and then the wheel from that."""
    installed = Installed(folder)
    installed.run(UV, "build", "--python", sys.executable, "--out-dir", "dist", ROOT)
    [installed.wheel] = folder.glob("dist/*.whl")
    installed.run(UV, "venv", "--python", sys.executable, "venv")
    installed.run(UV, "pip", "install", "--python", installed.python, installed.wheel)
    return installed
