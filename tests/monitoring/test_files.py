"""The dashboards, rules, rule tests and runbooks agree with one another and with the code."""

import ast
import itertools
import re

import yaml

from dashboards import FOLDER, files
from monitoring.shipped import BOARDS, QUERIES, ROOT, RULE_TEST_FILE, RULES
from splitroute_api.operations.health import EXAMINED, Thresholds
from splitroute_api.operations.kinds import KINDS
from splitroute_cli.services import PIPELINE

RUNBOOKS = (ROOT / "docs/runbooks.md").read_text()
EXPRESSIONS = {rule["alert"]: rule["expr"] for rule in RULES}


def test_the_dashboards_are_what_the_generator_writes():
    assert {path.name: path.read_text() for path in FOLDER.iterdir()} == files(), "run `make dashboards`"


def test_panels_fit_the_grid_without_overlapping():
    for board in BOARDS.values():
        cells = [
            cell
            for at in (panel["gridPos"] for panel in board["panels"])
            for cell in itertools.product(range(at["x"], at["x"] + at["w"]), range(at["y"], at["y"] + at["h"]))
        ]
        assert len(cells) == len(set(cells))
        assert max(x for x, _ in cells) == 23


def test_every_query_follows_the_variables():
    for place, query in QUERIES.items():
        assert query.count("{") == query.count('{namespace="$namespace"') > 0, place
    for board in BOARDS.values():
        assert [variable["name"] for variable in board["templating"]["list"]] == ["datasource", "namespace"]
        assert {panel["datasource"]["uid"] for panel in board["panels"] if "targets" in panel} == {"${datasource}"}


def test_what_every_replica_reports_is_never_summed_over_replicas():
    for query in (*QUERIES.values(), *EXPRESSIONS.values()):
        for before in re.findall(r"(.*?)splitroute_(?:books|attention|staff|lane_(?!paused))", query):
            assert re.search(r"max by \([a-z, ]*\) \($|unless on \(namespace\) $", before), query


def test_every_rule_has_a_runbook_and_every_runbook_a_rule():
    assert re.findall(r"^### (\w+)\n\n(\w+)\. ", RUNBOOKS, re.MULTILINE) == [
        (rule["alert"], rule["labels"]["severity"].title()) for rule in RULES
    ]
    for rule in RULES:
        assert rule["annotations"]["runbook"] == f"docs/runbooks.md#{rule['alert'].lower()}"


def test_every_rule_is_tested_both_firing_and_quiet():
    tests = yaml.safe_load(RULE_TEST_FILE.read_text())["tests"]
    quiet = {case["alertname"] for test in tests for case in test["alert_rule_test"] if not case["exp_alerts"]}
    firing = {
        re.search(r'alertname="(\w+)", alertstate="firing"', case["expr"])[1]
        for test in tests
        for case in test["promql_expr_test"]
        if case["exp_samples"]
    }
    assert quiet == firing == EXPRESSIONS.keys()


def test_the_rules_use_the_health_checks_lanes_and_limits_and_know_every_service():
    limits, lanes = Thresholds(), f'lane=~"{"|".join(EXAMINED)}"'
    assert EXPRESSIONS["SplitrouteLaneBacklog"].endswith(f">= {limits.backlog}\n")
    assert EXPRESSIONS["SplitrouteLaneStalled"].endswith(f">= {limits.age_s}\n")
    assert EXPRESSIONS["SplitrouteFailuresPileUp"].endswith(f"{lanes}}})) >= {limits.failures}\n")
    assert lanes in EXPRESSIONS["SplitrouteLaneFailing"]
    assert re.findall(r'"service", "([a-z-]+)"', EXPRESSIONS["SplitrouteServiceAbsent"]) == list(PIPELINE)


def test_every_alert_that_the_product_raises_has_a_remedy():
    raised = set(alert_names_in_the_source())
    with_remedy = {name for cell in re.findall(r"^\| (`.*?) \|", RUNBOOKS, re.MULTILINE) for name in cell.split("`")}
    watched = {
        name
        for expr in EXPRESSIONS.values()
        for names in re.findall(r'name=~"(.*?)"', expr)
        for name in names.split("|")
    }

    # One of each way of raising an alert, so that the search cannot go blind unnoticed.
    assert {"order_stalled", "gateway_outage", "input_set_aside", "payout_returned", "refund_failed"} <= raised
    assert (raised | KINDS.keys() | watched) - with_remedy == set()


def alert_names_in_the_source():
    for path in (*ROOT.glob("services/*/splitroute_*/**/*.py"), *ROOT.glob("libs/*/splitroute_*/**/*.py")):
        if "alert" in (source := path.read_text()).lower():
            for function in ast.walk(ast.parse(source)):
                if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
                    for call in ast.walk(function):
                        if isinstance(call, ast.Call) and (name := name_given_to(call)):
                            yield from values_of(name, function)


def name_given_to(call):
    callee = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if callee == "Alert":
        return keywords.get("name")
    if callee == "alert" and call.args:
        return call.args[0]
    if callee == "rejection" or (callee == "_announce" and "message" in keywords):
        return call.args[1]
    return None


def values_of(node, function):
    """The strings that an expression can be, as far as its own function shows. `KINDS` lists the rest."""
    if isinstance(node, ast.Constant):
        yield node.value
    elif isinstance(node, ast.IfExp):
        yield from (*values_of(node.body, function), *values_of(node.orelse, function))
    elif isinstance(node, ast.Name):
        for argument, default in zip(reversed(function.args.args), reversed(function.args.defaults), strict=False):
            if argument.arg == node.id:
                yield from values_of(default, function)
        for statement in ast.walk(function):
            if isinstance(statement, ast.Assign) and getattr(statement.targets[0], "id", None) == node.id:
                yield from values_of(statement.value, function)
