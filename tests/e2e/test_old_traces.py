"""Traces of earlier releases still read whole: the fixtures, and live ones of their shim."""

import lzma
import re
from collections import Counter

import pytest

from puppet import MIB, Puppet
from released import released
from rig import ROOT, TOOL, dump, report, wait_until
from test_top import Terminal

FIXTURES = ROOT / "tests/fixtures"
KINDS = """header control process backend section call_totals advice_totals thread size_class event
    tick survey mark release lifetime arena module site sample range census_window chunk"""


@pytest.fixture(params=[1, 2])
def version(request):
    return request.param


@pytest.fixture(params=["mtrace.xz", "packed.mtrace"])
def trace(request, version, tmp_path):
    fixture = FIXTURES / f"version-{version}.{request.param}"
    if fixture.suffix != ".xz":
        return fixture
    (tmp_path / fixture.stem).write_bytes(lzma.decompress(fixture.read_bytes()))
    return tmp_path / fixture.stem


def test_reads_what_the_program_did(trace, version):
    assert dump(trace, "header")[0]["version"] == version
    records = dump(trace)
    kinds = Counter(record["record"] for record in records)
    assert [kind for kind in KINDS.split() if not kinds[kind]] == []
    assert (kinds["thread"], kinds["arena"]) == (5, 4)
    released = [record["bytes"] for record in dump(trace, "release")]
    stacks, advised = [8368128] * 3, [i * 65536 for i in range(1, 21)]
    assert released == (stacks if version == 1 else []) + advised
    assert [record["label"] for record in dump(trace, "mark")] == ["load", "release"]
    assert {survey["from_outside"] for survey in dump(trace, "survey")} == {False, True}
    assert dump(trace, "process")[0]["exit_status"] == 3

    result = report(trace)
    assert result["totals"]["lost_events"] == 0
    (blocks,) = (row for row in result["size_classes"] if row["max_bytes"] == 114688)
    assert (blocks["allocations"], blocks["requested_bytes"]) == (480, 48000000)
    assert result["madvise"]["by_advice"]["MADV_DONTNEED"]["bytes"] == sum(stacks + advised)
    assert result["findings"][0]["id"] == "allocator-retention"


def test_the_packed_one_has_its_names_and_events(version):
    trace = FIXTURES / f"version-{version}.packed.mtrace"
    frames = report(trace)["sites"][0]["frames"]
    assert [frame["function"] for frame in frames[:2]] == ["filled_block", "fill_cache"]
    mallocs = [event for event in dump(trace, "full_event") if event["type"] == "malloc"]
    assert sum(event["bytes"] == 100000 for event in mallocs) == 480


def recorded(trace):
    """What a trace holds, apart from how it is stored."""
    stored = ("header", "chunk")
    return [record for record in dump(trace) if record["record"] not in stored]


def test_packing_loses_nothing(sandbox, trace):
    packed = sandbox.cwd / "p.mtrace"
    sandbox.malltrace("pack", trace, "-o", packed)
    assert recorded(packed) == recorded(trace)
    (before,), (after,) = dump(trace, "header"), dump(packed, "header")
    assert after == {**before, "path": str(packed), "version": 2, "packed": True}


@pytest.fixture
def old_puppet(sandbox):
    puppet = Puppet(sandbox, env={"LD_PRELOAD": released("libmalltrace.so")})
    assert dump(sandbox.trace_of(puppet.pid), "header")[0]["version"] == 1
    return puppet.do("grow 30", "reserve 50", "touch 50")


def live_row(result):
    return next(row["bytes"] for row in result["rss"]["ledger"] if row["name"] == "live")


def test_a_live_trace_is_reported_listed_and_kept(sandbox, old_puppet):
    assert live_row(report(old_puppet.pid)) == pytest.approx(80 * MIB, rel=0.05)
    assert "running" in sandbox.malltrace("list", sandbox.trace_dir).stdout
    sandbox.malltrace("clean", sandbox.trace_dir)
    assert len(sandbox.traces()) == 1
    old_puppet.end()
    sandbox.malltrace("clean", sandbox.trace_dir)
    assert sandbox.traces() == []


def test_a_live_trace_is_watched_in_its_own_layout(sandbox, old_puppet):
    trace = sandbox.trace_of(old_puppet.pid)
    sandbox.start(TOOL, "watch", old_puppet.pid, traced=False)
    (survey, *_) = wait_until(
        lambda: [survey for survey in dump(trace, "survey") if survey["from_outside"]], "a survey"
    )
    assert survey["resident_bytes"]["allocator"] == pytest.approx(80 * MIB, rel=0.05)
    tables = {chunk["type"]: chunk["bytes"] for chunk in dump(trace, "chunk")}
    assert tables == {"ticks": 512 * 192, "surveys": 128 * 2680}


def test_a_live_trace_is_tuned(sandbox, old_puppet):
    sandbox.malltrace("tune", old_puppet.pid, "--sample", "1")
    old_puppet.do("churn", "churn")
    assert dump(sandbox.trace_of(old_puppet.pid), "header")[0]["samples_taken"] >= 20000


def test_a_live_trace_is_shown_by_top(sandbox, old_puppet):
    Terminal(sandbox).top(old_puppet.pid).shows(r"\b8\d(\.\d)? MiB")


@pytest.mark.parametrize("mode", [[], ["--full"]])
def test_run_delivers_the_trace_of_a_child_with_the_old_shim(sandbox, mode):
    preload = f"LD_PRELOAD={released('libmalltrace.so')}"
    puppet = Puppet(sandbox, TOOL, "run", *mode, "--", "env", preload, traced=False).do("grow 30")
    puppet.end()
    (trace,) = sandbox.cwd.glob("puppet.*.mtrace")
    assert live_row(report(trace)) == pytest.approx(30 * MIB, rel=0.1)
    mallocs = [event for event in dump(trace, "full_event") if event["bytes"] == 1000]
    assert len(mallocs) == (30 * MIB // 1000 if mode else 0)


@pytest.mark.slow
def test_the_released_tool_refuses_todays_traces_and_reads_those_that_we_watched(
    sandbox, old_puppet
):
    tool, trace = released("malltrace"), sandbox.record("true")
    sandbox.malltrace("pack", trace, "-o", "p.mtrace")
    for path in (trace, "p.mtrace"):
        done = sandbox.run(tool, "report", path, traced=False, status=1)
        assert "use a newer malltrace" in done.stderr
    sandbox.start(TOOL, "watch", old_puppet.pid, traced=False)

    def outside_surveys():
        lines = sandbox.run(tool, "dump", sandbox.trace_of(old_puppet.pid), traced=False).stdout
        return re.findall(r"^survey .* from_outside=true", lines, re.MULTILINE)

    wait_until(outside_surveys, "a survey from outside")
