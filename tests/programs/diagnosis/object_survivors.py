"""Drops most of its objects. The few that stay pin pymalloc's arenas."""

import sys
import time
from pathlib import Path


def rss_bytes() -> int:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) * 1024


def open_session(number: int) -> list[tuple[str, list[float]]]:
    return [(f"widget-{number}-{i}", [float(i)] * 4) for i in range(2000)]


sessions = [open_session(number) for number in range(10 if "few" in sys.argv else 200)]
recent_ids = [session[0][0] for session in sessions]
peak_bytes = rss_bytes()
del sessions
# With "linger", until an allocator's background thread has given half of it back.
for _ in range(2000 if "linger" in sys.argv else 75):
    if rss_bytes() < peak_bytes / 2:
        break
    bytes(100_000)
    time.sleep(0.02)
print("rss", rss_bytes())
