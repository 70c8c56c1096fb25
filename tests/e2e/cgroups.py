"""A memory cgroup that a test makes for its own server alone, and removes."""

import contextlib
import os
import signal
import tempfile
from pathlib import Path

import pytest

from rig import wait_until

ROOT = Path("/sys/fs/cgroup")


def parent_directory():
    """Below our own in version 1. In version 2 a cgroup with processes can have no children."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    for path in (line.split(":", 2)[2] for line in lines if ":memory:" in line):
        own = ROOT / "memory" / path.lstrip("/")
        return own if own.is_dir() else ROOT / "memory"
    return ROOT


class Cgroup:
    def __init__(self, path):
        self.path = path

    def prefix(self):
        """Put before a command, to start it in here."""
        return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', self.path]

    def pids(self):
        return list(map(int, (self.path / "cgroup.procs").read_text().split()))

    def set(self, value, *names):
        """Writes to whichever of these files this version has."""
        files = [self.path / name for name in names if (self.path / name).exists()]
        for file in files:
            file.write_text(str(value))
        return bool(files)


@contextlib.contextmanager
def limited(mib):
    try:
        cgroup = Cgroup(Path(tempfile.mkdtemp(prefix="malltrace-test-", dir=parent_directory())))
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error.strerror}")
    try:
        if not cgroup.set(mib << 20, "memory.limit_in_bytes", "memory.max"):
            pytest.skip("a new cgroup has no memory controller")
        cgroup.set(mib << 20, "memory.memsw.limit_in_bytes")
        cgroup.set(0, "memory.swap.max")
        yield cgroup
    finally:
        for pid in cgroup.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not cgroup.pids(), "the cgroup to empty")
        cgroup.path.rmdir()
