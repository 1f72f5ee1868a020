"""Panels, queries and the frame that the dashboards share."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model

RUPEES = "currencyINR"

_SOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")

Panel = stat.Panel | timeseries.Panel | bargauge.Panel
P = TypeVar("P", stat.Panel, timeseries.Panel, bargauge.Panel)


def series(name: str, *matchers: str) -> str:
    return "splitroute_" + name + "{" + ", ".join(('namespace="$namespace"', *matchers)) + "}"


def shared(name: str, *matchers: str, by: str = "") -> str:
    """A figure that every replica reads from the same store, and that must therefore not be summed."""
    return f"max by ({by}) ({series(name, *matchers)})"


def rupees(name: str, *matchers: str, by: str = "") -> str:
    return f"{shared(name, *matchers, by=by)} / 100"


def per_second(name: str, *matchers: str, by: str = "") -> str:
    return f"sum by ({by}) (rate({series(name, *matchers)}[$__rate_interval]))"


def quantile(fraction: float, histogram: str, *matchers: str, by: str = "") -> str:
    buckets = per_second(f"{histogram}_bucket", *matchers, by=f"le, {by}" if by else "le")
    return f"histogram_quantile({fraction}, {buckets})"


def percentiles(histogram: str) -> dict[str, str]:
    return {"median": quantile(0.5, histogram), "99th percentile": quantile(0.99, histogram)}


def figure(title: str, about: str, unit: str, query: str, *, red_from: float | None = None) -> stat.Panel:
    """An instant query: over a range, the last value before an outage would be shown as the present one."""
    steps = [model.Threshold(color="text" if red_from is None else "green")]
    if red_from is not None:
        steps.append(model.Threshold(value=red_from, color="red"))
    return (
        _filled(stat.Panel(), title, about, unit, {title: query}, instant=True)
        .span(4)
        .height(4)
        .no_value("Unknown")
        .graph_mode(options.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
    )


def graph(title: str, about: str, unit: str, queries: Mapping[str, str], span: int = 12) -> timeseries.Panel:
    """`queries` are keyed by their legends."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(options.LegendDisplayMode.LIST)
    return (
        _filled(timeseries.Panel(), title, about, unit, queries, instant=False)
        .span(span)
        .height(8)
        .axis_soft_min(0)
        .fill_opacity(10)
        .legend(legend.placement(options.LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI).sort(options.SortOrder.DESCENDING))
    )


def bars(title: str, about: str, unit: str, queries: Mapping[str, str]) -> bargauge.Panel:
    return (
        _filled(bargauge.Panel(), title, about, unit, queries, instant=True)
        .span(12)
        .height(8)
        .min(0)
        .no_value("Unknown")
        .orientation(options.VizOrientation.HORIZONTAL)
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("blue"))
    )


def board(name: str, about: str, window: str, rows: Mapping[str, Sequence[Panel]]) -> model.Dashboard:
    namespace = (
        dashboard.QueryVariable("namespace")
        .label("Namespace")
        .datasource(_SOURCE)
        .query("label_values(splitroute_ready, namespace)")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )
    others = dashboard.DashboardLink("splitroute").type(model.DashboardLinkType.DASHBOARDS).tags(["splitroute"])
    builder = (
        dashboard.Dashboard(f"splitroute: {name}")
        .uid(f"splitroute-{name.lower()}")
        .description(about)
        .tags(["splitroute"])
        .time(f"now-{window}", "now")
        .refresh("30s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.include_vars(True).keep_time(True))
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(namespace)
    )
    for title, panels in rows.items():
        builder.with_row(dashboard.Row(title))
        for panel in panels:
            builder.with_panel(panel)
    built = builder.build()
    for link in built.links or ():
        link.placement = None  # type: ignore[assignment]  # the SDK's default hides it in a menu
    for number, placed in enumerate(built.panels or (), 1):
        placed.id_val = number
    return built


def _filled(panel: P, title: str, about: str, unit: str, queries: Mapping[str, str], *, instant: bool) -> P:
    for number, (legend, expression) in enumerate(queries.items()):
        query = prometheus.Dataquery().ref_id(chr(ord("A") + number)).expr(expression).legend_format(legend)
        panel.with_target(query.instant() if instant else query.range())
    return panel.title(title).description(about).unit(unit).datasource(_SOURCE)
