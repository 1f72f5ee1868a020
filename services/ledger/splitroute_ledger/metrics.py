"""What the ledger reports to Prometheus."""

from prometheus_client import Counter, Gauge, Histogram

RECORDS = Counter("splitroute_ledger_records_total", "Records read and dealt with, repeats included")
EVENTS = Counter("splitroute_ledger_events_total", "Payment events stored for the first time")
ALERTS = Counter("splitroute_ledger_alerts_total", "Alerts stored for the first time", ["name"])
WEBHOOKS_KEPT = Counter("splitroute_ledger_webhooks_kept_total", "Webhooks kept for a look-up, foreign ones aside")
WEBHOOKS_FOREIGN = Counter("splitroute_ledger_webhooks_foreign_total", "Webhooks kept that seem to be another system's")
WEBHOOKS_ROUTED = Counter("splitroute_ledger_webhooks_routed_total", "Kept webhooks sent on to an order or payee")
BATCH_SECONDS = Histogram(
    "splitroute_ledger_batch_seconds",
    "How long a batch's transaction took",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5),
)
CAPTURE_SECONDS = Histogram(
    "splitroute_capture_to_books_seconds",
    "From Kafka's taking the news of a capture to its being in the books",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300),
)
DELAY_SECONDS = Gauge("splitroute_ledger_delay_seconds", "Age of the last record stored, or 0 while idle")

_ALERT_NAMES_MAX = 100
_alert_names: set[str] = set()


def count_alert(name: str) -> None:
    """Names come from records, so their number is capped."""
    if len(_alert_names) < _ALERT_NAMES_MAX:
        _alert_names.add(name)
    ALERTS.labels(name if name in _alert_names else "other").inc()
