"""What the service reports to Prometheus. A `route` label is a template, never a path with an id in it."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("splitroute_api_requests", "Requests answered", ["method", "route", "status"])
REQUEST_SECONDS = Histogram(
    "splitroute_api_request_seconds",
    "Time taken to answer a request",
    ["method", "route"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8),
)
REFUSALS = Counter("splitroute_api_refusals", "Requests refused, by the code in the answer", ["code"])
WAITING_COMMANDS = Gauge("splitroute_api_waiting_commands", "Commands that the engine has not yet answered")
PLACES_TAKEN = Gauge("splitroute_api_places_taken", "Places that requests in hand take up", ["room"])
KAFKA_COMMANDS = Counter("splitroute_api_kafka_commands", "Records from the platform that were passed on or refused")
