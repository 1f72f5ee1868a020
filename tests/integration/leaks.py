"""Looks for private values in everything that a stack has written."""

import base64
import subprocess
from types import SimpleNamespace
from urllib.parse import quote

from confluent_kafka.admin import AdminClient

from integration.kafka import read_topic
from splitroute_stack.postgres_install import find_postgres


def spellings(value):
    """As it is, URL-encoded, in hex, and in both alphabets of base64 at each of its three alignments."""
    raw = value.encode()
    found = {raw, quote(value, safe="").encode(), raw.hex().encode()}
    for shift in range(3):
        whole_groups = raw[shift : len(raw) - (len(raw) - shift) % 3]
        found |= {base64.b64encode(whole_groups), base64.urlsafe_b64encode(whole_groups)}
    return {spelling.lower() for spelling in found}


def leaks(written, private):
    """The places, each with the name of a value that it holds, in any letter case."""
    wanted = {name: spellings(value) for name, value in private.items()}
    lowered = {place: content.lower() for place, content in written.items()}
    return {
        (place, name)
        for place, content in lowered.items()
        for name, forms in wanted.items()
        if any(form in content for form in forms)
    }


def written_by(demo):
    logs = {f"log {log.relative_to(demo.data)}": log.read_bytes() for log in demo.data.rglob("*.log") if _is_text(log)}
    return logs | _topics(demo.settings["SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS"]) | {"database": _dump(demo)}


def _is_text(log):
    """Kafka's and RocksDB's data files end in .log too."""
    return not log.stem.isdigit()


def _topics(brokers):
    """Whichever the broker has, so changelogs too."""
    read = {}
    for name, topic in AdminClient({"bootstrap.servers": brokers}).list_topics(timeout=60).topics.items():
        if not name.startswith("__"):
            where = SimpleNamespace(
                kafka_bootstrap_servers=brokers, partitions=len(topic.partitions), name_of=lambda each: each.name
            )
            messages = read_topic(where, SimpleNamespace(name=name))
            parts = (part for m in messages for part in (m.key(), m.value(), *dict(m.headers() or ()).values()))
            read[f"topic {name}"] = b"\n".join(filter(None, parts))
    return read


def _dump(demo):
    version = int((demo.data / "postgres/cluster/PG_VERSION").read_text())
    argv = [find_postgres(version, for_another_user=False) / "pg_dump", demo.settings["SPLITROUTE_DATABASE_URL"]]
    return subprocess.run(argv, capture_output=True, check=True, timeout=120).stdout
