"""Keeps short messages. recv shrinks its buffer with realloc, and a mapped one keeps a page."""

import socket
import sys
import time
from pathlib import Path

BUFFER_BYTES = 4096 if "small" in sys.argv else 256 * 1024

near, far = socket.socketpair()
backlog = []
for _ in range(20_000):
    far.send(b"m" * 100)
    backlog.append(near.recv(BUFFER_BYTES))
for _ in range(50):
    bytes(100_000)
    time.sleep(0.02)
print("rss", int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) * 1024)
if "wait" in sys.argv:
    sys.stdout.flush()
    sys.stdin.read()
