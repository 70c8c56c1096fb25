"""`run --full`: every event is kept, or its loss is counted, and the host never hangs."""

import contextlib
import os
import pty
import signal
import subprocess
from collections import Counter

import pytest

from rig import TOOL, build, dump, report, wait_until

ALLOCATIONS = {"malloc", "calloc", "aligned_alloc", "realloc_to"}
FREES = {"free", "realloc_from"}
MIB = 1 << 20


def record(sandbox, *command, flags=(), **options):
    done = sandbox.malltrace("run", "--full", *flags, "--", *command, **options)
    (trace,) = sandbox.cwd.glob("*.mtrace")
    return trace, done


def start_paused(sandbox, calls):
    """The collector, once its host is halfway and has had a chunk written; and the trace."""
    command = [TOOL, "run", "--full", "--", build("full/traffic"), 2, calls, "pause"]
    collector = sandbox.start(*command, traced=False, stdin=subprocess.PIPE).wait_for("halfway")
    (trace,) = wait_until(lambda: list(sandbox.cwd.glob("*.mtrace")), "the trace")
    wait_until(lambda: len(calls_in(trace)) > calls * 0.9, "the first half's events")
    return collector, trace


def events_in(trace):
    return dump(trace, "full_event")


def calls_in(trace):
    return [event for event in events_in(trace) if event["type"] in ALLOCATIONS | FREES]


def assert_accounted_for(trace):
    """Each call that the counters have is in the chunks, or is counted as lost."""
    totals = report(trace)["totals"]
    assert len(calls_in(trace)) + totals["lost_events"] == totals["allocations"] + totals["frees"]
    return totals["lost_events"]


def test_events_match_the_counters_and_are_in_causal_order(sandbox, backend):
    trace, _ = record(sandbox, build("full/traffic"), 4, 80_000, flags=["--backend", backend])
    totals, events = report(trace)["totals"], events_in(trace)
    allocations = [event for event in events if event["type"] in ALLOCATIONS]
    assert totals["lost_events"] == 0
    assert len(allocations) == totals["allocations"]
    assert sum(event["bytes"] for event in allocations) == totals["requested_bytes"]
    assert sum(event["type"] in FREES for event in events) == totals["frees"]
    assert {event["type"] for event in allocations} == ALLOCATIONS
    assert len({event["tid"] for event in allocations} - {0}) == 5

    live, time_ns = Counter(), 0
    for event in events:
        assert event["time_ns"] >= time_ns
        time_ns = event["time_ns"]
        live[event["address"]] += (event["type"] in ALLOCATIONS) - (event["type"] in FREES)
        assert live[event["address"]] >= 0, f"freed before it was allocated: {event}"
    assert time_ns <= report(trace)["process"]["duration_ns"] + 10**9


def test_lifetimes_and_the_peak_are_exact(sandbox):
    trace, done = record(sandbox, build("full/known_lives"))
    found = report(trace)
    assert found["totals"]["peak_live_bytes"] == int(done.stdout)
    old = [bucket for bucket in found["lifetimes"] if (bucket["max_ns"] or 2**64) > 300e6]
    assert sum(bucket["blocks"] for bucket in found["lifetimes"]) == 1100
    assert 1000 <= sum(bucket["blocks"] for bucket in old) <= 1100
    assert sum(bucket["still_live_blocks"] for bucket in old) == 500


def test_the_last_look_at_a_large_block_sees_what_was_touched_last(sandbox):
    trace, _ = record(sandbox, build("full/late_touch"))
    seen = [event["bytes"] for event in events_in(trace) if event["type"] == "touched"]
    assert seen[-1] == pytest.approx(16 * MIB, abs=4 * MIB)  # a huge page at either end


def test_fork_children_and_execs_are_drained_too(sandbox):
    sandbox.malltrace("run", "--full", "--", build("full/family"))
    totals = [report(trace)["totals"] for trace in sandbox.cwd.glob("*.mtrace")]
    assert [each["lost_events"] for each in totals] == [0, 0, 0]
    assert all(each["allocations"] >= 30_000 for each in totals)
    assert sum(each["peak_live_bytes"] >= 16 * MIB for each in totals) == 2


def test_a_killed_host_keeps_its_events(sandbox):
    collector, trace = start_paused(sandbox, 60_000)
    os.kill(report(trace)["process"]["pid"], signal.SIGKILL)
    collector.wait(status=None)
    assert report(trace)["process"]["state"] == "unfinished"
    assert assert_accounted_for(trace) == 0


