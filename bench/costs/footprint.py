"""The tracer's memory, what it adds to a start-up, and the longest pause that it adds to a call."""

import json
import os
import time
from functools import partial

from costs import tracers
from costs.tracers import Tracer
from harness import build, paired, traces
from harness.paired import Spread
from harness.process import Command, measure
from harness.tables import MIB, table

STARTS = 50


def _tracer_bytes(workload: Command) -> int:
    """The most that any tick saw: the trace's pages and the shim's own tables."""
    with tracers.malltrace("glibc").started() as (prefix, out):
        measure([*prefix, *workload])
        dump = measure([build.tool(), "dump", "--json", traces.newest(out, "pairs")]).stdout
    records = map(json.loads, dump.splitlines())
    return max(int(record["tracer_bytes"]) for record in records if record["record"] == "tick")


def _start_ms(tracer: Tracer) -> float:
    with tracer.started() as (prefix, _):
        settings = dict(word.split("=", 1) for word in prefix[1:])
        start = time.perf_counter()
        for _ in range(STARTS):
            os.waitpid(os.posix_spawn("/bin/true", ["true"], settings), 0)
        return (time.perf_counter() - start) / STARTS * 1000


def _longest_us(tracer: Tracer) -> float:
    with tracer.started() as (prefix, _):
        output = measure([*prefix, build.workload("pauses"), "2048", "4096", "3"]).stdout
    return float(output.split()[1])


def run(rounds: int) -> None:
    pairs = build.workload("pairs")
    alone = _tracer_bytes([pairs, "small", "5000000"])
    large = _tracer_bytes([pairs, "small", "5000000", "1", "10000000"])
    crowded = _tracer_bytes([pairs, "small", "15000000", "1536"])

    both = (tracers.untraced("glibc"), tracers.malltrace("glibc"))
    plain, traced = paired.alternate({t: partial(_start_ms, t) for t in both}, rounds).values()
    pauses = paired.alternate({t: partial(_longest_us, t) for t in both}, max(1, rounds // 3))
    rows = [
        ["tracer memory, one thread", f"{alone / MIB:.1f} MiB"],
        ["the same with 10M live blocks", f"{large / MIB:.1f} MiB"],
        ["each of 1,535 more threads", f"{(crowded - alone) / 1535 / 1024:.1f} KiB"],
        ["added to a run of /bin/true", f"{paired.difference(traced, plain):.2f} ms"],
    ]
    for tracer, longest in pauses.items():
        title = f"longest call with a 2 GiB heap and 4,096 threads, {tracer.name}"
        rows.append([title, f"{Spread.of(longest):.0f} µs"])
    print(table(["footprint", "measured"], rows))
