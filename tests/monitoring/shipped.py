"""What the chart ships, as the tests read it."""

import json
from pathlib import Path

import yaml

from dashboards import FOLDER

ROOT = Path(__file__).parents[2]
RULE_FILE = ROOT / "deploy/helm/splitroute/files/alerts.yaml"
RULE_TEST_FILE = ROOT / "deploy/monitoring/alerts_test.yaml"

RULES = [rule for group in yaml.safe_load(RULE_FILE.read_text())["groups"] for rule in group["rules"]]
BOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
QUERIES = {
    f"{name}: {panel['title']} {target['refId']} (panel {panel['id']})": target["expr"]
    for name, board in BOARDS.items()
    for panel in board["panels"]
    for target in panel.get("targets", ())
}
