"""Webhooks in both directions: sending one as Razorpay would, and receiving ours as the platform would."""

import hmac
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from integration.cluster import WEBHOOK_PATH


async def send_webhook(http, cluster, body, *, event_id=None, secret=None, **options):
    """Returns the status and the answer."""
    signature = hmac.new((secret or cluster.env["RAZORPAY_WEBHOOK_SECRET"]).encode(), body, "sha256").hexdigest()
    headers = {"X-Razorpay-Signature": signature, "X-Razorpay-Event-Id": event_id or secrets.token_hex(7)}
    async with http.post(cluster.ingress.url + WEBHOOK_PATH, data=body, headers=headers, **options) as response:
        return response.status, await response.json()


@contextmanager
def platform_endpoint():
    """Yields a URL, and the list that fills with the headers and body of each request to it."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hooks", received
        server.shutdown()
