"""Threads that come and go leave neither slots nor unpublished bytes behind."""

import pytest

from rig import build, dump, report

KIB = 1024
AT_ONCE = 48  # of the host's short threads, with those that are on their way out


@pytest.mark.parametrize("staying", [0, 200])
def test_slots_and_the_peak_follow_the_threads_that_are_alive(checked, backend, staying):
    trace = checked.record(build("process/detached_threads"), 6000, staying, backend=backend)
    slots = dump(trace, "thread")
    assert len(slots) <= (staying + AT_ONCE) * 3 // 2

    # Each new stack comes with a block of under 1 KiB, which a dying thread frees. 64 KiB of them
    # may be unpublished, and on jemalloc as much again may be waiting to be freed.
    totals = report(trace)["totals"]
    assert totals["frees"] > 3000
    assert totals["allocations"] - totals["frees"] < staying + 500
    assert totals["peak_live_bytes"] <= totals["live_bytes"] + (2 * AT_ONCE + 128) * KIB
