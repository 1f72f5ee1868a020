"""The Grafana dashboards that the chart ships. `make dashboards` writes them."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from dashboards import money, pipeline, razorpay

FOLDER = Path(__file__).parents[2] / "helm/splitroute/files/dashboards"


def files() -> dict[str, str]:
    boards = {"money": money.build(), "pipeline": pipeline.build(), "razorpay": razorpay.build()}
    return {
        f"{name}.json": json.dumps(board, cls=JSONEncoder, indent=2, sort_keys=True) + "\n"
        for name, board in boards.items()
    }
