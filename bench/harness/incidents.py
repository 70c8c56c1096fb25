"""The real cases of bloat, behind one interface, for whatever sets a prediction beside a run."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from harness import build, mariadb, myrocks, rocksdb, sorts, sysbench
from harness.command import BenchError
from harness.process import cpu_seconds

# Is given the pid, once the load has done its harm: the moment that a report would call "now".
Look = Callable[[int], None]
# Runs the case through a prefix command, and looks at it once.
Run = Callable[[list[str], Look], None]

DB_BENCH_CPU_S = 12  # fills its cache several times over, however busy the machine is


@dataclass(frozen=True)
class Incident:
    program: str  # as its trace is named
    prepared: Callable[[], contextlib.AbstractContextManager[Run]]
    goes_idle: bool = False  # else its load goes on while it is looked at
    actions: dict[str, Look] = field(default_factory=dict)  # cures that need no restart, by setting


@contextlib.contextmanager
def _sorts(*, mysql: bool) -> Iterator[Run]:
    engine = sorts.engine(mysql=mysql)
    datadir = build.scratch("mysql-orders" if mysql else "mariadb-orders")

    def run(prefix: list[str], look: Look) -> None:
        with mariadb.running(datadir, engine, prefix) as server, sorts.load(server, json=mysql):
            look(server.pid)

    with sorts.dataset(datadir, engine):
        yield run


@contextlib.contextmanager
def _myrocks() -> Iterator[Run]:
    engine, tables = mariadb.myrocks(), sysbench.Tables(2, 300_000)
    datadir = sysbench.usual_place(engine, tables)

    def run(prefix: list[str], look: Look) -> None:
        with (
            mariadb.running(datadir, engine, prefix) as server,
            myrocks.load(server, tables, scans=True),
        ):
            look(server.pid)

    with sysbench.dataset(datadir, engine, tables):
        yield run


@contextlib.contextmanager
def _db_bench() -> Iterator[Run]:
    datadir = build.scratch("db_bench")

    def run(prefix: list[str], look: Look) -> None:
        command = [*prefix, *rocksdb.read_command(datadir, seconds=600)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdout=quiet, stderr=quiet, start_new_session=True) as child:
            try:
                while child.poll() is None and cpu_seconds(child.pid) < DB_BENCH_CPU_S:
                    time.sleep(0.1)
                if child.returncode is not None:
                    raise BenchError(f"db_bench ended early, with status {child.returncode}")
                look(child.pid)
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGKILL)

    with rocksdb.dataset(datadir):
        yield run


# The prefix must exec the program.
INCIDENTS = {
    "mariadb-sorts": Incident("mariadbd", partial(_sorts, mysql=False), goes_idle=True),
    "mysql-sorts": Incident("mysqld", partial(_sorts, mysql=True), goes_idle=True),
    "myrocks": Incident("mariadbd", _myrocks),
    "db_bench": Incident("db_bench", _db_bench),
}
