"""serve.py DELAY FAILURE_RATE COMMAND...: runs the command while cached.py is served on loopback.

Each call takes DELAY seconds more, and this share of them fails. $TEXTADV_MODEL is the address.
"""

import json
import os
import random
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cached import CLASSES, scores

DELAY, FAILURE_RATE = map(float, sys.argv[1:3])
FAULTS = [(500, b"broken"), (503, b"busy"), (429, b"slow down"), (200, b"<html>"), (0, b"")]
draw = random.Random(0)


class Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
        time.sleep(DELAY)
        ranked = (sorted(zip(probs, CLASSES, strict=True), reverse=True) for probs in scores(texts))
        answer = [[{"label": name, "score": score} for score, name in one] for one in ranked]
        fails = draw.random() < FAILURE_RATE
        status, body = draw.choice(FAULTS) if fails else (200, json.dumps(answer).encode())
        self.close_connection = not status
        if status:
            self.send_response(status)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


ThreadingHTTPServer.request_queue_size = 64
with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = {"TEXTADV_MODEL": f"http://127.0.0.1:{server.server_port}"}
    start = time.monotonic()
    code = subprocess.call(sys.argv[3:], env=os.environ | address)
    print(f"{time.monotonic() - start:.1f} s, load {os.getloadavg()[0]:.1f}", file=sys.stderr)
sys.exit(code)
