"""Measured runs of an incident. Each is kept in a directory, and made only if it is not there."""

import json
import re
import tempfile
import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from harness import build, traces
from harness.backends import Backend
from harness.command import require, say
from harness.incidents import Incident, Look
from harness.process import measure, status_bytes

SETTLE_S = 3  # for a server to finish what it was doing
PURGE_S = 30  # jemalloc's background thread may sleep for 10 s, and then takes 10 s more
TRIMS = {"glibc": "malloc_trim(0)", "tcmalloc": "MallocExtension_ReleaseFreeMemory()"}


@dataclass(frozen=True)
class Footprint:
    peak_bytes: int
    now_bytes: int

    @staticmethod
    def of(pid: int) -> "Footprint":
        return Footprint(status_bytes(pid, "VmHWM"), status_bytes(pid, "VmRSS"))


def call_in(pid: int, call: str) -> None:
    """Has a running process make a call such as malloc_trim(0), as an operator would."""
    flags = ["-readnever", "-nx", "-batch", "-p", str(pid), "-ex", f"call (void){call}"]
    measure([require("gdb", "gdb"), *flags], timeout_s=120)


def _rest(pid: int, backend: Backend) -> None:
    """Only a background thread changes an idle process. It is done once RSS halves and holds."""
    readings = [status_bytes(pid, "VmRSS")]
    for _ in range(PURGE_S // SETTLE_S if "background_thread" in str(backend) else 1):
        time.sleep(SETTLE_S)
        readings.append(status_bytes(pid, "VmRSS"))
        if readings[-2] == readings[-1] < 0.5 * max(readings):
            break


@dataclass(frozen=True)
class Runs:
    incident: Incident
    directory: Path

    def _path(self, name: str, suffix: str) -> Path:
        self.directory.mkdir(parents=True, exist_ok=True)
        return self.directory / (re.sub(r"[^\w=.,-]+", "+", name) + suffix)

    def _keep(self, name: str, footprint: Footprint) -> None:
        self._path(name, ".json").write_text(json.dumps(asdict(footprint)))

    def kept(self, name: str) -> Footprint | None:
        path = self._path(name, ".json")
        return Footprint(**json.loads(path.read_text())) if path.exists() else None

    def _run(self, name: str, backend: Backend, prefix: list[str], then: Look) -> Footprint:
        footprints = []

        def look(pid: int) -> None:
            if self.incident.goes_idle:
                _rest(pid, backend)
            footprints.append(Footprint.of(pid))
            then(pid)

        say(f"{self.directory.name}: {name}")
        with self.incident.prepared() as run:
            run(prefix, look)
        self._keep(name, footprints[0])
        return footprints[0]

    def untraced(self, backend: Backend) -> Footprint:
        return self.kept(str(backend)) or self._run(
            str(backend), backend, backend.untraced(), lambda _: None
        )

    def recorded(self, backend: Backend) -> tuple[Footprint, Path]:
        """With its trace of that moment. What needs no restart is then done, and kept by name."""
        trace, program = self._path("recorded", ".mtrace"), self.incident.program
        if footprint := self.kept("recorded"):
            return footprint, trace
        with tempfile.TemporaryDirectory(prefix="traces.", dir="/dev/shm") as name:

            def copy_and_trim(pid: int) -> None:
                measure([build.tool(), "pack", "-o", trace, traces.newest(Path(name), program)])
                call = TRIMS.get(backend.name)
                trims = {f"call {call}": partial(call_in, call=call)} if call else {}
                for setting, act in (self.incident.actions or trims).items():
                    act(pid)
                    self._keep(setting, Footprint.of(pid))

            return self._run(
                "recorded", backend, backend.preloaded(Path(name)), copy_and_trim
            ), trace
