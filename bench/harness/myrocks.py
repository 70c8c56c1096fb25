"""The load that bloats MyRocks: steady point selects, while connections scan a table in turn.

Each scan refills the block cache from its own thread. Under glibc that is another arena every
time, and the blocks that it evicts stay resident, free, in the arenas that they came from.
"""

import contextlib
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass

from harness import mariadb, sysbench
from harness.command import say
from harness.process import cpu_seconds, status_bytes

THREADS = 16
QUERIES_PER_S = 3000
ROUNDS = 15
PAUSE_S = 0.7
_LOG = "clients.log"


@dataclass(frozen=True)
class Outcome:
    peak_rss_bytes: int
    vsz_bytes: int
    point_selects: int
    wall_s: float
    cpu_s: float  # of the server


@contextlib.contextmanager
def _client(
    server: mariadb.Server, command: list[str], *, piped: bool = False
) -> Iterator["subprocess.Popen[bytes]"]:
    with (server.work / _LOG).open("ab") as log:
        output = subprocess.PIPE if piped else log.fileno()
        client = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=log)
    with client:
        try:
            yield client
        finally:
            client.kill()


def scan(server: mariadb.Server, table: int, clients: contextlib.ExitStack) -> None:
    """A new connection reads one whole table, then stays connected."""
    query = f"SELECT SUM(LENGTH(c)) FROM sbtest{table}; DO SLEEP(86400)"
    command = server.client("--unbuffered", "sbtest", "-e", query)
    output = clients.enter_context(_client(server, command, piped=True)).stdout
    if output is None or not output.readline():
        raise server.failure(f"the scan of sbtest{table} failed")


def _select(
    server: mariadb.Server, tables: sysbench.Tables, rate: int, clients: contextlib.ExitStack
) -> "subprocess.Popen[bytes]":
    flags = [f"--threads={THREADS}", f"--rate={rate}", "--time=0", "run"]
    command = sysbench.command(server, tables, "oltp_point_select", *flags)
    return clients.enter_context(_client(server, command))


def _check_that_it_fell_behind(server: mariadb.Server) -> None:
    """sysbench gives up when the server cannot keep up with its rate. Any other end is a fault."""
    log = server.work / _LOG
    if "event queue is full" not in log.read_text(errors="replace"):
        raise server.failure("sysbench stopped early")
    log.write_text("")


@contextlib.contextmanager
def load(
    server: mariadb.Server, tables: sysbench.Tables, *, scans: bool, rounds: int = ROUNDS
) -> Iterator[Outcome]:
    """Applies the load, and yields while its clients are still connected.

    Scans never overlap, however busy the machine: overlapping ones share the cache and bloat less.
    """
    with contextlib.ExitStack() as clients:
        start, rate = time.monotonic(), QUERIES_PER_S
        selects = _select(server, tables, rate, clients)
        for number in range(1, rounds + 1):
            time.sleep(PAUSE_S)
            if scans:
                scan(server, number % tables.count + 1, clients)
            if selects.poll() is not None:
                _check_that_it_fell_behind(server)
                rate = max(rate // 4, 1)
                say(f"the server cannot keep up: going on at {rate} point selects a second")
                selects = _select(server, tables, rate, clients)
        yield Outcome(
            peak_rss_bytes=status_bytes(server.pid, "VmHWM"),
            vsz_bytes=status_bytes(server.pid, "VmSize"),
            point_selects=int(server.sql("SHOW GLOBAL STATUS LIKE 'Com_stmt_execute'").split()[1]),
            wall_s=time.monotonic() - start,
            cpu_s=cpu_seconds(server.pid),
        )
