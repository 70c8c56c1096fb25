"""A private place to run hosts in, traced or not."""

import contextlib
import os
import select
import shutil
import signal
import tempfile
from pathlib import Path

from rig.paths import LIBRARIES, SHIM, TOOL
from rig.process import Process, open_pidfd, signal_pidfd


def open_directory(parent):
    """Anyone may write to it, as to /tmp, since servers drop their privileges."""
    path = Path(tempfile.mkdtemp(prefix="malltrace-test-", dir=parent))
    path.chmod(0o1777)
    return path


class Sandbox:
    """A working directory and a trace directory. Closing it ends what was started in it."""

    def __init__(self, shim=SHIM):
        self.shim = shim
        self.cwd = open_directory(None)
        self.trace_dir = open_directory("/dev/shm")
        self._started = []
        self._daemons = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
        for handle in self._daemons:
            with contextlib.suppress(ProcessLookupError):
                signal_pidfd(handle, signal.SIGKILL)
            select.select([handle], [], [], 60)
            os.close(handle)
        shutil.rmtree(self.cwd)
        shutil.rmtree(self.trace_dir)

    def environment(self, backend="glibc", traced=True):
        """The variables that put a command on this backend, with or without the shim."""
        preloads = [self.shim] if traced else []
        preloads += [] if backend == "glibc" else [LIBRARIES[backend]]
        return {
            "LD_PRELOAD": ":".join(map(str, preloads)) or None,
            "MALLTRACE_DIR": self.trace_dir,
            "TMPDIR": self.cwd,
        }

    def start(self, *command, backend="glibc", traced=True, env=None, **options):
        """Starts a command in the background, under the shim unless traced is False."""
        env = {**self.environment(backend, traced), **(env or {})}
        process = Process(*command, env=env, **{"cwd": self.cwd, **options})
        self._started.append(process)
        return process

    def run(self, *command, status=0, timeout=120, memory_mib=4096, **options):
        """Starts a command and waits for it to end with this status (None: with any)."""
        return self.start(*command, **options).wait(status, timeout, memory_mib)

    def adopt(self, pid):
        """Also ends this descendant, which has left its session."""
        self._daemons.append(open_pidfd(pid))

    def public_copy(self, path):
        """A copy that other users can reach, which the build directory may not be."""
        return Path(shutil.copy(path, self.cwd))

    def malltrace(self, *arguments, **options):
        """Runs the tool in the working directory, with this sandbox's MALLTRACE_DIR."""
        return self.run(TOOL, *arguments, traced=False, **options)

    def record(self, *command, **options):
        """Runs a command under the shim and returns its trace."""
        return self.trace_of(self.run(*command, **options).pid)

    def traces(self, pattern="*"):
        return sorted(self.trace_dir.glob(f"{pattern}.mtrace"))

    def traces_of(self, pid):
        """One for each program that this process ran."""
        return self.traces(f"*.{pid}") + self.traces(f"*.{pid}.*")

    def trace_of(self, pid):
        """The only trace of this process."""
        found = self.traces_of(pid)
        assert len(found) == 1, f"pid {pid} should have one trace among {self.traces()}"
        return found[0]
