"""Services on loopback, around the keyword victim."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from keyword_victim import predict

NAMES = predict.classes


class Reply(NamedTuple):
    status: int
    body: object = ""
    headers: tuple = ()


class Call(NamedTuple):
    path: str
    headers: dict
    body: object


def ranked(texts):
    """As Hugging Face's servers answer."""
    scored = (sorted(zip(probs, NAMES, strict=True), reverse=True) for probs in predict(texts))
    return [[{"label": name, "score": score} for score, name in one] for one in scored]


def names(texts):
    return [scores[0]["label"] for scores in ranked(texts)]


def hugging_face(call):
    return ranked(call.body["inputs"])


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.path, dict(self.headers), json.loads(content) if content else None)
        self.server.calls.append(call)
        reply = self.server.answer(call)
        status, body, headers = reply if isinstance(reply, Reply) else Reply(200, reply)
        if not status:
            self.close_connection = True
            return
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (("Content-Length", len(content)), *headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        """A client that gives up is part of the tests."""


@contextmanager
def serving(answer=hugging_face):
    """`answer` takes a Call, and gives the reply's JSON or a Reply. Status 0 hangs up."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.calls = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
