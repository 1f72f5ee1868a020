"""Fetch Kafka's jars with Maven."""

import os
from pathlib import Path

from splitroute_stack.cache import cache_dir, cached, is_complete
from splitroute_stack.java import Java
from splitroute_stack.maven import find_maven, run_maven

KAFKA_VERSION = "4.3.2"


def kafka_class_path(java: Java) -> str:
    jars = cache_dir() / f"kafka-{KAFKA_VERSION}"
    if not is_complete(jars):
        maven = find_maven()
        arguments = [
            f"--file={Path(__file__).with_name('kafka-pom.xml')}",
            f"-Dkafka.version={KAFKA_VERSION}",
            f"-DoutputDirectory={jars}",
            "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
        ]
        cached(jars, f"Downloading Kafka {KAFKA_VERSION}", lambda _: run_maven(maven, java, arguments))
    return os.pathsep.join(str(jar) for jar in sorted(jars.glob("*.jar")))
