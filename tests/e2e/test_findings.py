"""Each memory finding: a host with that one cause, a near miss, and the advice followed."""

import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from harness import promises
from harness.process import status_bytes
from rig import BACKENDS, build, has, report

MIB = 1 << 20
FIGURES = {promises.NOW: "VmRSS", promises.AT_PEAK: "VmHWM"}


class Scene(NamedTuple):
    """A host with its options, as "survivors mixed", on a backend, with "NAME=value ..."."""

    command: str
    backend: str = "glibc"
    settings: str = ""

    def __str__(self):
        return f"{self.command}, {self.backend} {self.settings}".strip()

    def start(self, sandbox, *options, env=None, **keywords):
        if self.backend not in BACKENDS:
            pytest.skip(f"this system has no {self.backend}")
        name, *words = self.command.split()
        env = {**variables(self.settings), **(env or {})}
        program = build(f"memory/{name}")
        return sandbox.start(program, *words, *options, backend=self.backend, env=env, **keywords)


def variables(settings):
    return dict(word.split("=", 1) for word in settings.split())


def rss_of(process):
    return int(process.stdout.split()[-1])


def findings_of(trace):
    return report(trace)["findings"]


def record(sandbox, scene):
    if re.search("hugetlb|thp|advise|rows", str(scene)):
        need_huge_pages(sandbox)
    process = scene.start(sandbox).wait()
    return findings_of(sandbox.trace_of(process.pid)), rss_of(process)


def need_huge_pages(sandbox):
    if rss_of(Scene("sparse advise").start(sandbox, traced=False).wait()) < 90 * MIB:
        pytest.skip("this kernel has no transparent huge pages to give")
    if "[madvise]" not in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text():
        pytest.skip("this system gives huge pages unasked")


def still(sandbox, scene, *options, **keywords):
    return scene.start(sandbox, *options, "wait", stdin=subprocess.PIPE, **keywords).wait_for("rss")


def footprint(process):
    return {field: status_bytes(process.pid, name) for field, name in FIGURES.items()}


def follow(sandbox, scene, cure):
    """The untraced host, once it has taken the advice."""
    setting = cure["setting"]
    if cure["kind"] == "environment":
        options = ["mi_collect"] if "mi_collect" in cure["note"] else []
        return still(sandbox, scene, *options, env=variables(setting), traced=False)
    return still(sandbox, scene, setting.removeprefix("call ").split("(")[0], traced=False)


def broken_promises(cure, before, after):
    """A bound is kept by a cure that does nothing, so that has to save much of it too."""
    saved = {field: before[field] - after[field] for field in FIGURES}
    faults = [promises.fault(cure, field, saved[field], before[field]) for field in FIGURES]
    if saved[promises.NOW] < 0.45 * cure[promises.NOW]:
        faults.append("saves too little")
    return [f"{fault}: {saved}, {cure}" for fault in faults if fault]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def where(condition, *rows):
    return rows if condition else ()


ALL = None  # of the host's anonymous memory, for one that has freed every block
LAZY_JEMALLOC = "MALLOC_CONF=dirty_decay_ms:10,muzzy_decay_ms:-1,background_thread:true"
LAZY_MIMALLOC = "MIMALLOC_PAGE_RESET=1 MIMALLOC_ALLOW_DECOMMIT=0 MIMALLOC_PURGE_DECOMMITS=0"
# mimalloc 3 gives nothing back until it collects, and 2.0 decommits when it does.
LAZY_PEAK = "past_peak" if has("mimalloc", before=(3,)) else "past_peak mi_collect"
SMALL_CACHES = "MALLOC_CONF=tcache_max:1024"
LARGE_CACHES = "TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES=268435456"

