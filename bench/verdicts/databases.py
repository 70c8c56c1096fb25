"""Cases on database servers, each on a socket of its own."""

import os
import socket
import time
from collections.abc import Iterator
from pathlib import Path

from harness import mariadb, myrocks, sysbench
from harness.command import BenchError, require
from harness.process import measure
from verdicts.case import HEALTHY, bypassed, case, problem
from verdicts.stage import Stage, Subject, Unavailable

LOAD_S = 6
TABLES = sysbench.Tables(2, 300_000)


@case(problem("allocator-retention", naming=("MALLOC_ARENA_MAX|jemalloc", "rocksdb::")))
def myrocks_scans(stage: Stage) -> Iterator[Subject]:
    """Connections refill the block cache in turn, each in an arena of its own."""
    engine = mariadb.myrocks(64)
    datadir = sysbench.usual_place(engine, TABLES)
    prefix = stage.prefix(*stage.cure("MALLOC_ARENA_MAX=1"))
    with (
        sysbench.dataset(datadir, engine, TABLES),
        mariadb.running(datadir, engine, prefix) as server,
        myrocks.load(server, TABLES, scans=True) as _,
    ):
        yield Subject(server.pid)


@case(HEALTHY)
def mariadb_full_pool(stage: Stage) -> Iterator[Subject]:
    """Point selects on tables that are larger than InnoDB's pool."""
    engine = mariadb.innodb(112)
    datadir = sysbench.usual_place(engine, TABLES)
    with (
        sysbench.dataset(datadir, engine, TABLES),
        mariadb.running(datadir, engine, stage.prefix()) as server,
    ):
        server.sql("CHECKSUM TABLE sbtest.sbtest1, sbtest.sbtest2")
        flags = ["--threads=16", "--rate=1000", "--time=0", "run"]
        stage.start(sysbench.command(server, TABLES, "oltp_point_select", *flags))
        time.sleep(LOAD_S)
        yield Subject(server.pid)


def _postgres_under_load(stage: Stage) -> tuple[Subject, list[str]]:
    """The postmaster, and the command for a query."""
    folder = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not folder:
        raise BenchError("postgres is not installed: it comes in the package postgresql")
    user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    user = user if os.geteuid() == 0 else []
    data = f"-D{stage.work}/data"
    initdb = [f"{folder}/initdb", "--no-sync", "--no-locale", "--auth=trust", "-Ubench", data]
    measure([*user, "env", "-C", stage.work, *initdb])
    options = [data, f"-k{stage.work}", "-p5432", "-clisten_addresses=", "-cfsync=off"]
    command = [*user, *stage.prefix(), f"{folder}/postgres", *options]
    postmaster = stage.start(command, ready="ready to accept connections")
    address = [f"-h{stage.work}", "-p5432", "-Ubench", "postgres"]
    measure([f"{folder}/pgbench", "--initialize", "--scale=8", *address])
    load = ["--client=4", "--rate=2000", "--select-only", "--time=600"]
    stage.start([f"{folder}/pgbench", *load, *address])
    time.sleep(LOAD_S)
    return postmaster, [f"{folder}/psql", "-XAt", *address, "-c"]


@case(HEALTHY)
def postgres_postmaster(stage: Stage) -> Iterator[Subject]:
    """It only waits for connections."""
    yield _postgres_under_load(stage)[0]


@case(HEALTHY)
def postgres_backend(stage: Stage) -> Iterator[Subject]:
    """Its RSS rises as it touches more of the shared buffers."""
    _, query = _postgres_under_load(stage)
    find = "SELECT min(pid) FROM pg_stat_activity WHERE application_name = 'pgbench'"
    yield Subject(int(measure([*query, find]).stdout))


class _Redis:
    def __init__(self, stage: Stage, *options: str, program: str | None = None) -> None:
        self.socket = stage.work / "socket"
        program = program or require("redis-server", "redis-server")
        place = ["--port", "0", "--unixsocket", str(self.socket), "--save", ""]
        command = [*stage.prefix(), program, *place, "--enable-debug-command", "yes", *options]
        self.subject = stage.start(command, ready=self.socket.exists)
        self._stage = stage

    def ask(self, words: str) -> None:
        measure([require("redis-cli", "redis-tools"), "-e", "-s", self.socket, *words.split()])

    def serve(self, words: str) -> Subject:
        """Repeats a command 500 times a second, from now on."""
        client = [require("redis-cli", "redis-tools"), "-s", str(self.socket)]
        self._stage.start([*client, "-r", "-1", "-i", "0.002", *words.split()])
        time.sleep(LOAD_S)
        return self.subject


@case(HEALTHY)
def redis_full(stage: Stage) -> Iterator[Subject]:
    """It holds its keys, and serves them."""
    redis = _Redis(stage)
    redis.ask("debug populate 500000 key 300")
    yield redis.serve("get key:7")


@case(HEALTHY)
def redis_flushed(stage: Stage) -> Iterator[Subject]:
    """Its keys are gone, and jemalloc has given their memory back."""
    redis = _Redis(stage)
    redis.ask("debug populate 500000 key 300")
    redis.ask("flushall sync")
    yield redis.serve("incr visits")


@case(bypassed("redis-server"))
def redis_evicted(stage: Stage) -> Iterator[Subject]:
    """Eviction leaves the slabs of a built-in jemalloc a third full."""
    program = os.environ.get("REDIS_SERVER")
    if not program:
        raise Unavailable("set REDIS_SERVER to one with jemalloc built in, such as conda-forge's")
    redis = _Redis(stage, "--maxmemory-policy", "allkeys-random", program=program)
    redis.ask("debug populate 700000 key 300")
    redis.ask("config set maxmemory 80mb maxmemory-eviction-tenacity 100")
    if stage.cured:
        redis.ask("config set active-defrag-cycle-min 75 active-defrag-cycle-max 75")
        redis.ask("config set active-defrag-ignore-bytes 1mb activedefrag yes")
    subject = redis.serve("incr visits")
    redis.ask("memory purge")
    yield subject


@case(problem("live-growth", naming=("(?i)reply|publish|output.buffer",)), "redis 91")
def redis_slow_subscriber(stage: Stage) -> Iterator[Subject]:
    """A subscriber stops reading, and its output buffer has no limit."""
    limit = "32mb" if stage.cured else "0"
    redis = _Redis(stage, "--client-output-buffer-limit", "pubsub", limit, "0", "0")
    with socket.socket(socket.AF_UNIX) as subscriber:
        subscriber.connect(str(redis.socket))
        subscriber.sendall(b"subscribe news\r\n")
        yield redis.serve("publish news " + "x" * 60_000)


@case(HEALTHY, "php-memcached 478")
def memcached_full(stage: Stage) -> Iterator[Subject]:
    """It grows to its limit, and then evicts."""
    path = stage.work / "socket"
    flags = ["--user=nobody", "--memory-limit=200", f"--unix-socket={path}"]
    subject = stage.start([*stage.prefix(), require("memcached", "memcached"), *flags], path.exists)
    writer = Path(__file__).parent / "programs/cache_writer.py"
    stage.start(["/usr/bin/python3", writer, path], ready="ready")
    yield subject
