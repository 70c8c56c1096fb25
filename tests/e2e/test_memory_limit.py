"""The memory limit: a warning in time, and a post-mortem that claims no more than it can show."""

import json
import os
import re
import signal

import pytest

import cgroups
from harness import mariadb
from harness.command import BenchError
from puppet import Puppet
from rig import BUILD, SHIM, TOOL, build, malltrace, report, run, wait_until
from rig.mounts import UNSHARE, can_mount

MIB = 1 << 20


def filler(sandbox, cgroup):
    return Puppet(sandbox, *cgroup.prefix(), program=build("service/filler"))


def limit_finding(target):
    return next((each for each in report(target)["findings"] if each["id"] == "memory-limit"), None)


def last_trace(sandbox, pid):
    (trace,) = (
        each for each in sandbox.traces_of(pid) if not each.name.startswith(("sh.", "env."))
    )
    return trace


@pytest.mark.slow
def test_it_warns_while_there_is_time_and_says_how_much(sandbox):
    with cgroups.limited(400) as cgroup:
        host = filler(sandbox, cgroup).do("20")
        assert report(host.pid)["memory_limit"]["limit_bytes"] == 400 * MIB
        assert limit_finding(host.pid) is None
        host.process.send("slowly 300\n")
        finding = wait_until(lambda: limit_finding(host.pid), "the warning", timeout=130)
        result = report(host.pid)
    assert result["memory_limit"]["anon_bytes"] < 250 * MIB
    assert finding["severity"] == "critical"
    assert finding["measures"]["room_bytes"] == pytest.approx(
        400 * MIB - result["memory_limit"]["anon_bytes"], rel=0.2
    )
    assert finding["measures"]["time_left_ns"] > 0.7e9 * finding["measures"]["room_bytes"] / (
        2.5 * MIB
    )
    assert re.search(
        r"That leaves \d+ MiB, which at \d+ MiB a minute last about", finding["summary"]
    )


@pytest.mark.slow
def test_a_young_process_is_warned_from_half_of_its_limit(sandbox):
    with cgroups.limited(300) as cgroup:
        host = filler(sandbox, cgroup)
        host.process.send("240\n")
        finding = wait_until(lambda: limit_finding(host.pid), "the warning", timeout=130)
    assert finding["measures"]["room_bytes"] > 60 * MIB
    assert finding["measures"]["time_left_ns"] > 0


def test_page_cache_that_fills_the_limit_is_no_danger(sandbox):
    with cgroups.limited(64) as cgroup:
        host = filler(sandbox, cgroup).do("20")
        run(
            *cgroup.prefix(),
            "dd",
            "if=/dev/zero",
            f"of={BUILD}/cache-{host.pid}",
            "bs=1M",
            "count=100",
            "oflag=dsync",
        )
        limit, finding = report(host.pid)["memory_limit"], limit_finding(host.pid)
        (BUILD / f"cache-{host.pid}").unlink()
    assert limit["used_bytes"] > 56 * MIB
    assert limit["cache_bytes"] > 30 * MIB
    assert finding is None


def test_a_kill_near_the_limit_is_not_called_an_oom_kill(sandbox):
    with cgroups.limited(48) as cgroup:
        host = filler(sandbox, cgroup).do("43")
        assert limit_finding(host.pid)["severity"] != "note"
        host.process.kill()
        result = report(last_trace(sandbox, host.pid))
    assert result["verdict"][0].startswith("Killed or crashed")
    assert "48" in result["verdict"][0]
    assert not result["memory_limit"]["oom_killed"]
    assert "OOM" not in " ".join(result["verdict"])


def test_a_kill_that_only_the_cgroup_counted(sandbox):
    """As a user who may not read the kernel's log finds it."""
    with cgroups.limited(48) as cgroup:
        host = filler(sandbox, cgroup)
        host.process.send("100\n")
        host.end(-signal.SIGKILL)
        refuse = ["strace", "-o", os.devnull, "-P", "/dev/kmsg", "-e", "inject=openat:error=EPERM"]
        command = [*refuse, TOOL, "report", "--json", last_trace(sandbox, host.pid)]
        counted = json.loads(run(*command).stdout)
        packed = sandbox.cwd / "ticket.mtrace"
        run(*refuse, TOOL, "pack", "-o", packed, command[-1])
    assert counted["verdict"][0].startswith("Killed by the OOM killer at its memory limit")
    assert "filled_block" in counted["verdict"][1]
    assert counted["memory_limit"]["oom_kills"] == 1
    assert "OOM" not in " ".join(json.loads(run(*command).stdout)["verdict"])  # the count is gone
    assert json.loads(run(*command[:-1], packed).stdout)["verdict"][:2] == counted["verdict"][:2]


