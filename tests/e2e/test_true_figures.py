"""Hosts on which a figure is easily wrong, each beside a near miss. Every figure must hold the
truth within its stated error, and that error must be small wherever the truth can be known."""

import os
import re
import shutil
import signal

import pytest

from rig import BUILD, ROOT, SHIM, build, dump, malltrace, report, run

MIB = 1 << 20
KILLED = -signal.SIGKILL

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="changes its user")


def record(sandbox, name, *mode, **options):
    return sandbox.record(build(f"diagnosis/{name}"), *mode, **options)


def rows(result, moment="ledger"):
    return {row["name"]: row for row in result["rss"][moment]}


def blind_spots(result):
    return {spot["name"]: spot["reason"] for spot in result["not_observed"]}


def finding_ids(result):
    return [finding["id"] for finding in result["findings"]]


def caller(result, name):
    (found,) = (entry for entry in result["callers"] if entry["name"] == name)
    return found


def assert_holds(entry, truth_mib, field="bytes", most_error_mib=None, slack_mib=1):
    """The stated error holds 19 times in 20, so twice that fails less than once in 10,000. The
    slack is for what libc and the host's own code take."""
    value, error = entry[field] / MIB, entry[f"{field}_error"] / MIB
    assert abs(value - truth_mib) <= 2 * error + slack_mib, entry
    assert error <= (3 + truth_mib / 20 if most_error_mib is None else most_error_mib), entry


def assert_in_use(ledger, truth_mib):
    assert_holds(ledger["live"], truth_mib)
    assert ledger["unexplained"]["bytes"] < 2 * MIB


def test_a_transient_block_is_in_use_at_the_peak(sandbox, backend):
    result = report(
        record(sandbox, "transient_big_block", "filled", backend=backend, status=KILLED)
    )
    assert_in_use(rows(result), 740)
    assert_holds(caller(result, "sort_buffer"), 700, "bytes_at_rss_peak", slack_mib=70)


def test_a_transient_block_that_is_untouched_makes_no_peak(sandbox):
    assert_in_use(
        rows(report(record(sandbox, "transient_big_block", "untouched", status=KILLED))), 40
    )


@pytest.mark.parametrize(("mode", "stack_mib"), [("untouched", 0), ("filled", 100)])
def test_the_main_stack_counts_by_what_was_touched(sandbox, mode, stack_mib):
    ledger = rows(report(record(sandbox, "untouched_main_stack", mode)))
    assert_in_use(ledger, 100)
    assert_holds(ledger["stacks"], stack_mib, most_error_mib=1, slack_mib=2)


@pytest.mark.parametrize("mode", ["start", "end", "islands", "scattered"])
def test_a_reservation_of_terabytes(sandbox, mode):
    result = report(record(sandbox, "sparse_reservation", mode))
    ledger = rows(result)
    assert_in_use(ledger, 100)
    assert ledger["program_mappings"]["bytes"] == pytest.approx(64 * MIB, abs=2 * MIB)
    assert_holds(
        ledger["program_mappings"], 64, most_error_mib=2 if mode in ("start", "end") else 66
    )
    assert "ranges_skipped" in blind_spots(result)


@pytest.mark.parametrize(("mode", "pages"), [("kept", 32000), ("unmapped", 0)])
def test_as_many_mappings_as_the_kernel_allows(sandbox, mode, pages):
    trace = record(sandbox, "many_mappings", mode)
    last = dump(trace, "survey")[-1]
    assert last["at_exit"]
    assert last["resident_bytes"]["program"] == pages * os.sysconf("SC_PAGESIZE")
    result = report(trace)
    assert_in_use(rows(result, "ledger_at_end"), 100)
    assert "ranges_lost" not in blind_spots(result)


@pytest.mark.parametrize(("mode", "written_mib"), [("written", 32), ("sealed", 32), ("read", 0)])
def test_of_a_file_only_the_written_pages_are_the_programs(sandbox, mode, written_mib):
    ledger = rows(report(record(sandbox, "written_file_pages", mode)))
    assert_in_use(ledger, 30)
    assert_holds(ledger["static_data"], 4, most_error_mib=1)
    shared = dump(sandbox.traces()[0], "survey")[-1]["rss_shared_bytes"]  # the file, on a tmpfs
    assert_holds(ledger["program_mappings"], written_mib + shared / MIB, most_error_mib=1)


