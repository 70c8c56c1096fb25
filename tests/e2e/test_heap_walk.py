"""The heap of an untraced process, read from outside: its findings, and each verb on it."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from rig import BACKENDS, TOOL, build, has, malltrace, report, run, wait_until

MIB = 1 << 20
HAS_FAST_BINS = has("glibc", before=(2, 43))


def await_sleep(pid):
    wait_until(lambda: "\tS (" in Path(f"/proc/{pid}/status").read_text(), "it to wait for input")


def start(sandbox, *arguments, host="untraced/shaped_heap", flags=(), **options):
    options = {"traced": False, "stdin": subprocess.PIPE, **options}
    started = sandbox.start(build(host, *flags), *arguments, **options).wait_for("ready")
    await_sleep(started.pid)
    return started


def ledger(look):
    return {row["name"]: row["bytes"] for row in look["rss"]["ledger"]}


def found(look):
    return [(finding["id"], finding["severity"]) for finding in look["findings"]]


def unseen(look):
    return {spot["name"]: spot["reason"] for spot in look["not_observed"]}


def rollup(pid):
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return re.findall(r"^(?:Rss|Anonymous|Pss_Anon): .*", text, re.M)


@pytest.fixture(scope="module")
def stranded(module_sandbox):
    return start(module_sandbox, "stranded")


@pytest.fixture(scope="module")
def objects(module_sandbox):
    return start(module_sandbox, host="untraced/objects")


def flags_for(sysroot):
    libraries = f"{sysroot}/lib64"
    loader = f"--dynamic-linker={libraries}/ld-linux-x86-64.so.2"
    paths = [f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", f"-L{sysroot}/usr/lib64"]
    return (*paths, f"-Wl,{loader},--disable-new-dtags,-rpath={libraries}", "-ldl")


# A heap that lies low makes a hidden link look like a pointer.
BUILDS = {"high": (), "low": ("-no-pie",)}
BUILDS |= {root: flags_for(root) for root in os.environ.get("GLIBC_SYSROOTS", "").split()}


@pytest.mark.parametrize("kind", BUILDS)
@pytest.mark.parametrize("shape", ["full", "stranded", "raised", "fast", "holes"])
def test_the_figures_are_those_of_mallinfo(sandbox, shape, kind):
    host = start(sandbox, shape, flags=BUILDS[kind])
    used, fast, mapped = map(int, re.search(r"counts (.*)", host.stdout)[1].split())
    look = report(host.pid)
    totals = look["totals"]
    cached = look["rss"]["ledger_details"]["thread_cache_bytes"] or 0
    # Where the threads' caches cannot be seen, their blocks may be taken for a fast bin's.
    slack = 1024 if "free_lists" in unseen(look) else 0
    assert look["heap"]["fast_bin_bytes"] == pytest.approx(fast, abs=slack)
    assert look["heap"]["mapped_blocks"] == mapped
    # Each arena has a header. To mallinfo, what the threads have cached is in use.
    chunks = totals["live_bytes"] + 8 * totals["live_blocks"] + cached
    assert -slack <= used - chunks <= 2400 * len(look["arenas"])
    assert sum(ledger(look).values()) == look["rss"]["bytes"]
    assert ledger(look)["unexplained"] == 0
    assert ledger(look)["program_mappings"] < MIB / 4


def test_stacks_are_found_by_a_guard_inside_their_mapping(sandbox):
    host = start(sandbox, "guarded")
    if "no guards" in host.stdout or tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (
        6,
        15,
    ):
        pytest.skip("this kernel does not show guard pages")
    assert ledger(report(host.pid))["stacks"] / MIB == pytest.approx(16, abs=0.3)


@pytest.mark.parametrize(
    ("shape", "finding", "mib", "cure"),
    [
        ("stranded", "allocator-retention", 80, "MALLOC_ARENA_MAX=1"),
        ("raised", "mmap-threshold-drift", 60, "MALLOC_MMAP_THRESHOLD_=131072"),
        (
            "fast",
            "allocator-retention",
            56,
            "GLIBC_TUNABLES=glibc.malloc.mxfast=0" if HAS_FAST_BINS else "malltrace trim {pid}",
        ),
        ("emptied", "allocator-retention", 60, "malltrace trim {pid}"),
        ("holes", "fragmentation", 51, "keep the survivors together"),
    ],
)
def test_each_fault_gets_its_finding(sandbox, shape, finding, mib, cure):
    host = start(sandbox, shape)
    look = report(host.pid)
    (named,) = [each for each in look["findings"] if each["id"] == finding]
    assert (look["health"], named["severity"]) == ("problem", "warning")
    assert named["bytes_at_stake"] / MIB == pytest.approx(mib, rel=0.05)
    assert cure.format(pid=host.pid) in [each["setting"] for each in named["cures"]]
    assert {each["saves_at_peak_bytes"] for each in look["cures"]} == {None}
    text = malltrace("report", "--check", host.pid, status=3).stdout
    assert not re.search(r"\bever (used|in use)|not a leak|into the run|down from|nan", text)


@pytest.mark.parametrize(
    ("shape", "findings"), [("full", []), ("slack", [("allocator-retention", "note")])]
)
def test_a_heap_that_is_in_use_gets_no_warning_and_no_clean_bill(sandbox, shape, findings):
    host = start(sandbox, shape)
    look = report(host.pid)
    assert (look["health"], found(look)) == ("inconclusive", findings)
    assert "cannot tell whether" in malltrace("report", "--check", host.pid).stdout


def test_thresholds_are_read_and_a_setting_in_force_is_not_advised(sandbox):
    raised = report(start(sandbox, "raised").pid)["heap"]
    chunk_bytes = 20 * MIB + 4096 - (16 if has("glibc", since=(2, 43)) else 0)
    assert (raised["mmap_threshold_bytes"], raised["thresholds_move"]) == (chunk_bytes, True)
    assert raised["trim_threshold_bytes"] == 2 * raised["mmap_threshold_bytes"]
    env = {"MALLOC_MMAP_THRESHOLD_": 131072, "TOKEN": "hunter2"}
    look = report(start(sandbox, "stranded", env=env).pid)
    assert look["heap"]["thresholds_move"] is False
    assert look["process"]["settings"] == ["MALLOC_MMAP_THRESHOLD_=131072"]
    assert not any("MMAP_THRESHOLD" in cure["setting"] for cure in look["cures"])


def test_the_walk_goes_on_behind_memory_that_the_program_took_with_sbrk(sandbox):
    look = report(start(sandbox, "foreign").pid)
    assert look["totals"]["live_bytes"] / MIB == pytest.approx(20, abs=0.2)
    assert ledger(look)["unexplained"] / MIB == pytest.approx(3, abs=0.1)
    assert "heap_unread" in unseen(look)


def test_pages_that_are_shared_since_a_fork_stay_shared(sandbox):
    host = start(sandbox, "forked")
    child = int(Path(f"/proc/{host.pid}/task/{host.pid}/children").read_text())
    await_sleep(child)
    before = rollup(host.pid)
    assert report(host.pid, "--types")["totals"]["live_bytes"] > 60 * MIB
    assert rollup(host.pid) == before


@pytest.mark.parametrize(
    ("version", "reason"),
    [
        ("2.99", "is known for glibc 2.27 to"),
        ("2.43" if HAS_FAST_BINS else "2.42", "not found in the layout of glibc 2.4"),
    ],
)
def test_another_version_of_glibc_is_not_observed(sandbox, version, reason):
    libc = Path(run("cc", "-print-file-name=libc.so.6").stdout.strip()).read_bytes()
    banner = b" release version " + version.encode()
    (sandbox.cwd / "libc.so.6").write_bytes(re.sub(rb" release version 2\.\d\d", banner, libc))
    look = report(start(sandbox, "stranded", env={"LD_LIBRARY_PATH": sandbox.cwd}).pid)
    assert (look["health"], look["findings"], look["heap"]) == ("inconclusive", None, None)
    assert ledger(look)["retained"] is look["totals"]["live_bytes"] is None
    assert reason in unseen(look)["free_lists"]


def test_a_check_that_may_not_read_the_heap_fails(stranded, sandbox):
    refuse = [
        "-o",
        "/dev/null",
        "-P",
        f"/proc/{stranded.pid}/mem",
        "-e",
        "inject=openat:error=EACCES",
    ]
    done = run("strace", *refuse, TOOL, "report", "--check", stranded.pid, status=1)
    assert "may not read the process's memory: that takes root" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be another user")
def test_another_users_process_is_refused(stranded, sandbox):
    tool = sandbox.public_copy(TOOL)
    done = sandbox.run(tool, "report", stranded.pid, traced=False, user="nobody", status=1)
    assert re.search(r"another user's.*as root", done.stderr)


@pytest.mark.parametrize("backend", sorted({"jemalloc", "mimalloc"} & set(BACKENDS)))
def test_another_allocators_heap_is_not_observed(sandbox, backend):
    host = start(sandbox, "emptied", backend=backend)
    done = malltrace("report", "--json", "--types", "--check", host.pid)
    look = json.loads(done.stdout)
    assert look["health"] == "inconclusive"
    assert [ledger(look)[row] for row in ("live", "retained", "fragmented")] == [None] * 3
    assert look["types"] is look["rss"]["least_free_bytes"] is None
    assert "no types can be named" in done.stderr
    assert ("trim --dry-run" in unseen(look)["no_owners"]) == (backend == "jemalloc")


def test_tcmalloc_counts_its_free_pages(sandbox):
    env = {"TCMALLOC_RELEASE_RATE": 0}
    host = start(sandbox, "emptied", backend="tcmalloc", env=env)
    look, spans = report(host.pid), int(re.search(r"spans (\d+)", host.stdout)[1])
    assert found(look) == [("allocator-retention", "warning")]
    assert 0.95 * spans <= look["rss"]["least_free_bytes"] <= ledger(look)["retained"] <= spans
    assert ledger(look)["live"] is None
    full = report(start(sandbox, "full", backend="tcmalloc", env=env).pid)
    assert (full["health"], ledger(full)["retained"] < 2 * MIB) == ("inconclusive", True)


def test_types_are_named_only_when_asked(objects):
    assert report(objects.pid)["types"] is None
    before = rollup(objects.pid)
    types = report(objects.pid, "--types")["types"]
    assert rollup(objects.pid) == before
    assert [each["name"] for each in types[:2]] == ["shop::Cache", "shop::Basket<long>"]
    assert [each["bytes"] / MIB for each in types] == pytest.approx([30, 10, 5, 3], abs=0.5)
    assert [each["objects"] for each in types] == [1] * 4
    assert types[3]["name"].startswith("A<B, A<B, B>")


def test_a_types_name_stays_text(objects):
    for flags in [], ["--json"], ["--html", "-"]:
        output = malltrace("report", "--types", *flags, objects.pid).stdout
        assert "img src=x" in output
        assert "\x1b" not in output
        assert flags[:1] != ["--html"] or "<img" not in output


@pytest.mark.parametrize("seed", range(3))
def test_a_heap_that_was_written_over_still_adds_up(sandbox, seed):
    look = report(start(sandbox, "full", seed).pid, "--types")
    assert sum(ledger(look).values()) == look["rss"]["bytes"]
    assert min(ledger(look).values()) >= 0
    assert look["heap"]["unread_bytes"] > 0


def test_a_pack_gives_the_same_report_after_the_process_has_ended(sandbox):
    host = start(sandbox, host="untraced/objects")
    live = report(host.pid, "--types")
    sandbox.malltrace("pack", "--types", host.pid)
    host.wait()
    (path,) = sandbox.cwd.glob(f"objects*.{host.pid}.packed.mtrace")
    sandbox.malltrace("pack", "-o", "again.mtrace", path)
    for packed in report(path), report(sandbox.cwd / "again.mtrace"):
        for field in "traced", "verdict", "arenas", "size_classes", "types", "heap", "backend":
            assert packed[field] == live[field]
        assert ledger(packed) == ledger(live)
    for verb in ["report"], ["report", "--html", "-"], ["dump"], ["export", "--format=prometheus"]:
        assert str(host.pid) in malltrace(*verb, path).stdout
    for verb in ["report", "--sites"], ["export", "--format=csv"], ["replay"]:
        assert "not traced" in malltrace(*verb, path, status=1).stderr


def test_a_diff_shows_what_has_grown_since_a_pack(sandbox):
    host = start(sandbox, "full")
    sandbox.malltrace("pack", "-o", "before.mtrace", host.pid)
    host.send("\n")
    host.wait_for("grown")
    diff = json.loads(sandbox.malltrace("diff", "--json", "before.mtrace", host.pid).stdout)
    changes = {row["name"]: row["change"] for row in diff["ledger"]}
    assert changes["live"] / MIB == pytest.approx(20, abs=0.2)
    assert re.match(r'RSS rose by 20.* "in use, in blocks from malloc"', diff["verdict"])


def test_a_diff_with_a_trace_says_which_side_had_none(stranded, sandbox):
    trace = sandbox.record(build("untraced/shaped_heap"), "full")
    assert "B was not traced" in " ".join(malltrace("diff", trace, stranded.pid).stdout.split())


def test_metrics_follow_the_process_to_its_end(sandbox):
    host, path = start(sandbox, "stranded"), sandbox.cwd / "m.prom"

    def metric(name):
        match = path.exists() and re.search(rf"^malltrace_{name}.* (\S+)$", path.read_text(), re.M)
        return float(match[1]) if match else None

    flags = ["--prometheus", path, "--interval=0.1"]
    watch = sandbox.start(TOOL, "watch", *flags, host.pid, traced=False)
    wait_until(lambda: metric('finding_ratio.*"allocator-retention"'), "the finding")
    assert metric('ledger_bytes.*"retained"') > 75 * MIB
    assert metric("allocations_total") is metric("peak_live_bytes") is None
    host.send("\n")
    wait_until(lambda: metric("live_bytes") > 20 * MIB, "the growth")
    host.wait()
    watch.wait()
    assert metric('state.*"running"') == metric('state.*"unfinished"') == 0


def test_a_service_has_the_findings_of_its_untraced_members(stranded):
    service = json.loads(malltrace("report", "--json", "--tree", stranded.pid).stdout)
    (process,) = service["service"]["processes"]
    assert (service["health"], found(process)) == ("problem", [("allocator-retention", "warning")])


def test_a_slow_walk_shows_its_progress(sandbox):
    host = start(sandbox, "holes")
    slowly = ["-e", "trace=process_vm_readv", "-e", "inject=process_vm_readv:delay_enter=3000"]
    ours, theirs = pty.openpty()
    command = ["strace", "-o", "/dev/null", *slowly, TOOL, "report", str(host.pid)]
    subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env={"TERM": "xterm"}, check=True
    )
    assert re.search(rb"\r\[#* *\] +\d+% reading the heap", os.read(ours, 4096))
    os.close(ours)
    os.close(theirs)
