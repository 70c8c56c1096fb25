"""The kernel calls in a trace, with strace as the referee, and how the reports show them."""

import functools
import re
from collections import Counter
from pathlib import Path

import pytest

from rig import SHIM, build, malltrace, report, run

CALLS = ["madvise", "mmap", "munmap", "mremap", "mprotect", "brk"]
EAGER = {
    "MALLOC_CONF": "dirty_decay_ms:0",
    "TCMALLOC_AGGRESSIVE_DECOMMIT": "1",
    "MIMALLOC_DECOMMIT_DELAY": "0",
    "MIMALLOC_PURGE_DELAY": "0",
}
MIB = 1 << 20

CALL = re.compile(r"^([\d.]+) (\w+)\((.*)\) += (\S+).*\n((?: > .*\n)*)", re.MULTILINE)


@functools.cache
def is_forwarding_code(offset):
    """Whether this is in one of the two functions that pass the host's calls on to the kernel."""
    places = run("addr2line", "--inlines", "--functions", "-e", SHIM, offset).stdout
    return bool(re.search(r"^(make|move_break)(\.|$)", places, re.MULTILINE))


def is_the_hosts(stack):
    """False for the calls of the loader, and those that the shim makes for itself."""
    module, offset = re.match(r" > ([^(]*)\(.*\[(0x\w+)\]", stack).groups()
    if Path(module).name.startswith("ld-"):
        return False
    return Path(module) != SHIM or is_forwarding_code(offset)


def refereed(logs):
    """(calls, bytes) by call, and by advice."""
    calls, sizes, old_break = Counter(), Counter(), None
    for _, name, text, result, stack in sorted(CALL.findall("".join(map(Path.read_text, logs)))):
        arguments = text.split(", ")
        if name == "brk":
            size = abs(int(result, 16) - (old_break or int(result, 16)))
            old_break = int(result, 16)
        else:
            size = int(arguments[2 if name == "mremap" else 1])
        if is_the_hosts(stack):
            for key in [name, *(arguments[2:] if name == "madvise" else [])]:
                calls[key] += 1
                sizes[key] += size
    return {key: (calls[key], sizes[key]) for key in calls}


def test_calls_and_bytes_equal_straces(sandbox, backend):
    variables = {**sandbox.environment(backend), **EAGER}
    flags = [f"--env={name}={value}" for name, value in variables.items()]
    flags += ["-ff", "-ttt", "-k", "--trace=" + ",".join(CALLS), "-o", "strace"]
    sandbox.run("strace", *flags, build("kernel/freed_elsewhere"), traced=False)

    (trace,) = sandbox.traces()
    found = report(trace)
    totals = {**found["kernel"]["by_call"], **found["madvise"]["by_advice"]}
    recorded = {key: (of["calls"], of["bytes"]) for key, of in totals.items() if of["calls"]}
    assert recorded == refereed(sandbox.cwd.glob("strace.*"))
    assert (found["madvise"]["calls"], found["madvise"]["bytes"]) == recorded["madvise"]

    advice = found["kernel"]["by_call"]["madvise"]
    by_allocator = [place for place in advice["places"] if place["origin"] == "allocator"]
    assert sum(place["bytes"] for place in by_allocator) > 30 * MIB
    # mimalloc leaves a block that another thread frees to the thread that owns it.
    assert backend == "mimalloc" or "free" in [place["inside"] for place in by_allocator]
    assert advice["failures"] >= 1
    assert sum(row["calls"] for row in advice["latencies"]) == advice["calls"]


@pytest.mark.parametrize(("pattern", "pieces_again"), [("growing", 255 * 256 // 2), ("once", 0)])
def test_readvised_bytes_are_those_that_nothing_used(sandbox, pattern, pieces_again):
    found = report(sandbox.record(build("kernel/own_advice"), pattern, 4))
    assert found["madvise"]["readvised_bytes"] == pieces_again * 16384
    assert found["kernel"]["releases"]["distinct_bytes"] == 4 * MIB
    assert [point["number"] for point in found["kernel"]["series"]] == list(range(256))


def test_a_storm_is_judged_without_asking_about_its_whole_range_each_time(sandbox):
    calls = 64 * MIB // 16384
    host = [build("kernel/own_advice"), "growing", 64]
    preload = [f"-E{name}={value}" for name, value in sandbox.environment().items()]
    traced = sandbox.run("strace", "-e", "trace=mincore", *preload, *host, traced=False)
    assert 0 < traced.stderr.count("mincore(") < calls / 2
    (trace,) = sandbox.traces()
    assert report(trace)["madvise"]["readvised_bytes"] == (calls - 1) * calls // 2 * 16384


def test_a_page_used_between_two_calls_of_a_storm_is_seen(sandbox):
    found = report(sandbox.record(build("kernel/own_advice"), "refilled", 16))
    assert found["kernel"]["releases"]["reused_bytes"] >= (16 * MIB // 16384 - 1) * 4096
    assert found["kernel"]["releases"]["estimated_bytes"] == 0


def test_the_text_draws_a_ramp(sandbox):
    text = malltrace("report", sandbox.record(build("kernel/own_advice"), "growing", 32)).stdout
    drawing = text.partition("ADVISED LENGTH BY CALL NUMBER\n")[2].splitlines()[:10]
    assert drawing[0].startswith("     32 MiB |")
    starts = [row.partition("|")[2].index("#") for row in drawing]
    assert starts == sorted(set(starts), reverse=True)
    assert re.search(r"madvise +by the program +2,048 +32 GiB", text)


def test_glibcs_calls_are_not_observed_without_the_redirect(sandbox):
    trace = sandbox.record(
        build("kernel/cycle"), 64, 100, 300, env={"MALLTRACE_WITHOUT": "redirect"}
    )
    found = report(trace)
    assert set(found["madvise"].values()) == {None}
    assert found["kernel"]["calls"] is None
    assert "was not patched" in found["kernel"]["not_observed"]
    assert "Not observed: libc's code was not patched" in malltrace("report", trace).stdout


def test_a_window_has_totals_but_no_detail(sandbox):
    trace = sandbox.record(build("kernel/own_advice"), "once", 4)
    found = report(trace, "--from", "1us")
    assert found["madvise"]["calls"] == 256
    assert found["madvise"]["by_advice"] is None
    assert found["kernel"]["stalls"] is None
