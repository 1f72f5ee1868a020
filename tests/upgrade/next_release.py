"""Builds a later release from a copy of this one: orders gain a note, which accepting them sets."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
NOTE = "from the next release"

_FIELD = '    next_note: str = ""\n'
_MIGRATION = """
from alembic import op

revision = "next"
down_revision = "{newest}"


def upgrade():
    op.execute("ALTER TABLE events ADD COLUMN next_note text NOT NULL DEFAULT ''")
"""


def is_noted(order_id):
    """The next payments-api uses the new field only for these, as it would for a feature that some orders have."""
    return order_id.endswith(("3", "7"))


def build(folder):
    """Returns the environment in which a service runs as that release."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        shutil.copytree(ROOT / package, folder / Path(package).name)

    def patch(package, pattern, replacement):
        changed = 0
        for path in (folder / package).rglob("*.py"):
            text, count = re.subn(pattern, replacement, path.read_text(), flags=re.DOTALL)
            if count:
                path.write_text(text)
            changed += count
        assert changed == 1, f"{pattern} matches {changed} times in {package}"

    for package, record in (("schemas", "Accept"), ("schemas", "PaymentEvent"), ("engine", "Order")):
        patch(f"splitroute_{package}", rf"(\nclass {record}\([^\n]*kw_only=True\):\n)", rf"\1{_FIELD}")
    noted = f'{NOTE!r} if asked.order_id.endswith(("3", "7")) else ""'
    patch("splitroute_api", r"(return commands\.Accept\()", rf"\1next_note={noted}, ")
    remember = "    order.next_note = order.next_note or command.next_note\n"
    patch("splitroute_engine", r"(\ndef accept\(.*?require_paid\(order\)\n)", rf"\1{remember}")
    patch("splitroute_engine", r"(last_event = PaymentEvent\()", r'\1next_note=getattr(self.state, "next_note", ""),')
    versions = folder / "splitroute_ledger/migrations/versions"
    newest = re.search(r'^revision = "(.*)"', max(versions.glob("*.py")).read_text(), re.MULTILINE)[1]
    (versions / "next.py").write_text(_MIGRATION.format(newest=newest))

    environment = {"PYTHONPATH": str(folder)}
    subprocess.run([sys.executable, "-m", "splitroute_cli.schemas"], env=os.environ | environment, check=True)
    return environment
