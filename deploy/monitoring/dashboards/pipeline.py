"""Whether the services keep up."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.parts import Panel, board, figure, graph, per_second, percentiles, quantile, series, shared

_READY = series("ready")


def build() -> Dashboard:
    rows = {"Now": _now(), "Lag": _lag(), "Latency": _latency(), "Faults and recovery": _recovery()}
    return board("pipeline", "Lag, latency from webhook to effect, parked inputs and recovery", "6h", rows)


def _now() -> list[Panel]:
    parked, failures = series("parked_keys"), shared("lane_open_failures", by="lane")
    stale = f"sum(1 - max by (reading) ({series('reading_fresh')}))"
    return [
        figure("Not ready", "Processes that fail /readyz", "short", f"sum(1 - {_READY})", red_from=1),
        figure("Oldest record", "Waiting in any lane", "s", shared("lane_oldest_age_seconds"), red_from=300),
        figure("Parked", "Orders and payees whose inputs wait behind a fault", "short", f"sum({parked})", red_from=1),
        figure("Open failures", "In all lanes", "short", f"sum({failures})", red_from=5),
        figure("Paused for", "The longest pause that staff have on", "s", shared("staff_pause_seconds"), red_from=1),
        figure("Unread gauges", "Groups of gauges that no replica can read", "short", stale, red_from=1),
    ]


def _lag() -> list[Panel]:
    handled = {"{{service}}": per_second("inputs_total", by="service"), "ledger": per_second("ledger_records_total")}
    backlog, age = shared("lane_backlog_records", by="lane"), shared("lane_oldest_age_seconds", by="lane")
    return [
        graph("Backlog", "Records that have waited for over 10 s", "short", {"{{lane}}": backlog}, 8),
        graph("Oldest waiting record", "From Kafka's offsets, so it shows a dead reader", "s", {"{{lane}}": age}, 8),
        graph("Records handled", "Replays included", "rps", handled, 8),
    ]


def _latency() -> list[Panel]:
    refused = per_second("api_requests_total", 'status=~"5.."')
    requests = per_second("api_requests_total")
    return [
        graph("Webhook to Kafka", "Until Razorpay is answered", "s", percentiles("webhook_store_seconds"), 8),
        graph("Webhook to decision", "From Kafka to the engine", "s", percentiles("webhook_to_decision_seconds"), 8),
        graph("Capture to books", "From Kafka to PostgreSQL", "s", percentiles("capture_to_books_seconds"), 8),
        graph("API latency", "All routes", "s", percentiles("api_request_seconds")),
        graph("API requests", "All routes", "reqps", {"all": requests, "5xx": f"{refused} or 0 * {requests}"}),
    ]


def _recovery() -> list[Panel]:
    def by_service(name: str) -> dict[str, str]:
        return {"{{service}}": f"sum by (service) ({series(name)})"}

    ours = f'process_start_time_seconds{{namespace="$namespace"}} and on (instance, service) {_READY}'
    faults = {
        "{{service}} faults": per_second("input_faults_total", by="service"),
        "{{service}} refetches": per_second("rewinds_total", by="service"),
    }
    checkpoints = {"{{service}}": quantile(0.99, "checkpoint_seconds", by="service")}
    return [
        graph("Ready processes", "A worker is not ready while it recovers", "short", by_service("ready"), 8),
        graph("Owned partitions", "A dip is a rebalance or a recovery", "short", by_service("owned_partitions"), 8),
        graph("Since the last start", "Of any replica", "s", {"{{service}}": f"time() - max by (service) ({ours})"}, 8),
        graph("Parked", "Orders and payees whose inputs wait behind a fault", "short", by_service("parked_keys"), 8),
        graph("Faults", "Inputs that failed, and input that had to be fetched again", "ops", faults, 8),
        graph("Checkpoint time", "99th percentile", "s", checkpoints, 8),
    ]
