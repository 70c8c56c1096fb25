"""Allocators with their settings, and the prefix commands that put a program on one."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

from harness import build
from harness.command import BenchError

# name: (pattern of the library, Debian's package)
_LIBRARIES = {
    "jemalloc": ("libjemalloc.so.2", "libjemalloc2"),
    "tcmalloc": ("libtcmalloc_minimal.so.4", "libtcmalloc-minimal4"),
    "mimalloc": ("libmimalloc.so.[23]", "libmimalloc2.0 or libmimalloc3"),
}
_FOLDERS = ("/usr/local/lib", f"/usr/lib/{platform.machine()}-linux-gnu", "/usr/lib64", "/usr/lib")

NAMES = ("glibc", *_LIBRARIES)


def library(name: str) -> Path | None:
    """The library of a backend given by name or by path. None for glibc."""
    if name == "glibc":
        return None
    if "/" in name:
        if not Path(name).is_file():
            raise BenchError(f"the backend {name} does not exist")
        return Path(name).resolve()
    if name not in _LIBRARIES:
        raise BenchError(f"unknown backend '{name}': use {', '.join(NAMES)} or a library's path")
    file, package = _LIBRARIES[name]
    for folder in _FOLDERS:
        if found := sorted(Path(folder).glob(file)):
            return found[0]
    raise BenchError(f"{name} is not installed: {file} comes in the package {package}")


@dataclass(frozen=True)
class Backend:
    name: str  # one of NAMES, or a library's path
    settings: tuple[str, ...] = ()  # each is VARIABLE=value

    @staticmethod
    def parse(text: str) -> "Backend":
        """Reads `jemalloc` or `glibc:MALLOC_ARENA_MAX=1,MALLOC_TRIM_THRESHOLD_=131072`."""
        name, _, rest = text.partition(":")
        settings = tuple(re.split(r"[,: ](?=[A-Z][A-Z0-9_]*=)", rest)) if rest else ()
        for setting in settings:
            if not re.match(r"[A-Za-z_]\w*=", setting):
                raise BenchError(f"'{setting}' in the backend {text} is not VARIABLE=value")
        library(name)
        return Backend(name, settings)

    def __str__(self) -> str:
        return self.name + (":" + ",".join(self.settings) if self.settings else "")

    def _preload(self, *ahead: Path) -> list[str]:
        libraries = [str(path) for path in (*ahead, library(self.name)) if path]
        return ["env", "LD_PRELOAD=" + ":".join(libraries), *self.settings]

    def untraced(self) -> list[str]:
        return self._preload()

    def preloaded(self, trace_dir: Path) -> list[str]:
        """The shim alone, with no collector."""
        return [*self._preload(build.shim()), f"MALLTRACE_DIR={trace_dir}", "MALLTRACE_KEEP=all"]

    def collected(self, trace_dir: Path, *, full: bool = False) -> list[str]:
        """Under `malltrace run`."""
        build.shim()
        flags = ["--backend", self.name, "--dir", str(trace_dir), *(["--full"] if full else [])]
        return ["env", *self.settings, str(build.tool()), "run", *flags, "--"]


def installed() -> list[Backend]:
    found = []
    for name in NAMES:
        try:
            library(name)
        except BenchError:
            continue
        found.append(Backend(name))
    return found
