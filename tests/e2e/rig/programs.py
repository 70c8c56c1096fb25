"""Builds the hosts in tests/programs on demand, and again when they or a header change.

A source adds compiler and linker flags in `// build: ...` lines. One that has an `#ifdef LIBRARY`
part also becomes libNAME.so, beside the program and on its run path.
"""

import fcntl
import functools
import hashlib
import re

from rig.paths import BUILD, ROOT, SHIM
from rig.process import run

SOURCES = ROOT / "tests/programs"
COMPILERS = {".c": ["gcc", "-std=gnu11"], ".cpp": ["g++", "-std=c++17"]}
FLAGS = ["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-fno-builtin", "-pthread", "-D_GNU_SOURCE"]
INCLUDES = [SOURCES, ROOT / "include", ROOT / "src"]
SHARED = ["-DLIBRARY", "-shared", "-fPIC"]


def source_of(name):
    (source,) = (path for suffix in COMPILERS if (path := SOURCES / (name + suffix)).exists())
    return source


def text_with_headers(source, seen):
    seen.add(source)
    text = source.read_text()
    for name in re.findall(r'#include ["<](.*)[">]', text):
        for header in (folder / name for folder in [source.parent, *INCLUDES]):
            if header.is_file() and header.resolve() not in seen:
                text += text_with_headers(header.resolve(), seen)
    return text


def compile_once(source, product, steps, toolchain):
    """Runs each (output's name, flags) step, unless an earlier run or another worker has."""
    compiler, standard = COMPILERS[source.suffix]
    command = [toolchain + compiler, standard, *FLAGS, *(f"-I{path}" for path in INCLUDES), source]
    key = repr((command, steps, text_with_headers(source, set())))
    folder = BUILD / "programs" / hashlib.sha256(key.encode()).hexdigest()[:12]
    libraries = [] if "-static" in repr(steps) else ["-ldl"]  # apart from libc before glibc 2.34
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / product).exists():
            for output, flags in steps:
                run(*command, "-o", folder / output, f"-L{folder}", *flags, *libraries)
    return folder / product


def declared_flags(source):
    return " ".join(re.findall(r"^// build:(.*)", source.read_text(), re.MULTILINE)).split()


@functools.cache
def build(name, *flags, toolchain=""):
    """The program made from tests/programs/NAME.c or .cpp, such as build("awkward/daemon")."""
    source = source_of(name)
    steps = [(source.stem, ["-Wl,-rpath,$ORIGIN", *declared_flags(source), *flags])]
    sysroot = [flag for flag in flags if "sysroot" in str(flag)]
    if "#ifdef LIBRARY" in source.read_text():
        steps.insert(0, (f"lib{source.stem}.so", [*SHARED, *sysroot]))
    return compile_once(source, source.stem, steps, toolchain)


@functools.cache
def build_library(name, *flags, toolchain=""):
    """The shared library made from a source that has no main."""
    source = source_of(name)
    product = f"lib{source.stem}.so"
    steps = [(product, [*SHARED, *declared_flags(source), *flags])]
    return compile_once(source, product, steps, toolchain)


@functools.cache
def checked_shim():
    """The build of the shim that traps when one of its invariants is broken, if there is one."""
    if not (BUILD / "tests").exists():
        return SHIM
    target = "tests/libmalltrace.so"
    with (BUILD / "checked_shim.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("ninja", "-C", BUILD, target, timeout=900)
    return BUILD / target
