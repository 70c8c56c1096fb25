"""The report and the diff as commands: the ledger, sites, windows, exit status and safe text."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from rig import TOOL, build, malltrace, report, run

MIB = 1 << 20
ROWS = [
    "live",
    "rounding",
    "retained",
    "fragmented",
    "lazy_free",
    "program_mappings",
    "static_data",
    "stacks",
    "files",
    "unexplained",
]
# An error is two standard errors. This many of them are exceeded once in over a million times.
ERRORS_ALLOWED = 2.5


def is_within_error(entry, name, truth):
    return abs(entry[name] - truth) <= ERRORS_ALLOWED * entry[f"{name}_error"]


def rows_of(result, ledger="ledger"):
    rows = {row["name"]: row for row in result["rss"][ledger]}
    assert list(rows) == ROWS
    observed = [row["bytes"] for row in rows.values() if row["bytes"] is not None]
    assert min(observed) >= 0
    assert sum(observed) == result["rss"][f"{ledger}_rss_bytes"]
    return rows


@pytest.fixture(scope="module")
def stranded(module_sandbox):
    return module_sandbox.record(build("memory/stranded"))


@pytest.fixture(scope="module")
def cured(module_sandbox):
    return module_sandbox.record(build("memory/stranded"), env={"MALLOC_ARENA_MAX": 1})


@pytest.fixture(scope="module")
def peaked(module_sandbox):
    return module_sandbox.record(build("memory/past_peak"), "again")


def test_each_row_of_the_ledger_is_measured(sandbox, backend):
    host = build("memory/own_pool")
    result = report(sandbox.record(host, 24, 48, 200, 8, 16, backend=backend))
    rows = rows_of(result)
    assert rows["live"]["bytes"] == pytest.approx(48 * MIB, abs=6 * MIB)
    assert rows["program_mappings"]["bytes"] == pytest.approx(24 * MIB, abs=MIB)
    assert rows["static_data"]["bytes"] == pytest.approx(16 * MIB, abs=2 * MIB)
    assert rows["stacks"]["bytes"] == pytest.approx(8 * MIB, abs=2 * MIB)
    assert rows["unexplained"]["bytes"] < 0.05 * result["rss"]["ledger_rss_bytes"]
    assert result["rss"]["ledger_details"]["untouched_bytes"] > 190 * MIB
    assert result["rss"]["ledger_rss_bytes"] == pytest.approx(result["rss"]["peak_bytes"], rel=0.05)
    rows_of(result, "ledger_at_end")


def test_the_peak_and_the_end_have_their_own_ledgers(sandbox, backend):
    result = report(sandbox.record(build("memory/survivors"), backend=backend))
    assert rows_of(result)["live"]["bytes"] == pytest.approx(77.5 * MIB, rel=0.12)
    assert is_within_error(rows_of(result, "ledger_at_end")["fragmented"], "bytes", 75 * MIB)


def test_the_collector_leaves_little_unexplained(sandbox):
    sandbox.malltrace("run", "--", build("memory/stranded"))
    (trace,) = sandbox.cwd.glob("*.mtrace")
    result = report(trace)
    assert rows_of(result)["unexplained"]["bytes"] < 0.05 * result["rss"]["ledger_rss_bytes"]
    assert result["findings"][0]["id"] == "allocator-retention"


def test_without_samples_what_is_unknown_is_null(sandbox):
    result = report(sandbox.record(build("memory/stranded"), env={"MALLTRACE_SAMPLE": 0}))
    assert result["sites"] is None
    assert result["lifetimes"] is None
    assert rows_of(result)["fragmented"]["bytes"] is None
    assert "no_samples" in [spot["name"] for spot in result["not_observed"]]
    assert result["totals"]["live_bytes"] == pytest.approx(24 * MIB, rel=0.02)


# allocated, live and peak bytes
KNOWN_SITES = {
    "keep_rows": (40000 * 1024, 40000 * 1024, 40000 * 1024),
    "churn_buffers": (400000 * 512, 0, 20000 * 512),
    "make_messages": (10000 * 2048, 0, 10000 * 2048),
}


def test_sites_lie_within_their_stated_error(sandbox, backend):
    result = report(
        sandbox.record(
            build("memory/known_sites"), backend=backend, env={"MALLTRACE_SAMPLE": "64K"}
        )
    )
    sites = {site["caller"]: site for site in result["sites"]}
    for caller, truths in KNOWN_SITES.items():
        usable = sites[caller]["allocated_bytes"] / sites[caller]["requested_bytes"]
        for name, truth in zip(
            ("allocated_bytes", "live_bytes", "peak_live_bytes"), truths, strict=True
        ):
            assert is_within_error(sites[caller], name, truth * usable), (caller, name)
            assert 0 < sites[caller][f"{name}_error"] < max(0.5 * truth, MIB)
    assert sites["make_pool"]["live_bytes"] == pytest.approx(64 * MIB, rel=0.001)
    assert sites["make_pool"]["live_bytes_error"] == 0
    assert sites["make_messages"]["freed_by_another_thread_share"] == pytest.approx(1)
    assert sites["churn_buffers"]["freed_by_another_thread_share"] == 0
    assert [frame["function"] for frame in sites["keep_rows"]["frames"][:3]] == [
        "xmalloc",
        "keep_rows",
        "main",
    ]
    assert sites["keep_rows"]["frames"][0]["file"].endswith("known_sites.c")


def test_a_full_trace_gives_exact_lifetimes_and_peak(sandbox):
    sandbox.malltrace("run", "--full", "--", build("memory/known_sites"))
    (trace,) = sandbox.cwd.glob("*.mtrace")
    result = report(trace)
    assert result["lifetimes_exact"]
    assert result["totals"]["lost_events"] == 0
    assert result["totals"]["peak_live_bytes_error"] == 0
    assert sum(bucket["blocks"] for bucket in result["lifetimes"]) == result["totals"]["frees"]
    assert (
        sum(bucket["still_live_blocks"] for bucket in result["lifetimes"])
        == result["totals"]["live_blocks"]
    )


def test_the_text_leads_with_the_answer(stranded):
    process = malltrace("report", stranded)
    text = process.stdout
    titles = [
        "not a leak",
        "background_thread:true would save",
        "WHERE THE RSS IS",
        "WHY",
        "WHAT TO DO",
        "WHO HELD IT AT THE PEAK",
        "CHECKED",
        "OVER TIME",
        "ARENAS",
        "SIZES",
        "LIFETIMES",
    ]
    places = [text.index(title) for title in titles]
    assert places == sorted(places)
    assert "read_block (through my_malloc)" in text
    assert "is harmless" in text
    assert "mark: still" in text
    assert max(len(line) for line in text.splitlines() if "LD_PRELOAD=/" not in line) <= 100
    assert "Next: malltrace replay" in process.stderr


def test_a_healthy_run_says_so(cured):
    text = malltrace("report", "--check", cured).stdout
    assert "Nothing to fix" in text
    assert "WHAT TO DO" not in text


def test_check_exits_with_3_on_a_finding(stranded):
    assert "allocator-retention" in malltrace("report", "--check", stranded, status=3).stdout
    assert json.loads(malltrace("report", "--check", "--json", stranded, status=3).stdout)[
        "findings"
    ]


def test_sites_shows_whole_stacks(stranded):
    lines = malltrace("report", "--sites", "--limit", 1, stranded).stdout.splitlines()
    frames = [line.split()[0] for line in lines if line.startswith("    ")]
    assert frames[:3] == ["my_malloc", "read_block", "scan_table"]
    assert "1 read_block" in lines


def test_a_killed_process_is_said_not_to_have_finished(sandbox):
    process = sandbox.start(build("memory/drift"), "wait", stdin=subprocess.PIPE).wait_for("rss")
    assert "running for" in sandbox.malltrace("report", process.pid).stdout
    process.kill()
    assert "did not finish" in malltrace("report", sandbox.trace_of(process.pid)).stdout


def test_a_window_narrows_the_ledger(peaked):
    marks = report(peaked)["marks"]
    assert [mark["label"] for mark in marks] == ["loaded", "still", "still"]
    trough_ms = marks[1]["time_ns"] / 1e6
    result = report(peaked, "--from", "still", "--to", f"{trough_ms + 100}ms")
    assert result["window"]["narrowed"]
    assert result["window"]["from_ns"] == marks[1]["time_ns"]
    assert rows_of(result)["retained"]["bytes"] > 85 * MIB
    assert result["totals"]["peak_live_bytes"] < 5 * MIB
    assert any("whole run only" in caveat for caveat in result["caveats"])
    assert rows_of(report(peaked, "--to", "loaded"))["live"]["bytes"] > 85 * MIB


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--from", "soon"], "the marks include loaded, still"),
        (["--from", "2h"], "past the end"),
        (["--from", "still", "--to", "loaded"], "is empty"),
        (["--html", "x.html", "--json"], "--html"),
        (["--sites", "--limit", "-1"], "--limit"),
    ],
)
def test_wrong_usage_names_the_cause(peaked, flags, cause):
    assert cause in malltrace("report", *flags, peaked, status=2).stderr


def test_an_untraced_process_gets_a_first_look(sandbox):
    process = sandbox.start(
        build("memory/drift"), "wait", traced=False, stdin=subprocess.PIPE
    ).wait_for("rss")
    assert "glibc" in sandbox.malltrace("report", process.pid).stdout
    assert "not traced" in sandbox.malltrace("report", "--sites", process.pid, status=1).stderr


def test_a_name_cannot_drive_the_terminal(sandbox):
    program = sandbox.cwd / os.fsdecode(b"a\x1b[2J\xc2\x9b\xff\nb")
    shutil.copy(build("memory/drift"), program)
    trace = sandbox.record(program)
    for flags in ["report"], ["report", "--sites"], ["report", "--json"], ["diff", trace]:
        process = malltrace(*flags, trace)
        assert not set(process.stdout + process.stderr) & {"\x1b", "\x9b"}


def on_a_terminal(trace, **env):
    ours, theirs = pty.openpty()
    command = f'exec "$0" report --sites --limit 1 "$1" >{os.ttyname(theirs)}'
    run("sh", "-c", command, TOOL, trace, env={"TERM": "xterm", "NO_COLOR": None, **env})
    text = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return text


def test_colour_is_for_terminals_that_want_it(stranded):
    assert b"\x1b[1m" in on_a_terminal(stranded)
    assert b"\x1b" not in on_a_terminal(stranded, NO_COLOR="1")
    assert "\x1b" not in malltrace("report", stranded).stdout


def test_diff_shows_what_the_cure_changed(stranded, cured):
    result = json.loads(malltrace("diff", "--json", stranded, cured).stdout)
    changes = {entry["name"]: entry["change"] for entry in result["figures"] + result["ledger"]}
    assert changes["peak_rss_bytes"] == pytest.approx(-120 * MIB, rel=0.05)
    assert changes["retained"] == pytest.approx(-120 * MIB, rel=0.1)
    assert changes["requested_bytes"] == 0
    assert {"id": "allocator-retention", "change": "gone"} in result["findings"]
    text = malltrace("diff", stranded, cured).stdout
    assert "Peak RSS fell" in text
    assert "only in B: MALLOC_ARENA_MAX=1" in text


def test_diff_names_the_caller_that_grew(cured, peaked):
    first = json.loads(malltrace("diff", "--json", cured, peaked).stdout)["callers"][0]
    assert first["name"] == "load_batch"
    assert is_within_error(first, "change", 96 * MIB)
    assert "about the same" in malltrace("diff", cured, cured).stdout
    assert "no-such.mtrace" in malltrace("diff", cured, "no-such.mtrace", status=1).stderr
