"""The inspector behind HTTP, as plain JSON at /decide and in MLflow's form at /invocations."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cgan.inspection import inspect


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/invocations":
            reply = {"predictions": [inspect(case) for case in asked["dataframe_records"]]}
        else:
            reply = {"label": inspect(asked)}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


port = int(sys.argv[1]) if sys.argv[1:] else 8081
ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()
