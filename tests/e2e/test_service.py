"""One report on a whole service."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import cgroups
from family import children, family
from rig import TOOL, build, malltrace, run, wait_until
from rig.mounts import UNSHARE, can_mount
from rig.servers import Postgres, Redis

MIB = 1 << 20


def service(*selection, status=0):
    return json.loads(malltrace("report", "--json", "--check", *selection, status=status).stdout)


def first_screen(*selection):
    return " ".join(" ".join(malltrace("report", *selection).stdout.splitlines()[:24]).split())


def summed_pss(pid):
    rollups = (Path(f"/proc/{each}/smaps_rollup").read_text() for each in [pid, *children(pid)])
    return sum(int(re.search(r"^Pss: +(\d+)", text, re.M)[1]) for text in rollups) * 1024


def warnings(result):
    return [found["id"] for found in result["findings"] if found["severity"] != "note"]


@pytest.fixture(scope="module")
def hoard(module_sandbox):
    return family(module_sandbox, "hoard").pid


def test_shared_memory_is_counted_once(sandbox):
    parent = family(sandbox, "calm").pid
    result = service("--tree", parent)
    whole = result["service"]
    assert result["health"] == "healthy"
    assert whole["pss_bytes"] == pytest.approx(summed_pss(parent), rel=0.02)
    assert whole["shared_bytes"] == pytest.approx(128 * MIB, rel=0.06)
    assert whole["summed_rss_bytes"] > 6 * 128 * MIB
    assert sorted(each["pid"] for each in whole["processes"]) == sorted([parent, *children(parent)])


@pytest.mark.parametrize("traced", [True, False])
def test_the_one_that_stands_out_leads(sandbox, traced):
    parent = family(sandbox, "hoard", traced=traced).pid
    result = service("--tree", parent, status=3)
    first, *rest = result["service"]["processes"]
    assert (first["pid"], warnings(first)) == (children(parent)[1], ["stands-out"])
    assert first["private_bytes"] == pytest.approx(48 * MIB, rel=0.05)
    assert first["title"].startswith("family: <b>worker</b> 1")
    assert not any(map(warnings, rest))
    assert f"pid {first['pid']} (family: " in result["verdict"][0]
    assert ("hoard_plans" in result["verdict"][0]) == traced
    service("--tree", parent, "--ignore", "stands-out")


@pytest.mark.parametrize("traced", [True, False])
def test_copy_on_write_is_told_from_data_that_was_never_shared(sandbox, traced):
    parent = family(sandbox, "rewrite", 1, traced=traced).pid
    (finding,) = (
        each
        for each in service("--tree", parent, status=3)["findings"]
        if each["severity"] != "note"
    )
    assert finding["id"] == "copy-on-write"
    assert finding["bytes_at_stake"] == pytest.approx(64 * MIB, rel=0.05)
    apart = service("--tree", family(sandbox, "separate", 2, traced=traced).pid)
    assert apart["health"] == ("healthy" if traced else "inconclusive")


def test_like_findings_are_merged(sandbox):
    parent = family(sandbox, "bloat", 4).pid
    result = service("--tree", parent, status=3)
    assert warnings(result) == ["past-peak"]
    assert sorted(result["findings"][0]["pids"]) == sorted(children(parent))
    assert result["findings"][0]["total_bytes_at_stake"] == pytest.approx(4 * 32 * MIB, rel=0.1)


def test_traced_and_untraced_processes_mix(sandbox):
    host = build("service/family")
    script = f"{host} calm 1 & env -u LD_PRELOAD {host} calm 1 & wait"
    shell = sandbox.start("sh", "-c", script)
    wait_until(lambda: shell.stdout.count("ready") == 2, "both families")
    processes = service("--tree", shell.pid)["service"]["processes"]
    assert sorted(bool(each["trace"]) for each in processes) == [False] * 2 + [True] * 3


def test_a_directory_is_a_service_while_it_runs_and_afterwards(sandbox):
    parent = family(sandbox, "hoard")
    guilty = children(parent.pid)[1]
    running = service(sandbox.trace_dir, status=3)["service"]
    assert running["pss_bytes"] == pytest.approx(summed_pss(parent.pid), rel=0.02)
    parent.kill()
    wait_until(lambda: "running" not in malltrace("list", sandbox.trace_dir).stdout, "their end")
    ended = service(sandbox.trace_dir, status=3)["service"]
    assert ended["pss_bytes"] is None
    for first in running["processes"][0], ended["processes"][0]:
        assert (first["pid"], first["title"][:23]) == (guilty, "family: <b>worker</b> 1")


def test_list_has_titles_and_rss(module_sandbox, hoard):
    rows = json.loads(malltrace("list", "--json", module_sandbox.trace_dir).stdout)["traces"]
    (row,) = (row for row in rows if row["pid"] == children(hoard)[1])
    assert row["title"].startswith("family: <b>worker</b> 1")
    assert row["rss_bytes"] == pytest.approx(178 * MIB, rel=0.03)
    assert re.search(
        r"17\d MiB .*family: <b>worker</b> 1", malltrace("list", module_sandbox.trace_dir).stdout
    )


def test_a_title_stays_text(module_sandbox, hoard):
    for verb in ["report"], ["report", "--json"], ["report", "--html=-"], ["list"]:
        output = malltrace(*verb, module_sandbox.trace_dir).stdout
        assert "[2J" in output
        assert "\x1b" not in output
    assert "<b>worker" not in malltrace("report", "--html=-", "--tree", hoard).stdout


def test_a_cgroup_by_each_of_its_names(sandbox):
    with cgroups.limited(1000) as cgroup:
        parent = family(sandbox, "calm", 2, prefix=cgroup.prefix()).pid
        lines = Path(f"/proc/{parent}/cgroup").read_text().splitlines()
        (line,) = (line for line in lines if line.endswith(cgroup.path.name))
        for name in cgroup.path, f"{cgroup.path}/", line, line.split(":")[2], line.split(":/")[1]:
            result = service("--cgroup", name)
            assert sorted(each["pid"] for each in result["service"]["processes"]) == sorted(
                cgroup.pids()
            )
            assert result["memory_limit"]["limit_bytes"] == 1000 * MIB


@pytest.mark.parametrize(
    ("name", "instance"),
    [
        ("shop-of-test", ""),
        ("shop-of-test.service", ""),
        ("store", ""),
        ("shop-of-test", "@15-main"),
        ("shop-of-test@15-main", "@15-main"),
    ],
)
def test_a_unit_by_each_of_its_names(sandbox, hoard, name, instance):
    if not can_mount():
        pytest.skip("this system does not let a user make a mount namespace")
    program = build("untraced/waits")
    (sandbox.cwd / "shop-of-test.service").write_text(f"[Service]\nExecStart={program}\n")
    (sandbox.cwd / "store.service").symlink_to("shop-of-test.service")
    (sandbox.cwd / "cgroup").write_text(
        f"0::/system.slice/shop-of-test{instance}.service/workers\n"
    )
    script = f"""mkfifo input output; {program} <input >output & exec 3>input; read _ <output
        mount --bind cgroup /proc/$!/cgroup && {TOOL} report --json --unit {name}"""
    env = {"SYSTEMD_UNIT_PATH": sandbox.cwd}
    result = json.loads(sandbox.run(*UNSHARE, "sh", "-c", script, traced=False, env=env).stdout)
    assert [each["name"] for each in result["service"]["processes"]] == ["waits"]


@pytest.mark.parametrize(
    ("selection", "status", "cause"),
    [
        (["--tree", 4194305], 1, "there is no process 4194305"),
        (["--tree", "12 13"], 1, "takes one pid"),
        (["--unit", "no-such-unit-of-test"], 1, "no process runs in a unit"),
        (["--cgroup", "/no/such/cgroup"], 1, "there is no cgroup /no/such/cgroup"),
        (["."], 1, "holds no trace"),
        (["--unit", "a", "--cgroup", "b"], 2, "name one thing"),
        (["--unit", "a", "--from", "1s"], 2, "one process"),
    ],
)
def test_a_service_that_is_not_there(sandbox, selection, status, cause):
    assert cause in sandbox.malltrace("report", *selection, status=status).stderr


def test_a_service_of_another_user(sandbox, hoard):
    if os.geteuid() != 0:
        pytest.skip("needs root, to become another user")
    command = [sandbox.public_copy(TOOL), "report", "--tree", hoard]
    assert "try again as root" in run(*command, user="nobody", status=1).stderr


def test_processes_that_come_and_go_fail_nothing(sandbox):
    parent = family(sandbox, "restless", 2, env={"MALLTRACE_KEEP": 0}).pid
    for _ in range(15):
        assert len(service("--tree", parent)["service"]["processes"]) >= 3
        assert service(sandbox.trace_dir)["service"]["pss_bytes"] > 0


def test_metrics_name_no_pid(sandbox):
    parent = family(sandbox, "hoard")
    file = sandbox.cwd / "family.prom"
    flags = ["--tree", parent.pid, "--prometheus", file, "--interval=0.2"]
    watch = sandbox.start(TOOL, "watch", *flags, traced=False)
    wait_until(file.exists, "the metrics")
    text = file.read_text()
    with file.open() as metrics:
        run("promtool", "check", "metrics", stdin=metrics)
    assert "pid=" not in text
    assert re.search(
        r'^malltrace_finding_ratio{process="family",service="--tree \d+",finding="stands-out"}',
        text,
        re.M,
    )
    pss = float(re.search(r"^malltrace_service_pss_bytes{.*} (\S+)", text, re.M)[1])
    assert pss == pytest.approx(summed_pss(parent.pid), rel=0.02)
    parent.signal(signal.SIGKILL)
    parent.wait(status=-signal.SIGKILL)
    watch.wait()
    assert re.search(r'state="running"} 0$', file.read_text(), re.M)


@pytest.mark.slow
def test_a_thousand_processes_in_little_memory(sandbox):
    parent = family(sandbox, "crowd", 999).pid
    done = run("time", "-f", "%M", TOOL, "report", "--json", "--tree", parent)
    assert len(json.loads(done.stdout)["service"]["processes"]) == 1000
    assert int(done.stderr.split()[-1]) * 1024 < 300e6


def test_postgresql_with_one_backend_full_of_plans(sandbox):
    server = Postgres(sandbox)
    run(*server.pgbench("--initialize", "--scale=3"))
    sessions = [
        sandbox.start(*server.client(), traced=False, stdin=subprocess.PIPE) for _ in range(30)
    ]
    for session in sessions:
        session.send("SELECT 'pid', pg_backend_pid(), sum(abalance) FROM pgbench_accounts;\n")
        session.wait_for("pid|")
    assert service("--tree", server.pid)["health"] == "healthy"

    query = "SELECT * FROM pgbench_accounts JOIN pgbench_branches USING (bid) WHERE aid ="
    guilty = sessions[7]
    guilty.send("".join(f"PREPARE s{i} AS {query} -{i}; EXECUTE s{i};\n" for i in range(4000)))
    guilty.send("SELECT 'prepared';\n")
    pid = int(guilty.wait_for("prepared", timeout=300).stdout.split("|")[1])
    result = service("--tree", server.pid, status=3)
    first, *rest = result["service"]["processes"]
    assert result["service"]["pss_bytes"] == pytest.approx(summed_pss(server.pid), rel=0.05)
    assert first["pid"] == pid
    assert not any(map(warnings, rest))
    screen = first_screen("--tree", server.pid)
    assert f"times the usual: pid {pid} (postgres: test postgres [local] idle)" in screen
    assert "most of all in prepared plans" in screen
    assert "DEALLOCATE" in first_screen(pid)
    server.stop()


def test_redis_written_to_while_it_saves(sandbox):
    server = Redis(sandbox, "--enable-debug-command", "yes", "--rdb-key-save-delay", 1000)
    server.ask("debug", "populate", 150_000, "key", 1000)
    server.ask("bgsave")
    assert "copy-on-write" not in warnings(service("--tree", server.pid))
    before = summed_pss(server.pid)
    server.ask("eval", "for i = 0, 149999 do redis.call('setrange', 'key:' .. i, 0, 'x') end", 0)
    result = service("--tree", server.pid, status=3)
    assert result["findings"][0]["id"] == "copy-on-write"
    assert result["findings"][0]["bytes_at_stake"] == pytest.approx(
        summed_pss(server.pid) - before, rel=0.1
    )
    assert result["service"]["pss_bytes"] == pytest.approx(summed_pss(server.pid), rel=0.05)
    assert "Copy-on-write has added" in first_screen("--tree", server.pid)
    assert f"report --tree {server.pid}" in malltrace("report", server.pid).stdout
