"""The tutorial as a program. Only its two ports are changed."""

import re
import subprocess
import sys
from itertools import pairwise

from integration.cluster import environment_without_settings
from manual.pages import blocks, page

_END_OF_BLOCK = "\f"


class Tutorial:
    """`shown` has, for each Python block, the text block that follows it, or nothing."""

    def __init__(self, api_port, receiver_port):
        ports = {"8000": str(api_port), "9000": str(receiver_port)}
        text = re.sub(r"\b[89]000\b", lambda found: ports[found[0]], page("tutorial.md"))
        steps = [(this[1], then) for this, then in pairwise([*blocks(text), ("", "")]) if this[0] == "python"]
        self.settings = dict(re.findall(r"^export (\w+)=(\S+)$", text, re.MULTILINE))
        self.shown = [output if language == "text" else "" for _, (language, output) in steps]
        self._program = "".join(f"{code}\nprint(end={_END_OF_BLOCK!r})\n" for code, _ in steps)

    def printed(self):
        argv, env = [sys.executable, "-c", self._program], environment_without_settings()
        run = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=200)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout.split(_END_OF_BLOCK)[:-1]
