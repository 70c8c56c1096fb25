"""A private directory for one run of a case, and the programs that it starts there."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import backends, build
from harness.command import BenchError
from harness.process import Command, Usage, measure

PATIENCE_S = 120


class Unavailable(Exception):
    """The case needs a program that Debian does not package. It is left out of the score."""


@dataclass(frozen=True)
class Subject:
    """The process to judge."""

    pid: int
    usage: Usage | None = None  # once it has ended


@dataclass
class Stage:
    work: Path
    trace_dir: Path | None  # None when untraced
    cured: bool
    _cleanup: contextlib.ExitStack

    def prefix(self, *settings: str, backend: str = "glibc") -> list[str]:
        """The command that puts a program under a bare preload, or under none."""
        libraries = [backends.library(backend)]
        if self.trace_dir:
            # Servers drop their privileges, and other users may not reach the build directory.
            libraries.insert(0, self.work / build.shim().name)
            settings = (f"MALLTRACE_DIR={self.trace_dir}", "MALLTRACE_KEEP=all", *settings)
        return ["env", "LD_PRELOAD=" + ":".join(map(str, filter(None, libraries))), *settings]

    def cure(self, *words: str) -> tuple[str, ...]:
        return words if self.cured else ()

    def start(self, command: Command, ready: str | Callable[[], bool] = "") -> Subject:
        """Starts a program that runs until the case is over, and waits until it has printed the
        text `ready`, or that function is true."""
        log = self.work / f"{len(list(self.work.glob('*.log')))}.log"
        with log.open("wb") as output:
            child = subprocess.Popen(
                command,
                cwd=self.work,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._cleanup.callback(_end, child)
        deadline = time.monotonic() + PATIENCE_S
        while not (ready() if callable(ready) else ready in log.read_text(errors="replace")):
            if child.poll() is not None or time.monotonic() > deadline:
                words, said = " ".join(map(str, command)), log.read_text(errors="replace")
                raise BenchError(f"{words} did not get ready:\n{said[-2000:]}")
            time.sleep(0.05)
        return Subject(child.pid)

    def finish(self, command: Command) -> Subject:
        """Runs a program to its end."""
        pids: list[int] = []
        usage = measure(command, timeout_s=PATIENCE_S, meanwhile=pids.append)
        return Subject(pids[0], usage)

    def trace_of(self, subject: Subject) -> Path:
        """Of the last program that the process ran."""
        found = [
            path
            for path in (self.trace_dir or self.work).glob("*.mtrace")
            if f".{subject.pid}." in path.name
        ]
        if not found:
            raise BenchError(f"process {subject.pid} left no trace")
        return max(found, key=lambda path: path.stat().st_mtime_ns)


def _end(child: "subprocess.Popen[bytes]") -> None:
    """SIGQUIT would dump core, and SIGKILL would strand PostgreSQL's shared memory."""
    if child.poll() is None:
        os.killpg(child.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(10)
    if child.poll() is None:
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def _open_directory(cleanup: contextlib.ExitStack, parent: str | None) -> Path:
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="case.", dir=parent)))
    path.chmod(0o1777)
    return path


@contextlib.contextmanager
def staged(*, traced: bool, cured: bool = False) -> Iterator[Stage]:
    with contextlib.ExitStack() as cleanup:
        work = _open_directory(cleanup, None)
        if traced:
            shutil.copy(build.shim(), work)
        yield Stage(work, _open_directory(cleanup, "/dev/shm") if traced else None, cured, cleanup)