@pytest.mark.parametrize(("mode", "most_error_mib"), [("kept", 0.1), ("replaced", 2)])
def test_a_site_that_a_survey_does_not_list(sandbox, mode, most_error_mib):
    result = report(record(sandbox, "many_sites", mode, env={"MALLTRACE_SAMPLE": 1}, status=KILLED))
    held = [site for site in result["sites"] if site["max_requested_bytes"] == 100000]
    assert len(held) == 40
    for site in held:
        truth_mib = site["live_bytes"] / MIB
        assert_holds(site, truth_mib, "bytes_at_rss_peak", most_error_mib, slack_mib=0.01)
        assert site["bytes_at_rss_peak"] == pytest.approx(site["live_bytes"], rel=0.05)
    (gone,) = (site for site in result["sites"] if site["max_requested_bytes"] == 1000)
    assert_holds(gone, 0, "bytes_at_rss_peak", most_error_mib=0.01, slack_mib=0)


def test_a_fork_childs_inherited_blocks(sandbox):
    parent = sandbox.run(build("diagnosis/inherited_blocks")).pid
    results = {
        result["process"]["pid"] == parent: result for result in map(report, sandbox.traces())
    }
    for result in results.values():
        keys = caller(result, "load_keys")
        assert keys["bytes_at_rss_peak_error"] > MIB
        assert_holds(keys, 52.5, "bytes_at_rss_peak", most_error_mib=20, slack_mib=7.5)
        assert (keys["min_requested_bytes"], keys["max_requested_bytes"]) == (1000, 1000)
        assert not keys["freed_by_another_thread_share"]
    in_parent, in_child = (caller(results[is_parent], "load_keys") for is_parent in (True, False))
    assert (in_child["allocated_bytes"], in_child["lifetimes"]) == (0, [])
    assert in_parent["lifetimes"]
    (child,) = set(sandbox.traces()) - {sandbox.trace_of(parent)}
    assert re.search(r"load_keys .* ~[\d,]{6} of 1,?000 B", malltrace("report", child).stdout)


@pytest.mark.parametrize("mode", ["at_once", "batches"])
def test_blocks_that_go_back_through_sdallocx_unseen(sandbox, mode):
    env = {"MALLTRACE_WITHOUT": "redirect"}
    result = report(record(sandbox, "native_free", mode, backend="jemalloc", env=env))
    assert "sdallocx" in blind_spots(result)["unseen_frees"]
    assert result["totals"]["live_bytes"] is None
    assert result["rss"]["ledger_over_time"][-1]["untouched_bytes"] is None
    live = rows(result)["live"]
    assert 64 * MIB <= live["bytes"] == live["bytes_error"] < 110 * MIB
    assert "live-growth" not in finding_ids(result)


@pytest.mark.parametrize("mode", ["free", "batches"])
def test_blocks_that_are_seen_to_go_back(sandbox, mode):
    result = report(record(sandbox, "native_free", mode, backend="jemalloc"))
    assert "unseen_frees" not in blind_spots(result)
    assert result["totals"]["live_bytes"] == pytest.approx(64 * MIB, rel=0.01)


@pytest.mark.parametrize("flags", [["-lstrdup_churn"], []], ids=["its own", "libc's"])
def test_strings_are_counted_once_whoever_copies_them(sandbox, flags):
    result = report(sandbox.record(build("diagnosis/strdup_churn", *flags)))
    assert ("strdup_churn" in result["backend"]["path"]) == bool(flags)
    totals = result["totals"]
    assert totals["frees"] == 400000
    assert totals["requested_bytes"] == 200000 * 300 + 30 * MIB // 2040 * 2040
    assert totals["live_blocks"] == 30 * MIB // 2040


