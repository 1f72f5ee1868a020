"""What each Kafka user may do, derived from the topics' writers and readers."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from splitroute_schemas import topics
from splitroute_schemas.topics import Topic

Operation = Literal["Read", "Write", "Describe", "Create", "DescribeConfigs"]

SERVICES = tuple(sorted({service for topic in topics.ALL for service in (*topic.writers, *topic.readers)}))
PRINCIPALS = (*SERVICES, "migrate", "operator", "platform")

# Any other service joins one group, which has its name.
_GROUPS = {"webhook-ingress": (), "notifier": ("notifier", "notifier-alerts")}
# payments-api reads the oldest waiting record of each, for the age of the backlog.
_BACKLOGS = (topics.INBOX, topics.TRANSFER_COMMANDS, topics.REFUND_COMMANDS, topics.PAYMENT_EVENTS, topics.STRAYS)


class Rule(NamedTuple):
    """Allows `operations`, which are spelt as Kafka's tools and Strimzi spell them."""

    resource: Literal["topic", "group"]
    name: str
    pattern: Literal["literal", "prefix"]
    operations: tuple[Operation, ...]


def rules_of(principal: str, prefix: str) -> list[Rule]:
    """`prefix` is the installation's topic prefix."""
    # A reader that joins no group still looks for the coordinator of one, and payments-api reports the others' lag.
    sees_groups = Rule("group", f"{prefix}.", "prefix", ("Describe",))
    if principal == "platform":
        # Its groups have a prefix of their own: as a member of one of ours, it could take partitions from a service.
        own_groups = Rule("group", f"{prefix}.platform.", "prefix", ("Read", "Describe"))
        public = [topic for topic in topics.ALL if topic.public]
        return [*_on_topics(prefix, read=public, write=[topics.PLATFORM_COMMANDS]), own_groups]
    if principal == "migrate":
        return [*_on_topics(prefix, read=[topics.RELEASES], write=[topics.RELEASES], create=topics.ALL), sees_groups]
    if principal == "operator":
        return [*_on_topics(prefix, read=topics.ALL, write=[topics.INBOX], inspect=topics.ALL), sees_groups]
    if principal not in SERVICES:
        raise ValueError(f"{principal} is not one of {', '.join(PRINCIPALS)}")
    watched = _BACKLOGS if principal == "payments-api" else ()
    on_topics = _on_topics(
        prefix,
        read=[topic for topic in topics.ALL if principal in topic.readers or topic in watched],
        write=[topic for topic in topics.ALL if principal in topic.writers],
        describe=topics.ALL if principal == "payments-api" else (),
    )
    joined = [f"{prefix}.{group}" for group in _GROUPS.get(principal, (principal,))]
    return [*on_topics, sees_groups, *(Rule("group", group, "literal", ("Read", "Describe")) for group in joined)]


def _on_topics(
    prefix: str,
    *,
    read: Iterable[Topic] = (),
    write: Iterable[Topic] = (),
    create: Iterable[Topic] = (),
    describe: Iterable[Topic] = (),
    inspect: Iterable[Topic] = (),
) -> list[Rule]:
    granted: dict[Operation, Iterable[Topic]] = {
        "Read": read,
        "Write": write,
        "Create": create,
        "DescribeConfigs": inspect,
    }
    rules = []
    for topic in topics.ALL:
        operations = [operation for operation, on in granted.items() if topic in on]
        if operations or topic in describe:
            rules.append(Rule("topic", f"{prefix}.{topic.name}", "literal", (*operations, "Describe")))
    return rules
