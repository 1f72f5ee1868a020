"""What to ask of a Kafka cluster: the topics, and each user's access rules."""

import json
from typing import TYPE_CHECKING

import click

from splitroute_cli.reporting import help_examples

if TYPE_CHECKING:
    from splitroute_common.settings import TopicSettings

_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _settings() -> "TopicSettings":
    from splitroute_common.settings import TopicSettings, load

    return load(TopicSettings)


@click.group()
def topics() -> None:
    """Print the topics and their access rules, without contacting Kafka.

    SPLITROUTE_TOPIC_PREFIX, SPLITROUTE_PARTITIONS and SPLITROUTE_REPLICATION_FACTOR apply.
    """


@topics.command("list", epilog=help_examples("topics list --json"))
@_as_json
def list_topics(as_json: bool) -> None:
    """Every topic. With --json, also the configuration that `migrate` gives it."""
    from splitroute_schemas.topics import ALL

    settings = _settings()
    if not as_json:
        width = max(len(settings.name_of(topic)) for topic in ALL)
        for topic in ALL:
            click.echo(f"{settings.name_of(topic):{width}}  {'public ' if topic.public else 'private'}  {topic.holds}")
        return
    described = [
        {
            "name": settings.name_of(topic),
            "holds": topic.holds,
            "public": topic.public,
            "partitions": settings.partitions,
            "replication_factor": settings.replication_factor,
            "config": topic.config_for(settings.replication_factor),
            "writers": topic.writers,
            "readers": topic.readers,
        }
        for topic in ALL
    ]
    click.echo(json.dumps(described, indent=2))


@topics.command(epilog=help_examples("topics acls"))
@_as_json
def acls(as_json: bool) -> None:
    """What each service, `migrate`, an operator and the platform must be allowed."""
    from splitroute_schemas.acls import PRINCIPALS, rules_of

    prefix = _settings().topic_prefix
    rules = {principal: rules_of(principal, prefix) for principal in PRINCIPALS}
    if as_json:
        click.echo(json.dumps({who: [rule._asdict() for rule in its] for who, its in rules.items()}, indent=2))
        return
    for principal, its_rules in rules.items():
        click.echo(principal)
        for rule in its_rules:
            name = rule.name + ("*" if rule.pattern == "prefix" else "")
            click.echo(f"  {rule.resource}  {name:{len(prefix) + 24}}  {', '.join(rule.operations)}")


COMMANDS = (topics,)
