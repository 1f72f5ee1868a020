"""Our calls to Razorpay, and its webhooks to us."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.parts import Panel, board, figure, graph, per_second, quantile, series

# A wallet credit goes to the platform, and a paused or expired call goes nowhere.
_TO_RAZORPAY = 'call!="CreditWallet"'
_MADE = 'outcome!~"paused|expired"'
_FAILED = 'outcome=~"refused|deferred|blocked|unknown"'
_UNKNOWN = 'outcome="unknown"'
# Over a day, so that a restart of the ingress does not reset it.
_SILENCE = f"time() - max(max_over_time({series('webhook_last_timestamp_seconds')}[1d]) > 0)"


def build() -> Dashboard:
    rows = {"The last hour": _last_hour(), "Calls": _calls(), "Webhooks": _webhooks()}
    return board("Razorpay", "Calls, errors, unknown outcomes, latency and webhook silence", "6h", rows)


def _last_hour() -> list[Panel]:
    def count(name: str, *matchers: str) -> str:
        return f"round(sum(increase({series(name, *matchers)}[1h])))"

    made, failed, unknown = (count("gateway_calls_total", _TO_RAZORPAY, kind) for kind in (_MADE, _FAILED, _UNKNOWN))
    unsigned = count("webhooks_total", 'outcome=~"bad_signature|rate_limited"')
    return [
        figure("Calls", "Made to Razorpay", "short", made),
        figure("Failed", "Share of those calls", "percentunit", f"{failed} / clamp_min({made}, 1)", red_from=0.05),
        figure("Unknown outcomes", "Each is looked up before it is sent again", "short", unknown, red_from=5),
        figure("In outage", "Agents holding calls back now", "short", f"sum({series('lane_paused')})", red_from=1),
        figure("Webhook silence", "Since the last signed webhook", "s", _SILENCE),
        figure("Bad signatures", "Webhooks refused", "short", unsigned),
    ]


def _calls() -> list[Panel]:
    def calls(*matchers: str, by: str) -> dict[str, str]:
        return {"{{" + by + "}}": per_second("gateway_calls_total", _TO_RAZORPAY, *matchers, by=by)}

    def latency(fraction: float) -> dict[str, str]:
        return {"{{call}}": quantile(fraction, "gateway_call_seconds", _TO_RAZORPAY, by="call") + " > 0"}

    outages = {"{{service}}": f"max by (service) ({series('lane_paused')})"}
    return [
        graph("Calls", "By kind", "reqps", calls(_MADE, by="call")),
        graph("Not done", "By outcome", "reqps", calls('outcome!="done"', by="outcome")),
        graph("Unknown outcomes", "Razorpay may or may not have acted", "reqps", calls(_UNKNOWN, by="call")),
        graph("Outage", "1 while an agent has slowed to one call a second", "short", outages),
        graph("Median latency", "Of a call, which may be several requests", "s", latency(0.5)),
        graph("99th percentile latency", "Of a call, which may be several requests", "s", latency(0.99)),
    ]


def _webhooks() -> list[Panel]:
    strays = {
        "waiting for an order": per_second("ledger_webhooks_kept_total"),
        "matched": per_second("ledger_webhooks_routed_total"),
        "another system's": per_second("ledger_webhooks_foreign_total"),
    }
    return [
        graph("Webhooks", "By outcome", "reqps", {"{{outcome}}": per_second("webhooks_total", by="outcome")}, 8),
        graph("Silence", "Since the last signed webhook", "s", {"silence": _SILENCE}, 8),
        graph("Webhooks that name no order", "The ledger looks them up", "reqps", strays, 8),
    ]
