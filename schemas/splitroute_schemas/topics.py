"""Every topic: what it holds, how long, and who may write and read it."""

from dataclasses import dataclass, field

from splitroute_schemas.policy import DAY_MS

TOMBSTONE_RETENTION_MS = 7 * DAY_MS
# A paused former owner can write a stale record after a newer one. Every key is written once more
# after REWRITE_AFTER_MS, and compaction waits longer than that, so it never keeps the stale one.
REWRITE_AFTER_MS = DAY_MS
_COMPACTED = {
    "cleanup.policy": "compact",
    "min.compaction.lag.ms": str(2 * REWRITE_AFTER_MS),
    "delete.retention.ms": str(TOMBSTONE_RETENTION_MS),
}


def _kept(milliseconds: int) -> dict[str, str]:
    return {"cleanup.policy": "delete", "retention.ms": str(milliseconds), "retention.bytes": "-1"}


@dataclass(frozen=True, eq=False)
class Topic:
    """`name` follows the installation's prefix and a dot."""

    name: str
    holds: str
    writers: tuple[str, ...]
    readers: tuple[str, ...]
    config: dict[str, str] = field(repr=False)
    public: bool = False

    def config_for(self, replication_factor: int) -> dict[str, str]:
        in_sync = str(min(2, replication_factor))
        return self.config | {"min.insync.replicas": in_sync, "unclean.leader.election.enable": "false"}


def _changelog(service: str) -> Topic:
    return Topic(f"{service}-state", f"The saved state and position of {service}", (service,), (service,), _COMPACTED)


PAYMENT_EVENTS = Topic(
    "payment-events",
    "Everything that happened to an order or a payee, with its postings",
    writers=("split-engine",),
    readers=("ledger", "notifier"),
    config=_kept(-1),
    public=True,
)
PAYEE_ACCOUNTS = Topic(
    "payee-accounts",
    "The current standing of each restaurant and driver",
    writers=("split-engine",),
    readers=("payments-api", "transfer-agent", "notifier"),
    config=_COMPACTED,
    public=True,
)
WALLET_CREDITS = Topic(
    "wallet-credits",
    "Money that the platform must credit to a customer's wallet",
    writers=("refund-agent",),
    readers=(),
    config=_kept(-1),
    public=True,
)
PLATFORM_COMMANDS = Topic(
    "platform-commands",
    "Commands from the platform, for those who would rather not use HTTP",
    writers=(),
    readers=("payments-api",),
    config=_kept(30 * DAY_MS),
    public=True,
)
COMMAND_RESULTS = Topic(
    "command-results",
    "What became of each of those commands",
    writers=("payments-api", "split-engine"),
    readers=(),
    config=_kept(30 * DAY_MS),
    public=True,
)
SETTINGS = Topic(
    "settings",
    "The settings that can change while the services run",
    writers=("payments-api",),
    readers=("payments-api", "split-engine", "webhook-ingress", "transfer-agent", "refund-agent"),
    config=_COMPACTED,
)
INBOX = Topic(
    "inbox",
    "Commands, webhooks, the results of gateway calls and due timers",
    writers=("webhook-ingress", "payments-api", "split-engine", "transfer-agent", "refund-agent", "ledger"),
    readers=("split-engine",),
    # The broker's stamp is the engine's only clock, so a replay sees the same times.
    config=_kept(30 * DAY_MS) | {"message.timestamp.type": "LogAppendTime"},
)
REPLIES = Topic(
    "replies",
    "The engine's answers to HTTP commands",
    writers=("split-engine",),
    readers=("payments-api",),
    config=_kept(3_600_000) | {"segment.ms": "3600000"},
)
TRANSFER_COMMANDS = Topic(
    "transfer-commands",
    "Calls to make for orders, transfers, releases and onboarding",
    writers=("split-engine",),
    readers=("transfer-agent",),
    config=_kept(30 * DAY_MS),
)
REFUND_COMMANDS = Topic(
    "refund-commands",
    "Calls to make for refunds, reversals and wallet credits",
    writers=("split-engine",),
    readers=("refund-agent",),
    config=_kept(30 * DAY_MS),
)
STRAYS = Topic(
    "strays",
    "Webhooks that need a look-up to find their order, and alerts that belong to no order's history",
    writers=("webhook-ingress", "payments-api", "split-engine", "transfer-agent", "refund-agent", "notifier", "ledger"),
    readers=("ledger", "notifier"),
    config=_kept(-1),
)
EVENT_ALERTS = Topic(
    "event-alerts",
    "The events that call for a person, and the ledger's own alerts, waiting to be pushed to the admins",
    writers=("notifier", "ledger"),
    readers=("notifier",),
    config=_kept(7 * DAY_MS),
)
ACTIVITY = Topic(
    "activity",
    "The commands, webhooks, gateway calls, timers and notices behind each order's events",
    writers=("split-engine", "transfer-agent", "refund-agent", "notifier"),
    readers=("ledger",),
    config=_kept(200 * DAY_MS),
)
WEBHOOK_ARCHIVE = Topic(
    "webhook-archive",
    "Every signed webhook body, encrypted",
    writers=("webhook-ingress",),
    readers=("payments-api",),
    config=_kept(200 * DAY_MS),
)
RELEASES = Topic(
    "releases",
    "The schemas of each release, written by `migrate`, by which a service reads what a later one wrote",
    writers=(),
    readers=(
        *("webhook-ingress", "payments-api", "split-engine"),
        *("transfer-agent", "refund-agent", "notifier", "ledger"),
    ),
    config=_COMPACTED,
)
ENGINE_STATE = _changelog("split-engine")
TRANSFER_AGENT_STATE = _changelog("transfer-agent")
REFUND_AGENT_STATE = _changelog("refund-agent")
NOTIFIER_STATE = _changelog("notifier")

ALL = tuple(topic for topic in tuple(globals().values()) if isinstance(topic, Topic))
