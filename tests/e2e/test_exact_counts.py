"""Every entry point counts exactly once, on every backend.

Each host tallies its own blocks. libc allocates a little besides, the same in every run, so the
tests compare how the trace and the tally change from a short run to a long one.
"""

import pytest

from rig import build, dump, report
from rig.awkward import FALLBACKS, SAMPLING
from rig.tally import surplus


def assert_exact(sandbox, program, short, long, **options):
    expected = surplus(sandbox, program, *short, **options)
    assert surplus(sandbox, program, *long, **options) == expected


@pytest.mark.parametrize("mode", SAMPLING)
@pytest.mark.parametrize("host", ["c_functions", "cxx_operators", "libc_callers"])
def test_counts_and_bytes_match_the_hosts_tally(sandbox, host, backend, mode):
    program = build(f"counts/{host}")
    assert_exact(sandbox, program, [1], [300], backend=backend, env=SAMPLING[mode])


@pytest.mark.parametrize("fallback", FALLBACKS)
@pytest.mark.parametrize("host", ["c_functions", "cxx_operators"])
def test_counts_stay_exact_on_each_fallback(checked, host, backend, fallback):
    env = {"MALLTRACE_WITHOUT": fallback}
    assert_exact(checked, build(f"counts/{host}"), [1], [100], backend=backend, env=env)


def test_counts_stay_exact_as_pages_change_their_size(checked, backend):
    assert_exact(checked, build("counts/reused_pages"), [1], [15], backend=backend)


@pytest.mark.parametrize("bits", [24, 32, 64])
def test_counts_stay_exact_as_each_counter_passes_a_power_of_two(checked, backend, bits):
    assert_exact(checked, build("counts/wraps"), [0], [bits], backend=backend)


def test_counts_stay_exact_without_sampling(checked, backend):
    env = {"MALLTRACE_SAMPLE": "0"}
    assert_exact(checked, build("counts/c_functions"), [1], [100], backend=backend, env=env)


@pytest.mark.parametrize(("total", "at_once"), [(10_000, 1), (4096, 4096)])
def test_counts_stay_exact_with_many_threads(checked, backend, total, at_once):
    program = build("counts/threads")
    short, long = (surplus(checked, program, total, at_once, n, backend=backend) for n in (1, 10))
    # The usable size of libc's own block for each thread depends on the hole that it lands in.
    for key in [("total", "allocations"), ("total", "frees"), ("total", "requested_bytes")]:
        assert long.get(key) == short.get(key)


def test_threads_that_exit_hand_their_slots_on(checked):
    trace = checked.record(build("counts/threads"), 600, 3, 1)
    slots = dump(trace, "thread")
    assert len(slots) <= 5  # the shared one, main's, and three at once
    assert sum(slot["threads_served"] for slot in slots) >= 601


def test_resized_blocks_leave_nothing_in_the_samples_or_the_census(checked, backend):
    def left_after(rounds):
        env = {"MALLTRACE_SAMPLE": "64K"}
        trace = checked.record(build("counts/resizes"), rounds, backend=backend, env=env)
        in_census = sum(sum(window["live_bytes"]) for window in dump(trace, "census_window"))
        return len(dump(trace, "sample")), in_census, report(trace)["totals"]["live_bytes"]

    *_, libraries_bytes = left_after(0)
    samples, census_bytes, live_bytes = left_after(20)
    assert live_bytes == libraries_bytes
    assert samples <= 4  # the libraries' own blocks
    assert census_bytes <= libraries_bytes
