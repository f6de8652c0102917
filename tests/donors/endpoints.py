"""An HTTP endpoint on loopback that replies what a test tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Endpoint(HTTPServer):
    scheme = "http"
    status = 200
    reply = None
    metadata = None
    """What a GET gives; without it, 404."""
    posted = None
    authorization = None

    def replying(self, reply, **fields):
        """Gives the mapping that reaches it."""
        self.reply = reply
        url = f"{self.scheme}://127.0.0.1:{self.server_port}/v2/models/m/infer"
        return {"protocol": "http", "url": url} | fields


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        is_known = self.server.metadata and self.path == "/v2/models/m"
        self._send(200 if is_known else 404, self.server.metadata)

    def do_POST(self):
        self.server.posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.authorization = self.headers["Authorization"]
        self._send(self.server.status, self.server.reply)

    def log_message(self, *_):
        pass

    def _send(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content, ensure_ascii=False).encode())


@contextmanager
def serving(tls=None):
    with Endpoint(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket, server.scheme = tls.wrap_socket(server.socket, server_side=True), "https"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
