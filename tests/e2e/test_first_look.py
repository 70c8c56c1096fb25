"""`report PID` on a process that is not traced."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import mariadb
from rig import LIBRARIES, SHIM, TOOL, build, malltrace, report, run
from rig.mounts import UNSHARE, can_mount

MIB = 1 << 20


def start(sandbox, *command, **options):
    options = {"traced": False, "stdin": subprocess.PIPE, **options}
    return sandbox.start(*command, **options).wait_for("ready")


def kinds(look):
    return {row["name"]: row["bytes"] / MIB for row in look["rss"]["mappings"]}


def anonymous_kib(pid):
    return re.search(r"Anonymous: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]


@pytest.fixture(params=[[], ["setarch", "--addr-compat-layout"]], ids=["downwards", "upwards"])
def layout(request):
    """What to put before a command to have its libraries mapped in either direction."""
    if run(*request.param, "true", status=None).status:
        pytest.skip("this system does not let a process choose its layout")
    return request.param


@pytest.fixture(scope="module")
def known(module_sandbox):
    return start(module_sandbox, build("untraced/known_layout"))


def test_rss_is_split_by_kind_of_mapping(known):
    look = report(known.pid)
    found = kinds(look)
    assert found["arena_heaps"] == pytest.approx(150.6, abs=4)
    assert found["anonymous"] == pytest.approx(20, abs=0.5)
    assert found["shared"] == 6
    assert found["static_data"] == pytest.approx(12.1, abs=0.2)
    assert 6 <= found["stacks"] <= 12.5  # huge pages can fill each stack
    rollup = Path(f"/proc/{known.pid}/smaps_rollup").read_text()
    assert sum(found.values()) * 1024 == int(re.search(r"Rss: +(\d+)", rollup)[1])
    ledger = look["rss"]["ledger"]
    assert sum(row["bytes"] or 0 for row in ledger) == look["rss"]["ledger_rss_bytes"]


def test_each_arena_has_its_heaps_threads_and_free_memory(known):
    arenas = sorted(report(known.pid)["arenas"], key=lambda arena: -arena["resident_bytes"])
    assert [(arena["main"], arena["heaps"], arena["threads"]) for arena in arenas] == [
        (False, 2, 1),
        (False, 1, 1),
        (False, 1, 1),
        (True, 1, 1),
    ]
    for arena, resident, free in zip(arenas, (100, 40, 10), (0, 36, 5), strict=False):
        assert arena["resident_bytes"] / MIB == pytest.approx(resident, abs=0.6)
        assert arena["least_free_bytes"] / MIB == pytest.approx(free, abs=0.3)


def test_what_takes_a_trace_is_null(known):
    look = report(known.pid)
    assert look["traced"] is False
    counted = {name for name, value in look["totals"].items() if value is not None}
    assert counted == {"live_bytes", "live_blocks"}
    assert set(look["madvise"].values()) == {None}
    assert [look[key] for key in ("lifetimes", "sites")] == [None] * 2
    assert {row["allocations"] for row in look["size_classes"]} == {None}


def test_the_text_leads_with_the_answer_and_ends_with_the_next_start(known):
    text = malltrace("report", known.pid).stdout
    assert re.search(r"allocator glibc 2\.\d+ \(4 arenas\), not traced", " ".join(text.split()))
    assert re.search(r"glibc holds 41(\.\d)? MiB", text.split("\n\n")[1])
    assert "Not observed: who allocated" in text
    assert f"LD_PRELOAD={SHIM} known_layout ..." in text


def test_the_process_is_neither_stopped_nor_grown(known, sandbox):
    before = anonymous_kib(known.pid)
    calls = "ptrace,kill,tgkill,pidfd_send_signal,process_vm_writev,openat"
    only_calls = ["-e", calls, "-e", "signal=none"]
    run("strace", "-o", sandbox.cwd / "calls", *only_calls, TOOL, "report", known.pid)
    lines = (sandbox.cwd / "calls").read_text().splitlines()[:-1]
    assert any(f"/proc/{known.pid}/smaps" in line for line in lines)
    assert all(line.startswith("openat") and "O_RDONLY" in line for line in lines)
    assert anonymous_kib(known.pid) == before


def test_without_the_memory_heaps_are_known_by_their_shape(known, sandbox):
    log = sandbox.cwd / "calls"
    refuse = ["-P", f"/proc/{known.pid}/mem", "-e", "inject=openat:error=EACCES"]
    look = json.loads(run("strace", "-o", log, *refuse, TOOL, "report", "--json", known.pid).stdout)
    assert look["arenas_are_heaps"]
    assert look["rss"]["least_free_bytes"] is None
    assert len(look["arenas"]) == 5
    assert kinds(look)["arena_heaps"] == kinds(report(known.pid))["arena_heaps"]


def test_a_preloaded_allocator_is_named(sandbox, backend):
    look = report(start(sandbox, build("untraced/known_layout"), backend=backend).pid)
    assert look["backend"]["name"] == backend
    assert bool(look["arenas"]) == (backend == "glibc")
    found = kinds(look)
    assert found["arena_heaps"] + found["brk_heap"] + found["anonymous"] > 125
    assert found["static_data"] + found["stacks"] < 28


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([LIBRARIES["jemalloc"]], ("jemalloc", False, None)),
        (["-lc", "-Wl,--no-as-needed", LIBRARIES["tcmalloc"]], ("glibc", False, None)),
        ([f'-DLOAD_LATER="{LIBRARIES["tcmalloc"]}"'], ("glibc", False, None)),
        (["-DOWN_MALLOC", "-DSIGNATURE=mallctl"], ("jemalloc", True, None)),
        (["-DSIGNATURE=je_mallctl"], ("glibc", False, "jemalloc")),
        (["-static", "-s"], (None, True, None)),
    ],
)
def test_an_allocator_that_comes_with_the_program(sandbox, layout, flags, expected):
    found = report(start(sandbox, *layout, build("untraced/waits", *flags)).pid)["backend"]
    assert (found["name"], found["built_in"], found["beside"]) == expected


def test_the_heap_of_an_allocator_beside_glibc_is_not_called_in_use(sandbox):
    look = report(
        start(sandbox, build("untraced/known_layout", "-Wl,--defsym,je_mallctl=main")).pid
    )
    assert ("bypassed", "note") in [(each["id"], each["severity"]) for each in look["findings"]]
    assert [row["name"] for row in look["rss"]["ledger"] if row["bytes"] is None] == [
        "program_mappings"
    ]
    assert "in use" not in look["verdict"][0]


def test_an_allocator_preloaded_through_a_link_of_another_name(sandbox, layout):
    link = sandbox.cwd / "heap.so"
    link.symlink_to(LIBRARIES["mimalloc"])
    host = start(sandbox, *layout, build("untraced/waits"), env={"LD_PRELOAD": link})
    assert report(host.pid)["backend"]["name"] == "mimalloc"


def test_an_allocator_preloaded_for_the_whole_system(sandbox):
    if not can_mount():
        pytest.skip("this system does not let a user make a mount namespace")
    script = f"""mount -t tmpfs none /etc
        printf '# {LIBRARIES["jemalloc"]}\\n{LIBRARIES["tcmalloc"]}\\n' >/etc/ld.so.preload
        mkfifo input output; {build("untraced/waits")} <input >output & exec 3>input; read _ <output
        {TOOL} report --json $!"""
    look = json.loads(sandbox.run(*UNSHARE, "sh", "-c", script, traced=False).stdout)
    assert look["backend"]["name"] == "tcmalloc"


@pytest.mark.parametrize(
    ("cgroup", "unit"),
    [
        ("0::/system.slice/shop.service", "shop.service"),
        ("4:memory:/\n1:name=systemd:/system.slice/shop.service/worker\n0::/", "shop.service"),
        ("0::/user.slice/user@1000.service/app.slice/terminal.scope", None),
        ("0::/system.slice/cron.service", None),
    ],
)
def test_a_service_gets_its_drop_in(sandbox, cgroup, unit):
    if not can_mount():
        pytest.skip("this system does not let a user make a mount namespace")
    program = build("untraced/waits")
    (sandbox.cwd / "shop.service").write_text(f"[Service]\nExecStart={program}\n")
    (sandbox.cwd / "cron.service").write_text("[Service]\nExecStart=/bin/true\n")
    (sandbox.cwd / "cgroup").write_text(cgroup + "\n")
    script = f"""mkfifo input output; {program} <input >output & exec 3>input; read _ <output
        mount --bind cgroup /proc/$!/cgroup && {TOOL} report --json $!"""
    env = {"SYSTEMD_UNIT_PATH": sandbox.cwd}
    output = sandbox.run(*UNSHARE, "sh", "-c", script, traced=False, env=env).stdout
    next_start = json.loads(output)["next_start"]
    assert next_start["unit"] == unit
    assert next_start["recipe"]["kind"] == ("drop-in" if unit else "command")


def test_an_allocator_is_named_and_kept_when_the_variables_are_overwritten(sandbox, layout):
    program = build("untraced/waits", "-DOVERWRITE_ENVIRONMENT")
    look = report(start(sandbox, *layout, program, backend="jemalloc").pid)
    assert look["backend"]["name"] == "jemalloc"
    assert f"{SHIM}:{LIBRARIES['jemalloc']}" in look["next_start"]["recipe"]["lines"][0]


def test_a_name_stays_text_and_arguments_stay_out(sandbox):
    program = sandbox.cwd / "a\x1b[2Jb"
    program.symlink_to(build("untraced/waits"))
    pid = start(sandbox, program, "--password=hunter2").pid
    for flags in ([], ["--json"]):
        output = malltrace("report", *flags, pid).stdout
        assert "[2Jb" in output
        assert "\x1b" not in output
        assert "hunter2" not in output


def test_a_process_that_has_ended_is_an_error():
    child = subprocess.Popen(["true"])
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    assert str(child.pid) in malltrace("report", child.pid, status=1).stderr
    child.wait()


def test_a_real_server(sandbox):
    engine = mariadb.Engine("aria", 0, ("--innodb=OFF", "--default-storage-engine=aria"))
    mariadb.install(sandbox.cwd / "data", engine)
    with mariadb.running(sandbox.cwd / "data", engine) as server:
        server.sql(
            "SET max_heap_table_size = 1000000000; CREATE DATABASE d; USE d;"
            "CREATE TABLE t (c CHAR(200)) ENGINE=MEMORY SELECT seq AS c FROM seq_1_to_300000"
        )
        table_bytes = int(server.sql("SHOW TABLE STATUS FROM d").split("\t")[6])
        look = report(server.pid)
        assert server.sql("SELECT COUNT(*) FROM d.t") == "300000"
    assert (look["process"]["name"], look["backend"]["name"]) == ("mariadbd", "glibc")
    assert sum(arena["threads"] for arena in look["arenas"]) <= look["process"]["threads"]
    found = kinds(look)
    assert found["arena_heaps"] + found["anonymous"] > table_bytes / MIB > 50
    assert len(look["arenas"]) > 1
    assert look["totals"]["live_bytes"] > table_bytes
    assert found["static_data"] > 5
    assert look["health"] == "inconclusive"
