"""Keeps short messages that were each received into a large buffer, as asyncio does."""

import socket
import time

near, far = socket.socketpair()
backlog = []
for _ in range(50_000):
    far.send(b"m" * 100)
    backlog.append(near.recv(256 * 1024))
for turn in range(3000):
    bytes(1000)
    time.sleep(0.01)
    if turn == 400:
        print("ready", flush=True)
