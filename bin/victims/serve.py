"""serve.py DELAY FAILURE_RATE COMMAND...: runs the command while cached.py is served on loopback.

Each call takes DELAY seconds more, and this share of them fails. $TEXTADV_MODEL is the address.
The server is as light as can be, to leave the processor to the command.
"""

import asyncio
import os
import random
import re
import sys
import time
from contextlib import suppress

import orjson
from cached import CLASSES, scores, stored

DELAY, FAILURE_RATE = map(float, sys.argv[1:3])
FAULTS = [(500, b"broken"), (503, b"busy"), (429, b"slow down"), (200, b"<html>"), (0, b"")]
draw = random.Random(0)


def answer(probs):
    ranked = sorted(zip(probs, CLASSES, strict=True), reverse=True)
    return orjson.dumps([{"label": name, "score": score} for score, name in ranked])


async def talk(reader, writer):
    with suppress(asyncio.IncompleteReadError):
        while True:
            length = re.search(rb"Content-Length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            texts = orjson.loads(await reader.readexactly(int(length[1])))["inputs"]
            await asyncio.sleep(DELAY)
            found = b",".join(READY.get(t.lower()) or answer(*scores([t])) for t in texts)
            fails = draw.random() < FAILURE_RATE
            status, body = draw.choice(FAULTS) if fails else (200, b"[%b]" % found)
            if not status:
                break
            writer.write(
                b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%b" % (status, len(body), body)
            )
    writer.close()


async def main():
    server = await asyncio.start_server(talk, "127.0.0.1", 0)
    address = {"TEXTADV_MODEL": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"}
    start = time.monotonic()
    command = await asyncio.create_subprocess_exec(*sys.argv[3:], env=os.environ | address)
    code, seconds = await command.wait(), time.monotonic() - start
    used = os.times().children_user + os.times().children_system
    print(f"{seconds:.1f} s, {used:.1f} s of CPU, load {os.getloadavg()[0]:.1f}", file=sys.stderr)
    return code


READY = {text: answer(probs) for text, probs in stored()}
sys.exit(asyncio.run(main()))
