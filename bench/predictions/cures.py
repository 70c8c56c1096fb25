"""What the report promises for each cure, beside what the cure saves when it is applied."""

import argparse
from dataclasses import dataclass
from typing import Any

from harness import promises, traces
from harness.backends import NAMES, Backend
from harness.incidents import INCIDENTS
from harness.tables import MIB, table
from predictions.hosts import HOSTS
from predictions.runs import Footprint, Runs

CASES = [*INCIDENTS, *HOSTS]

# The first cure is also held against these, in case the report has left the best one out.
RIVALS = (
    "glibc:MALLOC_ARENA_MAX=1",
    "glibc:MALLOC_MMAP_THRESHOLD_=131072",
    "jemalloc:MALLOC_CONF=background_thread:true",
    "tcmalloc",
)
FIRST_SAVES_OF_BEST = 0.8
# Advice to read an allocator's own figures, which is no cure.
LOOKS = ("redis-cli INFO memory", "call sys._debugmallocstats()")


@dataclass(frozen=True)
class Saved:
    now_bytes: int
    peak_bytes: int

    @staticmethod
    def between(before: Footprint, after: Footprint) -> "Saved":
        return Saved(before.now_bytes - after.now_bytes, before.peak_bytes - after.peak_bytes)

    @property
    def most_bytes(self) -> int:
        return max(self.now_bytes, self.peak_bytes)


def _with_setting(backend: Backend, setting: str) -> Backend:
    words = setting.split()
    if words[0].startswith("LD_PRELOAD="):
        return Backend(next(name for name in NAMES if name in words[0]), tuple(words[1:]))
    return Backend(backend.name, (*backend.settings, *words))


def _applied(runs: Runs, backend: Backend, cure: dict[str, Any]) -> Footprint | None:
    """None for a change to the program."""
    if cure["kind"] == "action":
        return runs.kept(cure["setting"])
    return runs.untraced(_with_setting(backend, cure["setting"]))


def _promised(cure: dict[str, Any], field: str) -> str:
    if cure[field] is None:
        return ""
    return f"{'up to ' if promises.is_bound(cure, field) else ''}{cure[field] / MIB:.0f}"


def _cells(cure: dict[str, Any], before: Footprint, saved: Saved | None) -> list[str]:
    cells, faults = [], []
    for field, rss_bytes, saved_bytes in (
        (promises.NOW, before.now_bytes, saved.now_bytes if saved else None),
        (promises.AT_PEAK, before.peak_bytes, saved.peak_bytes if saved else None),
    ):
        cells += [_promised(cure, field), "" if saved_bytes is None else f"{saved_bytes / MIB:.0f}"]
        if saved_bytes is not None and cure["kind"] != "avoid":
            faults.append(promises.fault(cure, field, saved_bytes, rss_bytes))
    fault = next(filter(None, faults), None)
    return [*cells, f"FAIL: {fault}" if fault else "pass" if faults else "not judged"]


def _examine(case: str, runs: Runs, backend: Backend) -> list[list[str]]:
    before, trace = runs.recorded(backend)
    rows, savings = [], []
    for cure in traces.report(trace)["cures"]:
        if cure["setting"] in LOOKS:
            continue
        after = _applied(runs, backend, cure)
        savings.append(Saved.between(before, after) if after else None)
        name = ("avoid " if cure["kind"] == "avoid" else "") + cure["setting"]
        rows.append([name, *_cells(cure, before, savings[-1])])
    rivals = [runs.untraced(Backend.parse(text)) for text in RIVALS if case in INCIDENTS]
    measured = [*filter(None, savings), *(Saved.between(before, after) for after in rivals)]
    best = max((saved.most_bytes for saved in measured), default=0)
    first = savings[0].most_bytes if savings and savings[0] else 0
    is_good = first > 0 and first >= FIRST_SAVES_OF_BEST * best
    summary = f"the first saves {first / MIB:.0f}, the best {best / MIB:.0f}"
    rows.append([summary, "", "", "", "", "pass" if is_good else "FAIL"])
    title = f"{case}, {before.now_bytes / MIB:.0f} of {before.peak_bytes / MIB:.0f}"
    return [["" if i else title, *row] for i, row in enumerate(rows)]


def section(cases: list[str], arguments: argparse.Namespace) -> bool:
    rows = []
    for case in cases:
        incident, backend = HOSTS.get(case) or (INCIDENTS[case], Backend("glibc"))
        rows += _examine(case, Runs(incident, arguments.out / case), backend)
    header = ["case, RSS now and at the peak", "cure", "now", "measured", "peak", "measured", ""]
    print(f"What each cure saves, in MiB:\n\n{table(header, rows, text_columns=2)}\n", flush=True)
    return not any(row[-1].startswith("FAIL") for row in rows)
