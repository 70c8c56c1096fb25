"""Cases on language runtimes and libraries.

Each program takes the argument `cured`, prints `ready` once it is in the state to judge, and goes
on with its load for a while.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import build
from harness.command import require
from harness.process import measure
from verdicts.case import HEALTHY, bypassed, case, problem
from verdicts.stage import Stage, Subject

PROGRAMS = Path(__file__).parent / "programs"
PYTHON = "/usr/bin/python3"
HELD = ("past-peak", "allocator-retention", "fragmentation", "mmap-threshold-drift")


def _start(stage: Stage, prefix: list[str], *command: str | Path) -> Subject:
    return stage.start([*prefix, *command, *stage.cure("cured")], ready="ready")


def _go(stage: Stage, name: str) -> Path:
    """Linked dynamically, as any Go program is that uses cgo or the system's resolver."""
    shutil.copy(PROGRAMS / f"{name}.go", stage.work)
    go = require("go", "golang-go")
    measure(["env", "-C", stage.work, "CGO_ENABLED=1", go, "build", f"{name}.go"])
    return stage.work / name


def _java(stage: Stage, name: str, *flags: str) -> Subject:
    measure(
        [require("javac", "openjdk-17-jdk-headless"), "-d", stage.work, PROGRAMS / f"{name}.java"]
    )
    java = require("java", "openjdk-17-jdk-headless")
    return _start(stage, stage.prefix(), java, "-XX:-UsePerfData", *flags, "-cp", stage.work, name)


@case(problem("quadratic-decommit"), "gperftools 839")
def decommit_storm(stage: Stage) -> Iterator[Subject]:
    """mimalloc without its delay advises a growing range again and again, as tcmalloc 2.5 did."""
    settings = () if stage.cured else ("MIMALLOC_DECOMMIT_DELAY=0",)
    prefix = stage.prefix(*settings, backend="mimalloc")
    yield stage.finish([*prefix, build.workload("free_order"), "forward", "4000000"])


@case(bypassed("(?i)python"), "se.plan 275")
def python_survivors(stage: Stage) -> Iterator[Subject]:
    """A few objects pin the arenas of Python's own allocator."""
    cure = stage.cure("PYTHONMALLOC=malloc", "MALLOC_CONF=dirty_decay_ms:0")
    prefix = stage.prefix(*cure, backend="jemalloc" if stage.cured else "glibc")
    yield _start(stage, prefix, PYTHON, PROGRAMS / "sessions.py")


@case(problem("size-class-rounding", naming=("MALLOC_MMAP_THRESHOLD_|jemalloc",)))
def python_recv(stage: Stage) -> Iterator[Subject]:
    """realloc shrinks each mapped receive buffer in place, so 100 bytes keep a page."""
    prefix = stage.prefix(*stage.cure("MALLOC_MMAP_THRESHOLD_=1048576"))
    yield _start(stage, prefix, PYTHON, PROGRAMS / "backlog.py")


@case(problem("live-growth", naming=("CString|cmalloc|Cfunc__Cmalloc",)))
def go_cstring(stage: Stage) -> Iterator[Subject]:
    """A string that is handed to C is never freed. The program then exits."""
    yield stage.finish([*stage.prefix(), _go(stage, "cstring"), *stage.cure("cured")])


@case(problem("mapping-growth"), "weave 294")
def go_tickers(stage: Stage) -> Iterator[Subject]:
    """Each connection leaves a ticker running, so Go's own heap grows."""
    yield _start(stage, stage.prefix("GODEBUG=asynctimerchan=1"), _go(stage, "tickers"))


@case(problem("live-growth", naming=("(?i)deflate",)), "jasperreports 387")
def java_deflater(stage: Stage) -> Iterator[Subject]:
    """Deflaters are never ended, and the Java heap is too quiet for a collection to do it."""
    yield _java(stage, "Compress", "-Xms256m", "-Xmx256m")


@case(HEALTHY, "eventeum 158")
def java_fixed_heap(stage: Stage) -> Iterator[Subject]:
    """RSS climbs until a heap of fixed size has all been touched, and stays there."""
    yield _java(stage, "Garbage", "-Xms400m", "-Xmx400m", "-XX:+UseSerialGC", "-Xmn300m")


@case(problem(*HELD, naming=("trim|jemalloc|MALLOC_",)), "node 8871")
def node_zlib(stage: Stage) -> Iterator[Subject]:
    """Thousands of deflates at once leave RSS at its peak."""
    yield _start(
        stage, stage.prefix(), require("node", "nodejs"), "--expose-gc", PROGRAMS / "deflate.js"
    )


@case(
    problem("allocator-retention", *HELD, naming=("MALLOC_ARENA_MAX|jemalloc",)),
    "heroku-buildpack-ruby 751",
)
def ruby_threads(stage: Stage) -> Iterator[Subject]:
    """Workers take turns under the interpreter's lock, and each fills an arena of its own."""
    prefix = stage.prefix(*stage.cure("MALLOC_ARENA_MAX=2"))
    yield _start(stage, prefix, require("ruby", "ruby"), PROGRAMS / "workers.rb")


@case(problem("past-peak", naming=("trim", "xml")), "CytoML 81")
def libxml2_tree(stage: Stage) -> Iterator[Subject]:
    """A large document is parsed and freed, and its small blocks stay resident."""
    yield _start(stage, stage.prefix(), PYTHON, PROGRAMS / "document.py")


@case(problem("refault-churn", naming=("MALLOC_|mallopt|jemalloc",)), "Pillow 2738")
def pillow_refaults(stage: Stage) -> Iterator[Subject]:
    """glibc gives each image's memory back, and the next image faults it in again."""
    cure = stage.cure("MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=268435456")
    yield _start(stage, stage.prefix(*cure), PYTHON, PROGRAMS / "images.py")


@case(HEALTHY, "bifrost 21")
def sqlite_mapped(stage: Stage) -> Iterator[Subject]:
    """Readers that each map the database count its clean pages several times in RSS."""
    yield _start(stage, stage.prefix(), PYTHON, PROGRAMS / "readers.py")
