"""A small reverse proxy on loopback that ends TLS, as nginx would in front of the service."""

import http.client
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.programs import find

HOST_NAME = "cloning.plant.test"  # The tests' browser takes it for 127.0.0.1.


class Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.keeps_host:
            self.headers["X-Forwarded-Proto"] = "https"
        else:
            self.headers.replace_header("Host", self.server.upstream)
        with closing(http.client.HTTPConnection(self.server.upstream)) as service:
            service.request(self.command, self.path, body, dict(self.headers))
            reply = service.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def handle(self):
        with suppress(OSError):  # The browser has gone, or has dropped a spare connection.
            super().handle()


def self_signed(folder):
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={HOST_NAME}"
    command = [find("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


class Proxy(ThreadingHTTPServer):
    request_queue_size = 64  # A page asks for its scripts all at once.

    def __init__(self, service_url, tls, keeps_host):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.upstream = service_url.removeprefix("http://")
        self.keeps_host = keeps_host


@contextmanager
def tls_proxy(service_url, folder, keeps_host):
    """Gives the service's address by way of the proxy."""
    with Proxy(service_url, self_signed(folder), keeps_host) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"https://{HOST_NAME}:{proxy.server_port}"
        finally:
            proxy.shutdown()
