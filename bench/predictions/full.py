"""What `malltrace replay` predicts from a full trace, beside what is measured.

The prediction for glibc is held against the recorded run, since glibc's runs differ much.
Every other backend is run untraced, in alternating rounds, and held against the median.
"""

import argparse
import contextlib
import json
from collections.abc import Callable, Iterator
from functools import partial

from harness import build, mariadb, myrocks, paired, recording, rocksdb, sysbench
from harness.backends import Backend
from harness.paired import Spread
from harness.process import measure
from harness.tables import MIB, table

# Runs a case through a prefix command, and returns its peak RSS.
Run = Callable[[list[str]], int]

BACKENDS = ("glibc:MALLOC_ARENA_MAX=1", "jemalloc", "tcmalloc", "mimalloc")


@contextlib.contextmanager
def db_bench() -> Iterator[Run]:
    datadir = build.scratch("db_bench")
    with rocksdb.dataset(datadir):
        yield lambda prefix: measure([*prefix, *rocksdb.read_command(datadir)]).peak_rss_bytes


@contextlib.contextmanager
def myrocks_scans() -> Iterator[Run]:
    engine, tables = mariadb.myrocks(), sysbench.Tables(2, 300_000)
    datadir = sysbench.usual_place(engine, tables)

    def serve(prefix: list[str]) -> int:
        with mariadb.running(datadir, engine, prefix) as server:
            with myrocks.load(server, tables, scans=True) as outcome:
                peak_bytes = outcome.peak_rss_bytes
            server.stop()
        return peak_bytes

    with sysbench.dataset(datadir, engine, tables):
        yield serve


_PROGRAMS = {"db_bench": ("db_bench", db_bench), "myrocks": ("mariadbd", myrocks_scans)}
CASES = list(_PROGRAMS)


def row(case: str, backend: object, predicted_bytes: int, measured_bytes: list[int]) -> list[str]:
    measured = Spread.of(size / MIB for size in measured_bytes)
    error = predicted_bytes / MIB / measured.median - 1
    return [case, str(backend), f"{predicted_bytes / MIB:.0f}", f"{measured:.0f}", f"{error:+.1%}"]


def examine(case: str, backends: list[Backend], arguments: argparse.Namespace) -> list[list[str]]:
    program, prepared = _PROGRAMS[case]
    out = arguments.out / case
    untraced = recording.Recorder(program, "none", [], out)
    with prepared() as run:
        _, trace = recording.Recorder(program, "full", [], out).record(Backend("glibc"), run)
        variants = {backend: partial(untraced.record, backend, run) for backend in backends}
        measured = paired.alternate(variants, arguments.runs)

    build.built("src/replay/worker/replay-worker")
    flags = [f"--backend={backend}" for backend in backends]
    replay = json.loads(measure([build.tool(), "replay", "--json", *flags, str(trace)]).stdout)
    recorded = replay["recorded"]
    own_bytes = recorded["replayed"]["peak_rss_bytes"]
    rows = [row(case, "glibc, the recorded run", own_bytes, [recorded["peak_rss_bytes"]])]
    for backend, result in zip(backends, replay["results"], strict=True):
        peaks = [peak_bytes for peak_bytes, _ in measured[backend]]
        rows.append(row(case, backend, result["peak_rss_bytes"], peaks))
    return rows


def section(cases: list[str], arguments: argparse.Namespace) -> bool:
    backends = list(dict.fromkeys(map(Backend.parse, arguments.backend or BACKENDS)))
    rows = [row for case in cases for row in examine(case, backends, arguments)]
    header = ["case", "backend", "predicted, MiB", "measured, MiB", "error"]
    print(f"Peak RSS, replayed from a full trace:\n\n{table(header, rows, text_columns=2)}\n")
    return True  # it sets no bounds
