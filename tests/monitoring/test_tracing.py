import subprocess
import sys

import pytest

from monitoring.collector import collecting
from splitroute_common import tracing

TRACE_ID, PARENT_ID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
PARENT = f"00-{TRACE_ID}-{PARENT_ID}-01"

WHILE_OFF = """
import sys
from splitroute_common import tracing
with tracing.exporting("ledger"), tracing.span("work", "CONSUMER", "", "order-1"):
    print(tracing.on, repr(tracing.current()), any(name.startswith("opentelemetry") for name in sys.modules))
"""


@pytest.fixture
def collector(monkeypatch):
    with collecting() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        yield collector


def test_without_an_endpoint_opentelemetry_is_not_even_imported(monkeypatch):
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_ENDPOINT", raising=False)

    assert subprocess.check_output([sys.executable, "-c", WHILE_OFF], text=True) == "False '' False\n"


def test_without_the_extra_the_service_runs_untraced(collector, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.exporter.otlp.proto.http", None)

    with tracing.exporting("ledger"), tracing.span("work", "CONSUMER", PARENT):
        assert not tracing.on


def test_a_span_continues_its_parent_and_is_sent_before_the_process_ends(collector):
    with tracing.exporting("ledger"):
        parent = tracing.parent_in([("other", None), ("traceparent", PARENT.encode())])
        with tracing.span("work", "CONSUMER", parent, "order-1"):
            passed_on = tracing.current()

    [span] = collector.spans
    assert (span.service, span.trace_id, span.parent_id) == ("ledger", TRACE_ID, PARENT_ID)
    assert span.attributes == {"splitroute.order_id": "order-1"}
    assert passed_on == f"00-{TRACE_ID}-{span.id}-01"


@pytest.mark.parametrize("header", [None, b"", b"\xff\xfe", b"00-" + b"0" * 32 + b"-" + b"0" * 16 + b"-01"])
def test_a_missing_or_malformed_parent_begins_a_new_trace(collector, header):
    with (
        tracing.exporting("ledger"),
        tracing.span("unrelated", "SERVER", PARENT),
        tracing.span("work", "CONSUMER", tracing.parent_in([("traceparent", header)])),
    ):
        pass

    assert (collector.spans[0].name, collector.spans[0].parent_id) == ("work", "")


def test_a_callers_choice_not_to_sample_is_obeyed_and_passed_on(collector):
    with tracing.exporting("ledger"), tracing.span("work", "SERVER", PARENT[:-1] + "0"):
        assert tracing.current().endswith("-00")

    assert collector.spans == []


def test_a_failure_is_reported_without_its_text(collector):
    with tracing.exporting("ledger"), pytest.raises(ValueError, match="PAN"), tracing.span("work", "SERVER", ""):
        raise ValueError("the PAN AAAPA0000A is wrong")

    [span] = collector.spans
    assert (span.failed, span.attributes) == (True, {"error.type": "ValueError"})
    assert b"AAAPA0000A" not in b"".join(collector.bodies)
