"""Whether Kafka answers, and has the topics as the services need them."""

import asyncio
from collections.abc import Sequence

from confluent_kafka import KafkaException
from confluent_kafka.admin import (  # type: ignore[attr-defined]  # public, but it has no __all__
    AdminClient,
    ConfigResource,
    PartitionMetadata,
    ResourceType,
)

from splitroute_cli.doctor.check import Check
from splitroute_cli.output import counted
from splitroute_common.kafka.config import client_config
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import acls

_SAFE_REPLICAS, _SAFE_IN_SYNC = 3, 2

Partitions = dict[str, list[PartitionMetadata]]


def topics_of(services: Sequence[str], prefix: str) -> list[str]:
    """Under access rules, a service's user cannot see the others."""
    rules = (rule for service in services if service in acls.PRINCIPALS for rule in acls.rules_of(service, prefix))
    return sorted({rule.name for rule in rules if rule.resource == "topic" and rule.pattern == "literal"})


async def check_brokers(services: Sequence[str], settings: KafkaSettings, timeout_s: float) -> list[Check]:
    try:
        admin = AdminClient(client_config(settings))
        cluster = await asyncio.to_thread(admin.list_topics, timeout=timeout_s)
    except KafkaException as error:
        advice = (
            "Check SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS, any TLS and SASL settings, and that the brokers are running."
        )
        return [Check("brokers", "failed", f"none answered ({error.args[0].name()})", advice)]
    wanted = topics_of(services, settings.topic_prefix)
    found = {name: list(cluster.topics[name].partitions.values()) for name in wanted if name in cluster.topics}
    checks = [Check("brokers", "ok", f"{counted(len(cluster.brokers), 'broker')} up"), _topics(wanted, found)]
    if found:
        checks += [_partitions(found, settings), replication(found, await _in_sync_needed(admin, found, timeout_s))]
    return checks


def _topics(wanted: list[str], found: Partitions) -> Check:
    if missing := [name for name in wanted if name not in found]:
        advice = (
            "Run `splitroute migrate`. If that has been done, check SPLITROUTE_TOPIC_PREFIX and this user's access."
        )
        return Check("topics", "failed", f"missing: {_some(missing)}", advice)
    return Check("topics", "ok", f"all {len(wanted)} exist")


def _partitions(found: Partitions, settings: KafkaSettings) -> Check:
    if other := [f"{name} has {len(each)}" for name, each in found.items() if len(each) != settings.partitions]:
        advice = "Set SPLITROUTE_PARTITIONS to the count at installation. Never add partitions: orders would move."
        return Check(
            "partitions", "failed", f"SPLITROUTE_PARTITIONS is {settings.partitions}, but {_some(other)}", advice
        )
    return Check("partitions", "ok", f"{settings.partitions} in each topic")


def replication(found: Partitions, in_sync_needed: dict[str, int]) -> Check:
    """`in_sync_needed` lacks a topic whose configuration could not be read."""
    name, revive = "replication", "Bring back the brokers that are down or behind."
    if stuck := [
        t for t, each in found.items() if any(p.leader < 0 or len(p.isrs) < in_sync_needed.get(t, 1) for p in each)
    ]:
        return Check(name, "failed", f"too few replicas are in sync to write to {_some(stuck)}", revive)
    if behind := [topic for topic, each in found.items() if any(len(p.isrs) < len(p.replicas) for p in each)]:
        return Check(name, "warning", f"a replica is out of sync in {_some(behind)}", revive)
    fewest = min((len(partition.replicas) for each in found.values() for partition in each), default=0)
    if fewest < _SAFE_REPLICAS:
        advice = f"Losing one broker can stop or lose payments. In production, give each topic {_SAFE_REPLICAS}."
        return Check(name, "warning", f"as few as {counted(fewest, 'replica')}", advice)
    if lax := [topic for topic in found if in_sync_needed.get(topic, 0) < _SAFE_IN_SYNC]:
        seen = f"min.insync.replicas is under {_SAFE_IN_SYNC}, or cannot be read, for {_some(lax)}"
        return Check(name, "warning", seen, f"Set it to {_SAFE_IN_SYNC}, or an acknowledged write can be lost.")
    return Check(name, "ok", f"{fewest} replicas, all in sync")


async def _in_sync_needed(admin: AdminClient, found: Partitions, timeout_s: float) -> dict[str, int]:
    resources = [ConfigResource(ResourceType.TOPIC, name) for name in found]
    requests = admin.describe_configs(resources, request_timeout=timeout_s)
    answers = await asyncio.gather(*map(asyncio.wrap_future, requests.values()), return_exceptions=True)
    return {
        resource.name: int(config["min.insync.replicas"].value)
        for resource, config in zip(requests, answers, strict=True)
        if isinstance(config, dict) and "min.insync.replicas" in config
    }


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
