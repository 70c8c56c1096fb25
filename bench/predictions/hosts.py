"""The small programs of tests/programs that waste memory in one way each, as incidents."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import build
from harness.backends import Backend
from harness.command import BenchError, require
from harness.incidents import Incident, Look, Run
from harness.process import measure

PROGRAMS = build.ROOT / "tests/programs"
PYTHON = "/usr/bin/python3"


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


def _host(command: str, backend: str = "glibc") -> tuple[Incident, Backend]:
    name, *options = command.split()
    source = PROGRAMS / name
    program = Path(PYTHON).name if source.suffix == ".py" else source.stem
    return Incident(program, partial(_prepared, source, options), goes_idle=True), Backend(backend)


HOSTS = {
    "large-blocks": _host("memory/stranded.c large"),
    "growing-buffer": _host("diagnosis/growing_buffer.c", "tcmalloc"),
    "kept-pages": _host("diagnosis/kept_pages.py"),
}
if os.geteuid() == 0:
    HOSTS["after-setuid"] = _host("diagnosis/arenas_after_setuid.c stranded")
