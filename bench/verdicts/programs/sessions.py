"""Opens sessions, closes them all, and remembers one id of each."""

import time


def open_session(number: int) -> list[dict[str, object]]:
    return [{"id": f"widget-{number}-{i}", "state": [float(i)] * 4} for i in range(2000)]


sessions = [open_session(number) for number in range(400)]
recent_ids = [session[0]["id"] for session in sessions]
del sessions
for turn in range(3000):
    bytes(100_000)
    time.sleep(0.01)
    if turn == 500:
        print("ready", flush=True)
