"""A loopback proxy in front of the site in this process, which a test can make misbehave.

The test's own thread serves it, so that it sees the test's transaction; the client runs beside it.
"""

from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

from django.test import Client

from tests.support.cast import body_of, drain


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers))
        faults = self.server.faults.get(self.command)
        fault = faults.pop(0) if faults else None
        if isinstance(fault, tuple):
            return self.answer(*fault)
        kind = self.headers.get("Content-Type", "text/plain")
        response = Client().generic(self.command, self.path, body, kind, headers=dict(self.headers))
        drain(jobs=False)
        content = body_of(response)
        if fault == "cut":
            self.answer(response.status_code, {"Content-Length": len(content)}, content[: len(content) // 2])
        elif fault != "drop":
            self.answer(response.status_code, {}, content)
        return None

    do_GET = do_POST = do_DELETE = relay

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Relay(HTTPServer):
    """`faults` lists, by method, what the next requests meet: "drop", "cut" or (status, headers)."""

    timeout = 0.01

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.seen, self.faults = f"http://127.0.0.1:{self.server_port}", [], {}

    def run(self, function, *arguments, **options):
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(function, *arguments, **options)
            while not outcome.done():
                self.handle_request()
        return outcome.result()

    def keys(self):
        return [headers["Idempotency-Key"] for method, _, headers in self.seen if method == "POST"]
