"""Programs that waste memory in one way each, as incidents: those of tests/programs, and Redis."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import build
from harness.backends import Backend
from harness.command import BenchError, require
from harness.incidents import Incident, Look, Run
from harness.process import measure, status_bytes

PROGRAMS = build.ROOT / "tests/programs"
PYTHON = "/usr/bin/python3"
EVICTION = (
    "debug populate 700000 key 300",
    "config set maxmemory-policy allkeys-random maxmemory-eviction-tenacity 100 maxmemory 80mb",
    "set probe 1",
    "memory purge",
)
DEFRAG_S = 90  # by default Redis gives it 1% to 25% of its time


def _command(source: Path) -> list[str]:
    if source.suffix == ".py":
        return [PYTHON, str(source)]
    program = str(build.scratch(source.stem))
    flags = ["-O1", "-g", "-fno-builtin", "-pthread", "-D_GNU_SOURCE"]
    includes = [f"-I{PROGRAMS}", f"-I{build.ROOT}/include"]
    measure([require("gcc", "gcc"), *flags, *includes, source, "-o", program])
    return [program]


@contextlib.contextmanager
def _prepared(source: Path, options: list[str]) -> Iterator[Run]:
    command = [*_command(source), *options, "wait"]

    def run(prefix: list[str], look: Look) -> None:
        pipe = subprocess.PIPE
        with subprocess.Popen([*prefix, *command], stdin=pipe, stdout=pipe) as host:
            if not (host.stdout and host.stdout.readline().startswith(b"rss")):
                raise BenchError(f"{source.name} ended early")
            look(host.pid)

    yield run


def _ask_redis(pid: int, words: str) -> None:
    socket = f"/proc/{pid}/cwd/socket"
    measure([require("redis-cli", "redis-tools"), "-e", "-s", socket, *words.split()])


@contextlib.contextmanager
def _evicted_redis() -> Iterator[Run]:
    options = ["--port", "0", "--unixsocket", "socket", "--enable-debug-command", "yes"]

    def run(prefix: list[str], look: Look) -> None:
        command = [*prefix, os.environ["REDIS_SERVER"], *options, "--save", ""]
        with (
            tempfile.TemporaryDirectory() as work,
            subprocess.Popen(command, cwd=work, stdout=subprocess.PIPE) as redis,
        ):
            try:
                if not any(b"Ready to accept" in line for line in redis.stdout or []):
                    raise BenchError("Redis did not start")
                for words in EVICTION:
                    _ask_redis(redis.pid, words)
                look(redis.pid)
            finally:
                redis.kill()

    yield run


def _defragment(pid: int) -> None:
    _ask_redis(pid, "config set activedefrag yes")
    before = status_bytes(pid, "VmRSS")
    deadline = time.monotonic() + DEFRAG_S
    while time.monotonic() < deadline and status_bytes(pid, "VmRSS") > before / 2:
        time.sleep(1)


def _host(command: str, backend: str = "glibc") -> tuple[Incident, Backend]:
    name, *options = command.split()
    source = PROGRAMS / name
    program = Path(PYTHON).name if source.suffix == ".py" else source.stem
    return Incident(program, partial(_prepared, source, options), goes_idle=True), Backend(backend)


HOSTS = {
    "large-blocks": _host("memory/stranded.c large"),
    "growing-buffer": _host("diagnosis/growing_buffer.c", "tcmalloc"),
    "aligned-holes": _host("diagnosis/aligned_holes.c"),
    "cached-top": _host("diagnosis/cached_top.c"),
    "object-survivors": _host("diagnosis/object_survivors.py"),
    "kept-pages": _host("diagnosis/kept_pages.py"),
}
if os.geteuid() == 0:
    HOSTS["after-setuid"] = _host("diagnosis/arenas_after_setuid.c stranded")
if "REDIS_SERVER" in os.environ:
    _DEFRAG: dict[str, Look] = {"redis-cli CONFIG SET activedefrag yes": _defragment}
    HOSTS["evicted-keys"] = (
        Incident("redis-server", _evicted_redis, goes_idle=True, actions=_DEFRAG),
        Backend("glibc"),
    )