def test_a_trace_whose_collector_was_killed_still_reads_and_replays(sandbox):
    collector, trace = start_paused(sandbox, 80_000)
    collector.signal(signal.SIGKILL)
    collector.send()
    wait_until(lambda: "done" in collector.stdout, "the host to go on without its collector")
    collector.send()
    wait_until(lambda: report(trace)["process"]["state"] == "exited", "the host's exit")
    assert assert_accounted_for(trace) > 70_000
    assert "Only the first" in sandbox.malltrace("replay", "-b", "glibc", trace).stdout


def test_a_collector_that_stops_for_a_while_leaves_a_counted_gap(sandbox):
    collector, trace = start_paused(sandbox, 80_000)
    collector.signal(signal.SIGSTOP)
    collector.send()
    collector.wait_for("done").signal(signal.SIGCONT)
    wait_until(lambda: any(e["type"] == "loss" for e in events_in(trace)), "the loss to be noted")
    collector.wait()
    assert 0 < assert_accounted_for(trace) < 80_000


def test_a_file_that_cannot_grow_costs_events_and_not_the_host(sandbox):
    collector, trace = start_paused(sandbox, 60_000)
    limit = trace.stat().st_size + 50_000
    subprocess.run(["prlimit", f"--pid={collector.pid}", f"--fsize={limit}"], check=True)
    collector.send()
    collector.wait_for("done").wait(status=None)
    assert "File too large" in collector.stderr
    assert assert_accounted_for(trace) > 0


def test_without_a_collector_the_host_runs_and_every_event_counts_as_lost(sandbox):
    trace = sandbox.record(build("full/traffic"), 1, 40_000, env={"MALLTRACE_FULL": 1})
    assert assert_accounted_for(trace) > 30_000
    replayed = sandbox.malltrace("replay", trace).stdout
    assert "sampl" in replayed


def test_a_damaged_chunk_is_named_and_the_rest_counts_as_lost(sandbox):
    trace, _ = record(sandbox, build("full/traffic"), 1, 900_000)
    content = bytearray(trace.read_bytes())
    content[len(content) * 2 // 3] ^= 0xFF
    trace.write_bytes(content)
    assert report(trace)["totals"]["lost_events"] > 0
    assert "is damaged" in " ".join(
        sandbox.malltrace("replay", "-b", "glibc", trace).stdout.split()
    )


def test_progress_is_drawn_on_a_terminal_only(sandbox):
    trace, _ = record(sandbox, build("full/idle"))
    command = [TOOL, "replay", "--real-time", "-b", "glibc", "-b", "glibc:A=1", trace]
    screen, terminal = pty.openpty()
    piped = sandbox.start(*command, traced=False)
    env = {"TERM": "xterm", "MALLTRACE_DIR": sandbox.trace_dir}
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env=env, check=True)
    os.close(terminal)
    drawn = ""
    with contextlib.suppress(OSError):  # EIO is how a terminal ends
        while part := os.read(screen, 1 << 16):
            drawn += part.decode()
    os.close(screen)
    assert "% replaying" in drawn
    assert "\r\033[KNext:" in drawn
    assert "\r" not in piped.wait().stderr


def test_a_block_that_changes_hands_at_once_is_allocated_before_it_is_freed(sandbox):
    found = report(record(sandbox, build("full/snatch"))[0])
    assert found["totals"]["frees"] >= 3_200_000
    assert sum(bucket["blocks"] for bucket in found["lifetimes"]) == found["totals"]["frees"]


@pytest.mark.parametrize("calls", [2_000_000, pytest.param(104_000_000, marks=pytest.mark.slow)])
def test_a_long_trace_is_lossless(sandbox, calls):
    trace, _ = record(sandbox, build("full/traffic"), 4, calls, timeout=600)
    found = report(trace)
    totals = found["totals"]
    assert totals["allocations"] + totals["frees"] >= calls / 1.04
    assert totals["lost_events"] == 0
    assert sum(bucket["blocks"] for bucket in found["lifetimes"]) == totals["frees"]
    still_live = sum(bucket["still_live_blocks"] for bucket in found["lifetimes"])
    assert still_live == totals["allocations"] - totals["frees"]
