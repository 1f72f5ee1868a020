"""Optional OpenTelemetry traces. The context travels in headers, so a record's value never depends on it.

Callers on an order's path test `tracing.on` first, and OpenTelemetry is not even imported while it is off.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from splitroute_common.logs import about, log

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

# The only header that is passed on: `baggage` and `tracestate` are a caller's free text.
HEADER = "traceparent"

Kind = Literal["SERVER", "CONSUMER", "CLIENT"]

on = False
_tracer: "Tracer"
_NOTHING = nullcontext()


@contextmanager
def exporting(service: str) -> Iterator[None]:
    """Turns tracing on if an endpoint is set. Leaving sends the spans that are still waiting."""
    global on, _tracer
    if not (os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") and _is_installed()):
        yield
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    name = os.environ.get("OTEL_SERVICE_NAME") or service
    resource = Resource.create({"service.name": name, "service.namespace": "splitroute"})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    on, _tracer = True, provider.get_tracer("splitroute")
    try:
        yield
    finally:
        on = False
        provider.shutdown()


def span(
    name: str, kind: Kind, parent: str, key: str = "", began_ns: int | None = None
) -> AbstractContextManager[None]:
    """`parent` is a traceparent. If it is empty or malformed, a new trace begins."""
    return _span(name, kind, parent, key, began_ns) if on else _NOTHING


def current() -> str:
    """The traceparent of the span that is running, if any."""
    if not on:
        return ""
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier)
    return carrier.get(HEADER, "")


def parent_in(kafka_headers: Iterable[Any] | None) -> str:
    if not on or not kafka_headers:
        return ""
    return bytes(dict(kafka_headers).get(HEADER) or b"").decode(errors="replace")


def note(attributes: dict[str, Any], *, failed: bool = False) -> None:
    """Adds to the running span. Give it names, ids and codes: an error's text may quote personal data."""
    if on:
        from opentelemetry import trace

        running = trace.get_current_span()
        running.set_attributes(attributes)
        if failed:
            running.set_status(trace.StatusCode.ERROR)


def concerns(key: str) -> None:
    note({f"splitroute.{field}": value for field, value in about(key).items()})


@contextmanager
def _span(name: str, kind: Kind, parent: str, key: str, began_ns: int | None) -> Iterator[None]:
    from opentelemetry.trace import SpanKind
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    context = TraceContextTextMapPropagator().extract({HEADER: parent})
    with _tracer.start_as_current_span(
        name, context, SpanKind[kind], start_time=began_ns, record_exception=False, set_status_on_exception=False
    ):
        if key:
            concerns(key)
        try:
            yield
        except Exception as error:
            note({"error.type": type(error).__name__}, failed=True)
            raise


def _is_installed() -> bool:
    """A cluster may set the endpoint for every pod, and payments must not stop for want of traces."""
    try:
        if find_spec("opentelemetry.exporter.otlp.proto.http"):
            return True
    except ModuleNotFoundError:
        pass
    log.error("tracing_unavailable", reason="OTEL_EXPORTER_OTLP_ENDPOINT is set: install splitroute[tracing]")
    return False
