"""Find Java, or install it."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from splitroute_stack import conda
from splitroute_stack.cache import cache_dir
from splitroute_stack.errors import InstallFailed

_JAVA_VERSION_MIN = 17


@dataclass(frozen=True)
class Java:
    home: Path

    @property
    def program(self) -> str:
        return str(self.home / "bin" / "java")


def find_java() -> Java:
    java_home = os.environ.get("JAVA_HOME")
    for program in (java_home and f"{java_home}/bin/java", shutil.which("java")):
        if program and (java := _usable_java(program)):
            return java
    prefix = conda.install(cache_dir() / "java-21", "Java", "openjdk 21.*")
    if java := _usable_java(str(prefix / "lib" / "jvm" / "bin" / "java")):
        return java
    raise InstallFailed(f"The Java in {prefix} does not run here. Install Java {_JAVA_VERSION_MIN} or later.")


def _usable_java(program: str) -> Java | None:
    try:
        answer = subprocess.run([program, "-XshowSettings:properties", "-version"], capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    settings = dict(re.findall(r"^\s+(java\.[\w.]+) = (.*)$", os.fsdecode(answer.stderr), re.MULTILINE))
    major = settings.get("java.specification.version", "0").partition(".")[0]
    if int(major) < _JAVA_VERSION_MIN:
        return None
    return Java(Path(settings["java.home"]))
