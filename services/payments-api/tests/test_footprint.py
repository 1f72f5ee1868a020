"""What the service loads before its first request."""

import subprocess
import sys

SELDOM_NEEDED = {"aiokafka", "httpx", "jinja2", "markdown_it", "openpyxl", "sqlalchemy"}


def test_what_is_seldom_needed_is_not_imported_at_the_start():
    program = "import sys, splitroute_api.app; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())

    assert (imported & SELDOM_NEEDED, "aiohttp" in imported) == (set(), True)