@pytest.mark.parametrize("mode", ["malloc", "mmap"])
def test_a_kill_just_after_a_large_allocation(sandbox, mode):
    result = report(record(sandbox, "killed_filling_block", mode, status=KILLED))
    assert re.search("hash_table had just [a-z]+ 30[01] MiB", blind_spots(result)["unobserved_end"])


@pytest.mark.parametrize("mode", ["filled", "spare"])
def test_a_kill_long_after_a_large_allocation(sandbox, mode):
    result = report(record(sandbox, "killed_filling_block", mode, status=KILLED))
    assert "unobserved_end" not in blind_spots(result)
    assert_in_use(rows(result), 340 if mode == "filled" else 40)


def run_traced(sandbox, *command, status):
    sandbox.malltrace("run", "--", *command, status=status)
    return sorted(sandbox.cwd.glob("*.mtrace"))


def ending(trace):
    (process,) = dump(trace, "process")
    return process["state"], process["exit_status"], process["end_signal"]


def test_an_exit_through_the_syscall_function(sandbox):
    assert ending(record(sandbox, "raw_exit", "syscall", status=3)) == ("exited", 3, 0)


@pytest.mark.parametrize(("mode", "count"), [("instruction", 1), ("orphan", 2)])
def test_run_learns_of_an_exit_past_libc(sandbox, mode, count):
    traces = run_traced(sandbox, build("diagnosis/raw_exit"), mode, status=3)
    assert list(map(ending, traces)) == [("exited", 3, 0)] * count


def test_run_learns_of_a_kill(sandbox):
    (trace,) = run_traced(sandbox, "sh", "-c", "kill -9 $$", status=137)
    assert ending(trace) == ("unfinished", None, 9)


@pytest.fixture(scope="module")
def go_service():
    if not shutil.which("go"):
        pytest.skip("needs go")
    program, source = (
        BUILD / "go_cstring_leak",
        ROOT / "tests/programs/diagnosis/go_cstring_leak.go",
    )
    run("go", "build", "-o", program, source, env={"GOCACHE": BUILD / "go-cache"}, timeout=600)
    return program


def claims_a_kill(trace):
    return bool(re.search("kill|crash", malltrace("report", trace).stdout, re.IGNORECASE))


@pytest.mark.parametrize(("mode", "live_mib"), [("leak", 48), ("free", 0)])
def test_a_go_programs_exit_is_no_kill(sandbox, go_service, mode, live_mib):
    bare = sandbox.record(go_service, mode)
    (collected,) = run_traced(sandbox, go_service, mode, status=0)
    assert ending(collected) == ("exited", 0, 0)
    for trace in (bare, collected):
        assert not claims_a_kill(trace)
        assert report(trace)["totals"]["live_bytes"] == pytest.approx(live_mib * MIB, abs=MIB)


def test_a_go_program_that_run_saw_killed(sandbox, go_service):
    (trace,) = run_traced(sandbox, go_service, "killed", status=137)
    assert claims_a_kill(trace)


def record_filtered(sandbox, kind, mode):
    """Only the program after the filter is traced, as in a container or a unit."""
    host = sandbox.public_copy(build("diagnosis/arenas_after_setuid"))
    preload = f"LD_PRELOAD={SHIM}"
    command = [build("diagnosis/with_filter"), kind, shutil.which("env"), preload, host, mode]
    return report(sandbox.record(*command, traced=False))


@needs_root
@pytest.mark.parametrize("kind", ["open", "strict"])
def test_a_server_that_drops_its_privileges_under_a_filter(sandbox, kind):
    result = record_filtered(sandbox, kind, "stranded")
    assert finding_ids(result)[0] == "allocator-retention"
    retained = rows(result, "ledger_at_end")["retained"]
    assert_holds(retained, 305, most_error_mib=70)  # the eight stacks may hold up to 64 MiB
    assert retained["bytes"] > 230 * MIB
    assert "no_residency" in blind_spots(result)


@needs_root
def test_such_a_server_that_uses_its_memory_is_not_blamed(sandbox):
    result = record_filtered(sandbox, "open", "kept")
    assert "allocator-retention" not in finding_ids(result)
    assert rows(result)["live"]["bytes"] == pytest.approx(305 * MIB, rel=0.02)
