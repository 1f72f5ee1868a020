"""Reading the manual's Markdown."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]

_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(text):
    """Each fenced block's language and content."""
    return _FENCED.findall(text)


def prose(text):
    return _FENCED.sub("", text)


def section(text, heading):
    """Up to the next heading of any level."""
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", text, re.DOTALL | re.MULTILINE)[1]