# The scene, its one finding, the MiB that the host wastes, and the start of the advice to follow.
CAUSES = [
    (Scene("stranded"), "allocator-retention", 120, "MALLOC_ARENA_MAX=1"),
    (Scene("stranded"), "allocator-retention", 120, "LD_PRELOAD=libjemalloc"),
    *where(
        has("mimalloc", before=(3,)),
        (Scene("stranded", "mimalloc"), "allocator-retention", 120, "LD_PRELOAD=libjemalloc"),
    ),
    slow(Scene("survivors mixed"), "fragmentation", 75, "LD_PRELOAD=libjemalloc"),
    (Scene("past_peak"), "past-peak", 96, "call malloc_trim"),
    slow(Scene("past_peak"), "past-peak", 96, "LD_PRELOAD=libjemalloc"),
    (
        Scene("past_peak unpinned", "glibc", "MALLOC_TRIM_THRESHOLD_=1000000000"),
        "past-peak",
        96,
        "MALLOC_TRIM",
    ),
    (
        Scene("past_peak tiny unpinned"),
        "past-peak",
        96,
        "GLIBC_TUNABLES=glibc.malloc.mxfast=0"
        if has("glibc", before=(2, 43))
        else "call malloc_trim",
    ),
    (Scene("past_peak", "jemalloc"), "past-peak", 96, "MALLOC_CONF="),
    (Scene("past_peak", "tcmalloc"), "past-peak", 96, "TCMALLOC_AGGRESSIVE_DECOMMIT=1"),
    (Scene("past_peak", "tcmalloc"), "past-peak", 96, "call MallocExtension"),
    (Scene("past_peak", "mimalloc"), "past-peak", 96, "call mi_collect"),
    (Scene("drift"), "mmap-threshold-drift", 96, "MALLOC_MMAP_THRESHOLD_="),
    (Scene("rounding 8 1500000"), "size-class-rounding", 34, "LD_PRELOAD=libjemalloc"),
    (Scene("caches 200 1024"), "thread-caches", ALL, "GLIBC_TUNABLES="),
    (Scene("caches 48 32768", "jemalloc"), "thread-caches", ALL, "MALLOC_CONF="),
    slow(Scene("caches 400 1024", "jemalloc", SMALL_CACHES), "thread-caches", 67, "MALLOC_CONF="),
    (
        Scene("caches 48 262144", "tcmalloc", LARGE_CACHES),
        "thread-caches",
        155,
        "TCMALLOC_MAX_TOTAL",
    ),
    (Scene("past_peak decay", "jemalloc", LAZY_JEMALLOC), "lazy-free", 96, "MALLOC_CONF="),
    (Scene(LAZY_PEAK, "mimalloc", LAZY_MIMALLOC), "lazy-free", 96, "MIMALLOC_"),
    *where(
        has("mimalloc", since=(3, 1, 6)),
        (Scene("sparse rows", "mimalloc"), "huge-pages", 100, "MIMALLOC_ALLOW_THP=0"),
    ),
    *where(
        has("glibc", since=(2, 35)),
        (
            Scene("sparse", "glibc", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"),
            "huge-pages",
            95,
            "GLIBC_TUNABLES=",
        ),
    ),
    (Scene("sparse", "jemalloc", "MALLOC_CONF=thp:always"), "huge-pages", 100, "MALLOC_CONF="),
    (Scene("sparse advise"), "huge-pages", 95, "call prctl"),
]


@pytest.mark.parametrize(("scene", "finding_id", "mib", "advice"), CAUSES, ids=str)
def test_one_cause_gives_one_finding_whose_advice_works(sandbox, scene, finding_id, mib, advice):
    (finding,), _ = record(sandbox, scene)
    assert finding["id"] == finding_id
    untraced = still(sandbox, scene, traced=False)
    wasted_bytes = status_bytes(untraced.pid, "RssAnon") if mib is ALL else mib * MIB
    assert finding["bytes_at_stake"] == pytest.approx(wasted_bytes, rel=0.2)
    (cure,) = (cure for cure in finding["cures"] if cure["setting"].startswith(advice))
    assert cure["setting"] in finding["advice"]

    before = footprint(untraced)
    cured = follow(sandbox, scene, cure)
    deadline = time.monotonic() + (60 if "background_thread" in cure["setting"] else 0)
    while broken_promises(cure, before, footprint(cured)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert broken_promises(cure, before, footprint(cured)) == []


# Where the advice is a change to the program: the scene, its finding, the MiB, a word that the
# finding must hold, and the program once it is changed, which is also a near miss.
CHANGES = [
    (
        Scene("survivors"),
        "fragmentation",
        75,
        "make_session",
        Scene("survivors together malloc_trim"),
    ),
    (
        Scene("survivors", "tcmalloc"),
        "fragmentation",
        75,
        "make_session",
        Scene("survivors together MallocExtension_ReleaseFreeMemory", "tcmalloc"),
    ),
    (Scene("growth"), "live-growth", 80, "remember_query", Scene("growth bounded")),
    (
        Scene("rounding 4128 24000", "jemalloc"),
        "size-class-rounding",
        23,
        "make_entry",
        Scene("rounding 4096 24000", "jemalloc"),
    ),
    (
        Scene("rounding 4128 24000", "jemalloc"),
        "size-class-rounding",
        23,
        "run on glibc",
        Scene("rounding 4128 24000"),
    ),
    (Scene("own_pool 96 8 0 0 0"), "not-malloc", 96, "mappings", Scene("own_pool 8 8 0 0 0")),
    (
        Scene("own_pool 0 8 0 32 32", "jemalloc"),
        "not-malloc",
        66,
        "stacks",
        Scene("own_pool 0 8 0 1 1", "jemalloc"),
    ),
]


@pytest.mark.parametrize(("scene", "finding_id", "mib", "word", "changed"), CHANGES, ids=str)
def test_the_advised_change_to_the_program_works(sandbox, scene, finding_id, mib, word, changed):
    (finding,), rss = record(sandbox, scene)
    assert finding["id"] == finding_id
    assert finding["bytes_at_stake"] == pytest.approx(mib * MIB, rel=0.2)
    assert word in finding["evidence"] + finding["advice"]
    findings, rss_after = record(sandbox, changed)
    assert findings == []
    assert rss - rss_after > 0.6 * finding["bytes_at_stake"]
    changes = [cure for cure in finding["cures"] if cure["risk"] == "program-change"]
    assert all(promises.is_bound(cure, promises.NOW) for cure in changes)
    assert rss - rss_after <= sum(cure[promises.NOW] for cure in changes)


NEAR_MISSES = [
    Scene("stranded apart"),
    Scene("stranded", "glibc", "MALLOC_ARENA_MAX=1"),
    Scene("stranded", "jemalloc"),
    Scene("stranded", "tcmalloc"),
    *where(has("mimalloc", since=(3,)), Scene("stranded", "mimalloc")),
    Scene("past_peak unpinned"),
    Scene("past_peak again"),
    *(Scene("past_peak exit", backend) for backend in BACKENDS),
    Scene("past_peak", "jemalloc", "MALLOC_CONF=dirty_decay_ms:0"),
    Scene("drift kept"),
    Scene("growth flushed"),
    Scene("caches 20 1024"),
    Scene("caches 48 1024", "jemalloc", "MALLOC_CONF=narenas:4"),
    Scene("sparse advise dense"),
    Scene("own_pool 40 64 200 0 0"),
    *(Scene("direct malloc", backend) for backend in BACKENDS),
]


@pytest.mark.parametrize("scene", NEAR_MISSES, ids=str)
def test_a_near_miss_is_silent(sandbox, scene):
    assert record(sandbox, scene)[0] == []


@pytest.mark.parametrize(
    ("backend", "function"),
    [("tcmalloc", "tc_malloc"), ("mimalloc", "mi_malloc")],
)
def test_direct_calls_are_not_blamed_on_the_allocator(sandbox, backend, function):
    (finding,), _ = record(sandbox, Scene(f"direct {function}", backend))
    assert finding["id"] == "bypassed"
    assert function in finding["summary"]
    assert finding["bytes_at_stake"] == pytest.approx(64 * MIB, rel=0.15)


def test_frees_of_unseen_blocks_are_told(sandbox):
    result = report(sandbox.record(build("memory/direct"), "tc_malloc", "free", backend="tcmalloc"))
    assert [spot["name"] for spot in result["not_observed"]].count("unseen_allocations") == 1
    assert "not seen" in result["verdict"][0]


def test_a_program_with_its_own_malloc_gets_no_false_zero(sandbox):
    program = build("memory/direct", "-DOWN_MALLOC", "-rdynamic")
    result = report(sandbox.record(program, "malloc"))
    assert [finding["id"] for finding in result["findings"]] == ["bypassed"]
    assert result["findings"][0]["bytes_at_stake"] == pytest.approx(64 * MIB, rel=0.1)
    assert result["totals"]["allocations"] is None
    assert result["totals"]["live_bytes"] is None
    assert {row["name"]: row["bytes"] for row in result["rss"]["ledger"]}["live"] is None
    assert "bypassed" in [spot["name"] for spot in result["not_observed"]]


def test_retention_is_found_while_running_and_after_sigkill(sandbox):
    process = Scene("stranded").start(sandbox, "wait", stdin=subprocess.PIPE).wait_for("rss")
    trace = sandbox.trace_of(process.pid)
    running = findings_of(trace)
    process.kill()
    for (finding,) in running, findings_of(trace):
        assert finding["id"] == "allocator-retention"
        assert finding["bytes_at_stake"] == pytest.approx(120 * MIB, rel=0.1)
        assert finding["measures"]["idle_arenas"] == 5
        assert "read_block via scan_table" in finding["evidence"]


def test_advice_keeps_the_options_in_force_and_never_repeats_one(sandbox):
    (finding,), _ = record(
        sandbox, Scene("past_peak", "jemalloc", "MALLOC_CONF=narenas:2,dirty_decay_ms:-1")
    )
    assert (
        finding["cures"][0]["setting"]
        == "MALLOC_CONF=narenas:2,background_thread:true,dirty_decay_ms:1000"
    )

    (finding,), _ = record(
        sandbox,
        Scene("caches 64 262144", "tcmalloc", "TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES=8388608"),
    )
    assert finding["id"] == "thread-caches"
    assert "TCMALLOC_MAX_TOTAL" not in finding["advice"]


@pytest.mark.slow
def test_jemalloc_is_told_to_keep_nothing_once_the_milder_advice_is_in_force(sandbox):
    milder = "MALLOC_CONF=background_thread:true,dirty_decay_ms:1000"
    (finding,), rss = record(sandbox, Scene("past_peak", "jemalloc", milder))
    setting = finding["cures"][0]["setting"]
    assert setting == "MALLOC_CONF=background_thread:true,dirty_decay_ms:0"
    findings, rss_after = record(sandbox, Scene("past_peak", "jemalloc", setting))
    assert findings == []
    assert rss_after < rss / 4


HEALTHY_PROGRAMS = {
    "sort": "seq 600000 | sort -r -S 64M | tail -n 1",
    "perl": """perl -e 'my %h; $h{$_} = "x" x 300 for 1..150000; print scalar keys %h'""",
    "python": "/usr/bin/python3 -c 'd = [bytes([1]) * 2000 for _ in range(40000)]; print(len(d))'",
    "git": "git init -q . && seq 500000 >numbers && git add numbers && git gc -q",
    "xz": "seq 50000 | xz -6 | xz -d | wc -c",
}


@pytest.mark.parametrize("name", HEALTHY_PROGRAMS)
@pytest.mark.parametrize("backend", ["glibc", *map(slow, BACKENDS[1:])])
def test_a_healthy_program_gets_no_finding(sandbox, name, backend):
    sandbox.run(
        "sh",
        "-c",
        HEALTHY_PROGRAMS[name],
        backend=backend,
        env={"MALLTRACE_ONLY": f"{name} python3"},
    )
    assert sandbox.traces()
    for trace in sandbox.traces():
        assert findings_of(trace) == []
