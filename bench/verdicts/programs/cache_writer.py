"""Stores ever new keys in the memcached on a socket, 1 MB at a time."""

import socket
import sys
import time

with socket.socket(socket.AF_UNIX) as server:
    server.connect(sys.argv[1])
    for turn in range(3000):
        for number in range(200):
            size = 500 + number * 45
            head = f"set page:{turn}:{number} 0 0 {size} noreply\r\n"
            server.sendall(head.encode() + bytes(size) + b"\r\n")
        time.sleep(0.008)
        if turn == 650:
            print("ready", flush=True)
