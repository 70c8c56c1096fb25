"""Causes from public bug reports, each under a bare preload, with a near miss and the advice."""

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
