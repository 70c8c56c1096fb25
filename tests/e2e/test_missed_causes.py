"""Causes from public bug reports, each under a bare preload, with a near miss and the advice."""

import subprocess

import pytest

from rig import build, report
from rig.advice import MIB, cure_of, findings, printed_rss, variables
from rig.programs import SOURCES

KEPT_PAGES = ("/usr/bin/python3", SOURCES / "diagnosis/kept_pages.py")


def rss_following(sandbox, cure, *command, **options):
    return printed_rss(sandbox.run(*command, env=variables(cure), traced=False, **options))


def test_small_blocks_that_each_keep_a_mapping(sandbox):
    process = sandbox.run(*KEPT_PAGES)
    found = report(sandbox.trace_of(process.pid))
    (finding,) = found["findings"]
    assert finding["id"] == "size-class-rounding"
    assert "mapping of their own" in finding["summary"]
    assert "realloc" in finding["evidence"]
    ledger = {row["name"]: row["bytes"] for row in found["rss"]["ledger"]}
    # The ledger may be of a moment shortly before the peak.
    messages = 20_000 - (printed_rss(process) - sum(filter(None, ledger.values()))) / 4096
    assert ledger["rounding"] == pytest.approx(messages * (4096 - 133), rel=0.1)
    assert ledger["live"] < 8 * MIB
    assert ledger["unexplained"] < 2 * MIB
    for advice in "MALLOC_MMAP_THRESHOLD_", "libjemalloc":
        saved = printed_rss(process) - rss_following(sandbox, cure_of(finding, advice), *KEPT_PAGES)
        assert saved > 0.8 * finding["bytes_at_stake"]


def test_small_blocks_that_shrink_in_the_heap(sandbox):
    assert not findings(sandbox.record(*KEPT_PAGES, "small"))


def test_a_growing_buffer_on_tcmalloc(sandbox):
    host = build("diagnosis/growing_buffer")
    process = sandbox.run(host, backend="tcmalloc")
    finding = findings(sandbox.trace_of(process.pid))["allocator-retention"]
    assert "reload" in finding["evidence"]
    cure = cure_of(finding, "TCMALLOC_AGGRESSIVE_DECOMMIT=1")
    saved = printed_rss(process) - rss_following(sandbox, cure, host, backend="tcmalloc")
    assert saved > 0.8 * finding["bytes_at_stake"] > 60 * MIB
    assert "allocator-retention" not in findings(sandbox.record(host, "steady", backend="tcmalloc"))


@pytest.mark.parametrize("thread", ["pthread", "std::thread"])
def test_via_is_not_the_start_routine(sandbox, thread):
    caller = report(sandbox.record(build("diagnosis/library_thread"), thread))["callers"][0]
    assert caller["name"] == "store::read_block"
    assert caller["via"] == ["store::scan_table"]


@pytest.mark.parametrize("options", ["", "tiny", "thread"])
def test_a_tcache_that_pins_the_top(sandbox, options):
    host = (build("diagnosis/cached_top"), options)
    process = sandbox.run(*host)
    (finding,) = findings(sandbox.trace_of(process.pid)).values()
    assert finding["id"] == "past-peak"
    assert "tcache" in finding["summary"]
    assert finding["measures"]["cache_pinned_bytes"] == pytest.approx(140_000 * 720, rel=0.05)
    saved = printed_rss(process) - rss_following(sandbox, cure_of(finding, "tcache_count=0"), *host)
    assert saved == pytest.approx(finding["bytes_at_stake"], rel=0.1)


def test_a_pinned_top_is_seen_in_an_idle_process(sandbox):
    process = sandbox.start(build("diagnosis/cached_top"), "wait", stdin=subprocess.PIPE)
    trace = sandbox.trace_of(process.wait_for("rss").pid)
    assert "tcache" in findings(trace)["past-peak"]["summary"]


@pytest.mark.parametrize("options", [["survivor"], ["survivor", "thread"]], ids=" ".join)
def test_a_live_block_at_the_top_is_not_blamed_on_the_tcache(sandbox, options):
    finding = findings(sandbox.record(build("diagnosis/cached_top"), *options))["past-peak"]
    assert "tcache" not in finding["summary"] + finding["evidence"] + finding["advice"]


@pytest.mark.parametrize(
    ("size", "cures"),
    [("large", ["MALLOC_MMAP_THRESHOLD_", "libjemalloc"]), ("small", ["libjemalloc"])],
)
def test_holes_left_by_aligned_blocks(sandbox, size, cures):
    host = (build("diagnosis/aligned_holes"), size)
    process = sandbox.run(*host)
    (finding,) = findings(sandbox.trace_of(process.pid)).values()
    assert finding["id"] == "allocator-retention"
    assert "aligned to 64 bytes" in finding["evidence"]
    assert "new_plane" in finding["evidence"]
    assert [cure["kind"] for cure in finding["cures"]].count("environment") == len(cures)
    for advice in cures:
        saved = printed_rss(process) - rss_following(sandbox, cure_of(finding, advice), *host)
        assert saved == pytest.approx(finding["bytes_at_stake"], rel=0.15)
    assert not findings(sandbox.record(*host, "plain"))
