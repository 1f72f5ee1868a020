"""A stand-in for the two routes of Confluent's Schema Registry that registering and reading need."""

import base64
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOGIN = "registry-user:registry-password"


class _Routes(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        subject = re.fullmatch(r"/subjects/([^/]+)/versions(\?.*)?", self.path)
        if self._refused():
            return None
        if not subject:
            return self._answer(404, error_code=404, message="HTTP 404 Not Found")
        if body["schema"] not in self.server.schemas:
            self.server.schemas.append(body["schema"])
        self.server.subjects.add(subject[1])
        return self._answer(200, id=self.server.schemas.index(body["schema"]) + 1)

    def do_GET(self):
        asked = re.fullmatch(r"/schemas/ids/(\d+)(\?.*)?", self.path)
        if self._refused():
            return None
        if not asked:
            return self._answer(404, error_code=404, message="HTTP 404 Not Found")
        if not 0 < int(asked[1]) <= len(self.server.schemas):
            return self._answer(404, error_code=40403, message="Schema not found")
        return self._answer(200, schema=self.server.schemas[int(asked[1]) - 1])

    def _refused(self):
        if self.server.down:
            self.server.turned_away += 1
            self._answer(500, error_code=50001, message="Error in the backend data store")
        elif self.headers["Authorization"] != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            self._answer(401, error_code=401, message="Unauthorized")
        else:
            return False
        return True

    def _answer(self, status, **body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def stand_in_registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Routes) as server:
        server.schemas, server.subjects, server.down, server.turned_away = [], set(), False, 0
        url, (username, password) = f"http://127.0.0.1:{server.server_port}", LOGIN.split(":")
        server.client_config = {"url": url, "basic.auth.user.info": LOGIN}
        server.settings = {
            "schema_registry_url": url,
            "schema_registry_username": username,
            "schema_registry_password": password,
        }
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