def test_version_2_on_files_as_the_kernel_documents_them(sandbox):
    if not can_mount():
        pytest.skip("this system does not let a user make a mount namespace")
    files = {
        "db.slice/memory.max": 100 * MIB,
        "db.slice/memory.current": 99 * MIB,
        "db.slice/memory.stat": f"anon {90 * MIB}\nfile {5 * MIB}\n"
        f"inactive_file {3 * MIB}\nactive_file {MIB}",
        "db.slice/memory.swap.max": 0,
        "db.slice/a.service/memory.max": "max",
        "db.slice/a.service/memory.events": "low 0\nhigh 0\nmax 7\noom 2\noom_kill 2",
    }
    (sandbox.cwd / "tree/db.slice/a.service").mkdir(parents=True)
    for name, text in files.items():
        (sandbox.cwd / "tree" / name).write_text(f"{text}\n")
    (sandbox.cwd / "cgroup").write_text("0::/db.slice/a.service\n")
    script = f"""mkfifo input output; {build("memory/own_pool")} 0 30 0 0 0 wait <input >output &
        exec 3>input; read _ <output; unset LD_PRELOAD
        mount --bind cgroup /proc/$!/cgroup && mount --bind tree /sys/fs/cgroup &&
        {TOOL} report --json $!"""
    result = json.loads(sandbox.run(*UNSHARE, "sh", "-c", script).stdout)
    fields = ("limit_bytes", "used_bytes", "anon_bytes", "cache_bytes", "oom_kills")
    assert [result["memory_limit"][field] for field in fields] == [
        100 * MIB,
        99 * MIB,
        90 * MIB,
        4 * MIB,
        2,
    ]
    assert result["findings"][0]["summary"].startswith(
        "95 MiB of the memory limit of 100 MiB is taken"
    )


@pytest.mark.slow
def test_mariadb_fills_a_memory_table_until_the_oom_killer_comes(sandbox):
    engine = mariadb.innodb(128)
    mariadb.install(sandbox.cwd / "data", engine)
    with cgroups.limited(500) as cgroup:
        prefix = [
            *cgroup.prefix(),
            "env",
            f"LD_PRELOAD={SHIM}",
            f"MALLTRACE_DIR={sandbox.trace_dir}",
        ]
        with mariadb.running(sandbox.cwd / "data", engine, prefix) as server:
            server.sql(
                "CREATE DATABASE d; CREATE TABLE d.t (c CHAR(255)) CHARSET latin1; USE d;"
                "INSERT t SELECT REPEAT(seq, 40) FROM seq_1_to_500000"
            )
            with pytest.raises(BenchError):
                server.sql(
                    "SET max_heap_table_size = 4000000000; USE d;"
                    "CREATE TABLE m (c CHAR(255)) ENGINE=MEMORY CHARSET latin1;"
                    "INSERT m SELECT seq FROM seq_1_to_9000000"
                )
        trace = sandbox.trace_of(server.pid)
        result = report(trace)
        screen = " ".join(
            " ".join(
                malltrace("report", "--check", trace, status=3).stdout.splitlines()[:24]
            ).split()
        )
    assert re.match(
        r"Killed by the OOM killer at its memory limit: (4[5-9]\d|500) MiB of 500 MiB",
        result["verdict"][0],
    )
    assert re.match(r"In its last .* RSS rose by \d+ MiB", result["verdict"][1])
    assert re.search(r"in MEMORY tables .* from thread \d+", result["verdict"][1])
    assert "max_heap_table_size" in screen
    assert result["memory_limit"]["anon_bytes"] > 450 * MIB
    assert "innodb_buffer_pool_size" not in screen
