"""Runs a command in a session of its own, within a time limit and a memory cap."""

import contextlib
import ctypes
import os
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path

MIB = 1 << 20
TUNING = ("MALLTRACE_", "MALLOC_", "TCMALLOC_", "MIMALLOC_", "GLIBC_TUNABLES", "LD_PRELOAD")
OUTSIDE_SERVERS = ("DEBUGINFOD_URLS",)


def environment(changes=None):
    """Ours without any allocator's settings, and with these changes. None removes a variable."""
    dropped = TUNING + OUTSIDE_SERVERS
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    merged = {**kept, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def system_call(number, *arguments):
    """For the calls that a Python built for an old glibc lacks."""
    result = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, (number, *arguments)))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def open_pidfd(pid):
    return system_call(434, pid, 0)


def signal_pidfd(handle, number):
    system_call(424, handle, number, 0, 0)


def wait_until(condition, what, timeout=60):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.02)
    return value


def session_members(session):
    """The resident bytes of each process in a session, by pid."""
    members = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if os.getsid(int(pid)) == session:
                pages = int(Path("/proc", pid, "statm").read_text().split()[1])
                members[int(pid)] = pages * os.sysconf("SC_PAGE_SIZE")
    return members


def text_of(file):
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, 0).decode(errors="replace")


class Process:
    """A started command. Its output goes to files, which a stuck descendant cannot hold up.

    `status` is None while it runs, then its exit status or minus its fatal signal.
    With stdin=subprocess.PIPE, `send` writes to it.
    """

    def __init__(self, *command, env=None, stdin=subprocess.DEVNULL, **popen_options):
        self.command = [str(word) for word in command]
        self._stdout, self._stderr = (tempfile.TemporaryFile() for _ in range(2))  # noqa: SIM115
        self._popen = subprocess.Popen(
            self.command,
            env=environment(env),
            stdin=stdin,
            stdout=self._stdout,
            stderr=self._stderr,
            start_new_session=True,
            **popen_options,
        )
        self.pid = self._popen.pid

    def __repr__(self):
        return f"{' '.join(self.command)}: status {self.status}\n{self.stderr[-3000:]}"

    @property
    def status(self):
        return self._popen.poll()

    @property
    def stdout(self):
        return text_of(self._stdout)

    @property
    def stderr(self):
        return text_of(self._stderr)

    def send(self, text="\n"):
        self._popen.stdin.write(text.encode())
        self._popen.stdin.flush()

    def wait_for(self, text, timeout=60):
        """Waits until the command has printed this text, on either stream."""

        def printed():
            ended = self.status is not None
            found = text in self.stdout or text in self.stderr
            assert found or not ended, f"ended without printing {text!r}: {self}"
            return found

        wait_until(printed, repr(text), timeout)
        return self

    def wait(self, status=0, timeout=120, memory_mib=4096):
        """Waits for the end and checks the status, unless that is None."""
        if self._popen.stdin:
            self._popen.stdin.close()
        deadline = time.monotonic() + timeout
        while not self._ends_within(0.25):
            late = time.monotonic() > deadline
            if late or sum(session_members(self.pid).values()) > memory_mib * MIB:
                self.kill()
                limit = f"{timeout} s" if late else f"{memory_mib} MiB"
                raise AssertionError(f"killed for taking more than {limit}: {self}")
        assert status in (None, self.status), f"expected status {status} from {self}"
        return self

    def _ends_within(self, seconds):
        if self.status is None:
            handle = open_pidfd(self.pid)
            ending = select.poll()
            ending.register(handle)
            ending.poll(seconds * 1000)
            os.close(handle)
        return self.status is not None

    def signal(self, number):
        self._popen.send_signal(number)

    def kill(self):
        """SIGKILLs the command and whatever is left in its session."""
        for pid in session_members(self.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._popen.wait()


def run(*command, status=0, timeout=120, memory_mib=4096, **options):
    """Runs a command to its end. See Process for the options, and Process.wait for the limits."""
    return Process(*command, **options).wait(status, timeout, memory_mib)
