"""Fetch Kafka's jars with Maven."""

import os
from pathlib import Path

from splitroute_stack.cache import cache_dir, cached, is_complete
from splitroute_stack.java import Java, find_maven
from splitroute_stack.process import Process

KAFKA_VERSION = "4.3.2"

_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_DOWNLOAD_TIMEOUT_S = 3_600


def kafka_class_path(java: Java) -> str:
    def download(folder: Path) -> None:
        argv = [
            maven,
            "--batch-mode",
            "--strict-checksums",
            "--update-snapshots",  # Otherwise Maven remembers a failed download for a day.
            f"--file={Path(__file__).with_name('kafka-pom.xml')}",
            f"-Dmaven.repo.local={cache_dir() / 'maven-repository'}",
            f"-Dkafka.version={KAFKA_VERSION}",
            f"-DoutputDirectory={folder}",
            _COPY_DEPENDENCIES,
        ]
        env = {**os.environ, "JAVA_HOME": str(java.home)}
        Process("Maven", argv, log=cache_dir() / "maven.log", env=env).run(_DOWNLOAD_TIMEOUT_S)

    folder = cache_dir() / f"kafka-{KAFKA_VERSION}"
    if not is_complete(folder):
        maven = find_maven()
        cached(folder, f"Downloading Kafka {KAFKA_VERSION}", download)
    return os.pathsep.join(str(jar) for jar in sorted(folder.glob("*.jar")))
