"""Drops most of its objects. The few that stay pin pymalloc's arenas."""

import sys
import time
from pathlib import Path


def rss_bytes() -> int:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) * 1024


def open_session(number: int) -> list[tuple[str, list[float]]]:
    return [(f"widget-{number}-{i}", [float(i)] * 4) for i in range(2000)]


began = time.monotonic()
sessions = [open_session(number) for number in range(10 if "few" in sys.argv else 200)]
recent_ids = [session[0][0] for session in sessions]
peak_bytes = rss_bytes()
del sessions
# Stays for longer than the loading took. With "linger", until a background thread has halved RSS.
now = time.monotonic()
end = now + (60 if "linger" in sys.argv else 1.5 + 1.5 * (now - began))
while time.monotonic() < end and rss_bytes() > peak_bytes / 2:
    bytes(100_000)
    time.sleep(0.02)
print("rss", rss_bytes())
if "wait" in sys.argv:
    sys.stdout.flush()
    sys.stdin.read()
