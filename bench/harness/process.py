"""Runs a command and measures it."""

import contextlib
import ctypes
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.command import BenchError

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Usage:
    wall_s: float
    user_s: float
    system_s: float
    # Of the largest process that the command ran. Linux counts the moment before exec too, so it
    # is never below this interpreter's own RSS.
    peak_rss_bytes: int
    minor_faults: int
    stdout: str
    stderr: str

    @property
    def cpu_s(self) -> float:
        return self.user_s + self.system_s


def _kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def measure(
    command: Command, *, timeout_s: float = 600, meanwhile: Callable[[int], None] | None = None
) -> Usage:
    """Runs a command to its end. A failure or a timeout is a BenchError.

    `meanwhile` is called with its pid once it has started, and must return before it ends.
    """
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.monotonic()
        child = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
        )
        watchdog = threading.Timer(timeout_s, _kill_group, [child.pid])
        watchdog.start()
        try:
            if meanwhile:
                meanwhile(child.pid)
            _, status, used = os.wait4(child.pid, 0)
        except BaseException:
            _kill_group(child.pid)
            child.wait()
            raise
        finally:
            watchdog.cancel()
        wall_s = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        stdout, stderr = (file.read().decode(errors="replace") for file in (out, err))
    if child.returncode != 0:
        cause = f"took over {timeout_s:g} s" if wall_s >= timeout_s else "failed"
        raise BenchError(
            f"{' '.join(words)} {cause} (status {child.returncode}):\n{(stderr or stdout)[-2000:]}"
        )
    peak_bytes = used.ru_maxrss * 1024
    return Usage(wall_s, used.ru_utime, used.ru_stime, peak_bytes, used.ru_minflt, stdout, stderr)


def status_bytes(pid: int, field: str, file: str = "status") -> int:
    """A size from /proc/PID/status, such as VmHWM, VmRSS or VmSize, or from a file like it."""
    for line in Path(f"/proc/{pid}/{file}").read_text().splitlines():
        if line.startswith(field + ":"):
            return int(line.split()[1]) * 1024
    raise BenchError(f"process {pid} has no {field}: it has ended")


def cpu_seconds(pid: int) -> float:
    """User and system time so far, of all threads. /proc has it only in steps of 10 ms."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise BenchError(f"process {pid} has no CPU clock: it has ended")
    return time.clock_gettime(clock.value)


def system_seconds(pid: int) -> float:
    """The part of `cpu_seconds` that was spent in the kernel."""
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(after_name[12]) / os.sysconf("SC_CLK_TCK")


def hardware() -> str:
    """One line on the machine, to print beside figures."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    system = os.uname()
    model = models[0] if models else system.machine
    return f"{model}, {len(os.sched_getaffinity(0))} cores, Linux {system.release}"
