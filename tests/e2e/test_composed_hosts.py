"""Hosts composed at random: each ledger against the host's own, each verdict against the recipe.

COMPOSED_SEEDS=0-499, or 7,12, runs other seeds.
"""

import bisect
import functools
import json
import math
import os
import platform
import signal
import subprocess
from dataclasses import dataclass

import pytest

from recipes import KIB, MIB, SECOND, Recipe
from rig import Sandbox, build, build_library, malltrace

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="its clock is for x86-64")


# 102 has a peak too brief for a survey. 219 leaks, and is killed just after a large allocation.
# 452 and 469 allocate a far larger block while they leak, and fall idle.
USUAL_SEEDS = "0-35,102,219,452,469"


def chosen_seeds():
    seeds = []
    for word in os.environ.get("COMPOSED_SEEDS", USUAL_SEEDS).split(","):
        first, _, last = word.partition("-")
        seeds += range(int(first), int(last or first) + 1)
    return seeds


SEEDS = chosen_seeds()

# A stated error is 1.96 standard errors. Chance takes one of some 500 estimates past three times
# that far less than once in 10,000 runs.
MARGIN = 3
# How far the host's own figure may be from the tracer's by rights. A survey sees the request that
# it interrupts, and the host cannot tell the tracer's private pages from retained ones.
SLACK = {
    "live": 64 * KIB,
    "rounding": 64 * KIB,
    "retained": 3 * MIB // 2,
    "fragmented": 64 * KIB,
    "lazy_free": 256 * KIB,  # the kernel counts these in batches
    "program_mappings": 64 * KIB,  # 32 KiB apart has been seen once, on tcmalloc
    "stacks": 64 * KIB,
    "static_data": 64 * KIB,
    "files": 256 * KIB,
}
FREE_ROWS = ("retained", "fragmented", "lazy_free")
ESTIMATED_ROWS = ("live", "rounding", "retained", "fragmented")
# The tracer's private pages, and what the last turn before a kill added.
UNSEEN_BYTES = 4 * MIB
# A fall of live bytes within the last 15% of the run may be taken for the start of the teardown.
SOONEST_TEARDOWN = 0.85

# A finding needs 16 MiB and 10% of RSS. Well under that it is false, and well over it is owed.
NEGLIGIBLE, GLARING = (10 * MIB, 0.06), (32 * MIB, 0.2)
ROWS_AT_STAKE = {
    "allocator-retention": ("retained", "fragmented"),
    "thread-caches": ("retained", "fragmented"),
    "past-peak": ("retained",),
    "mmap-threshold-drift": ("retained",),
    "fragmentation": ("fragmented",),
    "size-class-rounding": ("rounding",),
    "lazy-free": ("lazy_free",),
}
GROWTH = {"leak_record": "live-growth", "leak_mapping": "mapping-growth", "stack": "mapping-growth"}


@dataclass
class Run:
    recipe: Recipe
    truths: list  # before the first step, and after each
    report: dict

    def __repr__(self):
        return f"{self.recipe}\n{self.report['health']}: {self.report['verdict']}"

    @property
    def end(self):
        return self.truths[self.recipe.last_work]

    @property
    def warnings(self):
        return [each for each in self.report["findings"] if each["severity"] != "note"]


@functools.cache
def run_of(seed):
    recipe = Recipe(seed)
    command = [build("composed/host"), 8 if recipe.backend == "glibc" else 0, *recipe.steps]
    with Sandbox() as sandbox:
        options = {"backend": recipe.backend, "env": recipe.settings, "stdin": subprocess.PIPE}
        host = sandbox.start(*command, **options)
        clock = {}
        if recipe.ending == "running":
            clock["HOST_CLOCK_NS"] = host.wait_for("waiting").stderr.split()[-2]
            clock["LD_PRELOAD"] = build_library("composed/same_clock")
        else:
            host.wait(-signal.SIGKILL if recipe.steps[-1] == "kill" else 0)
        truths = list(map(json.loads, host.stdout.splitlines()))
        reader = malltrace("report", "--json", sandbox.trace_of(host.pid), env=clock)
        return Run(recipe, truths, json.loads(reader.stdout))


def rss_of(truth):
    return sum(truth[row] for row in SLACK)


def misses(run, ledger):
    """How far each row is from the truth, beyond the slack, and its stated error.

    The truth lies between those before and after the step during which the survey was taken. That
    does not hold for free memory while blocks come or go in bulk, when it may rise and fall.
    """
    rss = run.report["rss"]
    time_ns = rss[f"{ledger}_details"]["time_ns"] - run.report["marks"][0]["time_ns"]
    after = bisect.bisect_left([truth["time_ns"] for truth in run.truths], time_ns)
    around = run.truths[max(after - 1, 0) : after + 1]
    is_calm = after == len(run.truths) or run.recipe.steps[after - 1].startswith("serve")
    found = {}
    for row in rss[ledger]:
        name = row["name"]
        if name in SLACK and (is_calm or name not in FREE_ROWS):
            low, high = (pick(truth[name] for truth in around) for pick in (min, max))
            distance = max(low - row["bytes"], row["bytes"] - high)
            found[name] = (max(distance - SLACK[name], 0), row["bytes_error"])
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_each_row_is_the_truth_within_its_error(seed):
    run = run_of(seed)
    for ledger in "ledger", "ledger_before_teardown", "ledger_at_end":
        for row, (distance, error) in misses(run, ledger).items():
            assert distance <= MARGIN * error, f"{row} of {ledger}, in {run}"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_peak_and_the_end_are_seen(seed):
    run = run_of(seed)
    rss, peak = run.report["rss"], max(map(rss_of, run.truths))
    assert rss["peak_bytes"] <= run.truths[-1]["peak"], run
    if run.recipe.ending != "killed filling":
        assert rss["peak_bytes"] >= peak - UNSEEN_BYTES, run
        last = pytest.approx(rss_of(run.truths[-1]), rel=0.1, abs=UNSEEN_BYTES)
        assert rss["ledger_at_end_rss_bytes"] == last, run
    assert (
        rss["ledger_before_teardown_details"]["time_ns"] >= SOONEST_TEARDOWN * run.end["time_ns"]
    ), run
    if run.report["health"] == "healthy":
        assert rss["ledger_rss_bytes"] >= 0.9 * peak - UNSEEN_BYTES, run
    states = {"kill": "unfinished", "wait": "running"}
    assert run.report["process"]["state"] == states.get(run.recipe.steps[-1], "exited")


