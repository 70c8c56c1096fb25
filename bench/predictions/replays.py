"""What `malltrace replay` predicts, from a default trace or a full one, beside what is measured.

The prediction for glibc is held against the recorded run, since glibc's runs differ widely.
"""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path

from harness import build, mariadb, myrocks, recording, rocksdb, sysbench
from harness.backends import Backend
from harness.incidents import INCIDENTS
from harness.process import measure
from harness.tables import MIB, table
from predictions.runs import Footprint, Runs

CASES = list(INCIDENTS)
GLIBC = Backend("glibc")
BACKENDS = (
    "glibc:MALLOC_ARENA_MAX=1",
    "glibc:MALLOC_MMAP_THRESHOLD_=131072",
    "jemalloc",
    "tcmalloc",
)
MOST_ERROR = 0.20
MOST_CPU_S = 30  # for each backend


# `run --full` stays between the benchmark and the program, so these run to their own end.
def _whole_db_bench(prefix: list[str]) -> None:
    datadir = build.scratch("db_bench")
    with rocksdb.dataset(datadir):
        measure([*prefix, *rocksdb.read_command(datadir)])


def _whole_myrocks(prefix: list[str]) -> None:
    engine, tables = mariadb.myrocks(), sysbench.Tables(2, 300_000)
    datadir = sysbench.usual_place(engine, tables)
    with (
        sysbench.dataset(datadir, engine, tables),
        mariadb.running(datadir, engine, prefix) as server,
        myrocks.load(server, tables, scans=True),
    ):
        server.stop()


_WHOLE: dict[str, Callable[[list[str]], None]] = {
    "db_bench": _whole_db_bench,
    "myrocks": _whole_myrocks,
}


def _full_trace(case: str, runs: Runs) -> Path:
    kept = runs.directory / "full.mtrace"
    if not kept.exists():
        recorder = recording.Recorder(runs.incident.program, "full", [], runs.directory)
        _, trace = recorder.record(GLIBC, _WHOLE[case])
        assert trace
        trace.rename(kept)
    return kept


def _cells(predicted_bytes: int, measured_bytes: int) -> list[str]:
    error = predicted_bytes / measured_bytes - 1
    return [f"{predicted_bytes / MIB:.0f}", f"{measured_bytes / MIB:.0f}", f"{error:+.0%}"]


def _examine(
    case: str, runs: Runs, trace: Path, backends: list[Backend]
) -> tuple[list[list[str]], bool]:
    """The rows, and whether the replay was trusted, quick, and right about every peak."""
    measured = [runs.untraced(backend) for backend in backends]
    flags = [f"--backend={backend}" for backend in backends]
    before_s = sum(os.times()[2:4])
    command = [str(build.tool()), "replay", "--json", *flags, str(trace)]
    replay = json.loads(measure(command, timeout_s=3600).stdout)
    cpu_s = (sum(os.times()[2:4]) - before_s) / (len(backends) + 1)

    own = replay["recorded"]
    recorded = Footprint(own["peak_rss_bytes"], own["end_rss_bytes"])
    pairs = [(own["replayed"], recorded), *zip(replay["results"], measured, strict=True)]
    rows = [
        [
            "",
            result["backend"],
            *_cells(result["peak_rss_bytes"], footprint.peak_bytes),
            *_cells(result["end_rss_bytes"], footprint.now_bytes),
        ]
        for result, footprint in pairs
    ]
    rows[0][0] = case
    rows[1][0] = f"{'trusted' if replay['trusted'] else 'not trusted'}, {cpu_s:.0f} s"
    is_close = all(
        abs(result["peak_rss_bytes"] / footprint.peak_bytes - 1) <= MOST_ERROR
        for result, footprint in pairs
    )
    return rows, replay["trusted"] and is_close and cpu_s < MOST_CPU_S


def section(cases: list[str], arguments: argparse.Namespace) -> bool:
    backends = list(dict.fromkeys(map(Backend.parse, arguments.backend or BACKENDS)))
    build.built("src/replay/worker/replay-worker")
    rows, missed = [], []
    for case in (case for case in cases if case in _WHOLE or not arguments.full):
        runs = Runs(INCIDENTS[case], arguments.out / case)
        trace = _full_trace(case, runs) if arguments.full else runs.recorded(GLIBC)[1]
        more, passes = _examine(case, runs, trace, backends)
        rows += more
        missed += [] if passes else [case]
    header = ["case", "backend", "peak", "measured", "error", "end", "measured", "error"]
    kind = "full" if arguments.full else "default"
    print(f"RSS in MiB, replayed from a {kind} trace, and the CPU time for each backend:\n")
    print(f"{table(header, rows, text_columns=2)}\n")
    if missed:
        print(f"Not trusted, too slow, or off by over {MOST_ERROR:.0%}: {', '.join(missed)}\n")
    return not missed
