import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from integration.cluster import environment_without_settings
from splitroute_cli.main import main


@pytest.fixture
def cli(monkeypatch, tmp_path):
    """Runs a command in this process, with none of the developer's settings or saved token."""
    for name in os.environ.keys() - environment_without_settings().keys():
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))

    def run(*arguments, **options):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)

    return run


@pytest.fixture
def scripted_api(cli, monkeypatch):
    """A server for answers that the real API cannot be made to give. Set `answer`, and read `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append((self.command, self.path, json.loads(body or "null")))
            status, content = server.answer(self.command, self.path)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

        do_PUT = do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("SPLITROUTE_URL", server.url)
        monkeypatch.setenv("SPLITROUTE_TOKEN", "token")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
