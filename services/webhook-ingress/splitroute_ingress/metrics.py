"""What the ingress reports to Prometheus."""

from prometheus_client import Counter, Gauge, Histogram

_WEBHOOKS = Counter("splitroute_webhooks_total", "Webhook requests, by what became of them", ["outcome"])
_STORED = ("inbox", "strays", "ignored", "unreadable")
_REFUSED = ("bad_signature", "rate_limited", "too_large", "overloaded", "not_stored")

OUTCOMES = {outcome: _WEBHOOKS.labels(outcome) for outcome in (*_STORED, *_REFUSED)}
STORE_SECONDS = Histogram(
    "splitroute_webhook_store_seconds",
    "How long Kafka took to confirm a webhook",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4),
)
LAST_STORED = Gauge("splitroute_webhook_last_timestamp_seconds", "When this process last stored a webhook, or 0")
BACKLOG = Gauge("splitroute_webhook_backlog_records", "Records waiting for their turn to be sent to Kafka")