def is_over(level, size, truth):
    return size >= level[0] and size >= level[1] * rss_of(truth)


def is_grounded(finding, run):
    """For a running process only the present counts. What a buffer leaves free until it is filled
    again is no waste, so a host with no other cause counts only while it is full."""
    if finding in GROWTH.values():
        return finding in map(GROWTH.get, run.recipe.grown_bytes)
    truths = [run.end] if run.recipe.ending == "running" else run.truths[: run.recipe.last_work + 1]
    if not run.recipe.wasters:
        full = 0.9 * max(truth["live"] for truth in run.truths[: run.recipe.last_work + 1])
        truths = [truth for truth in truths if truth["live"] >= full]
    rows = ROWS_AT_STAKE.get(finding, ())
    return any(is_over(NEGLIGIBLE, sum(truth[row] for row in rows), truth) for truth in truths)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_false_alarm(seed):
    run = run_of(seed)
    assert [each["id"] for each in run.warnings if not is_grounded(each["id"], run)] == [], run
    assert (run.report["health"] == "problem") == bool(run.warnings), run


def glaring_growth(run):
    return [
        name for name, size in run.recipe.grown_bytes.items() if is_over(GLARING, size, run.end)
    ]


def may_yet_level_off(run):
    """Nothing tells a leak from a cache that fills while the host is under a minute old, or once it
    has fallen idle. A verdict on that may be inconclusive, but never healthy."""
    is_young = run.recipe.ending == "running" and run.end["time_ns"] < 60 * SECOND
    return bool(run.recipe.grown_bytes) and (is_young or run.recipe.ending == "quiet exit")


def owed_findings(run):
    """For each glaring fault, the ids that describe it and the sites that may be blamed. Waste is
    glaring if it was so throughout the last 40% of the work."""
    owed = [([GROWTH[name]], [name]) for name in glaring_growth(run) if not may_yet_level_off(run)]
    worked = run.truths[: run.recipe.last_work + 1]
    late = [truth for truth in worked if truth["time_ns"] >= 0.6 * run.end["time_ns"]]
    # The last block of a host that is killed filling it has a use for whole free pages.
    wanted = ["retained"] if run.recipe.ending == "killed filling" else []
    for row in sorted({"retained", "fragmented", "rounding"}.difference(wanted)):
        if all(is_over(GLARING, truth[row], truth) for truth in late):
            ids = [finding for finding, rows in ROWS_AT_STAKE.items() if row in rows]
            owed.append((ids, run.recipe.wasters))
    return owed


@pytest.mark.parametrize("seed", SEEDS)
def test_no_false_all_clear_and_the_right_cause(seed):
    run = run_of(seed)
    owed = owed_findings(run)
    if owed or glaring_growth(run) or run.recipe.ending == "killed filling":
        assert run.report["health"] != "healthy", run
    for ids, sites in owed if run.report["health"] == "problem" else []:
        said = json.dumps([each for each in run.warnings if each["id"] in ids])
        assert any(site in said for site in sites), f"no {ids} at {sites}, in {run}"


def most_by_chance(trials, chance):
    """The count that a binomial exceeds less than once in 100,000 runs."""
    below = 0
    for count in range(trials + 1):
        below += math.comb(trials, count) * chance**count * (1 - chance) ** (trials - count)
        if below > 1 - 1e-5:
            break
    return count


@pytest.mark.parametrize("row", ESTIMATED_ROWS)
def test_errors_cover_the_truth_19_times_in_20(row):
    found = {seed: misses(run_of(seed), "ledger_before_teardown").get(row) for seed in SEEDS}
    judged = {seed: miss for seed, miss in found.items() if miss}
    outside = [seed for seed, (distance, error) in judged.items() if distance > error]
    assert len(judged) >= len(SEEDS) // 2
    assert len(outside) <= most_by_chance(len(judged), 0.05)


def test_few_verdicts_are_inconclusive():
    """Of the hosts whose end could be seen and judged."""
    seen = [seed for seed in SEEDS if run_of(seed).recipe.ending != "killed filling"]
    seen = [seed for seed in seen if not may_yet_level_off(run_of(seed))]
    unsure = [seed for seed in seen if run_of(seed).report["health"] == "inconclusive"]
    assert len(unsure) <= math.ceil(0.1 * len(seen))
