"""A mariadbd under sysbench fails no query, however often it is trimmed or the tool is killed."""

import json
import os
import platform
import signal

import pytest

from harness import mariadb, sysbench
from killer import killed_at_every_step
from rig import LIBRARIES, TOOL, run, wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="trim needs x86-64")

ENGINE = mariadb.innodb(pool_mib=32)
TABLES = sysbench.Tables(count=2, rows=5000)
USER = "mysql" if os.geteuid() == 0 else None
# Sorts and temporary tables, and writes that cannot deadlock, so that no error is forgiven.
LOADS = ("oltp_read_only", "oltp_update_non_index")


def await_queries(server):
    def counts():
        rows = server.sql("SHOW GLOBAL STATUS WHERE variable_name IN ('Com_commit', 'Com_update')")
        return [int(row.split()[1]) for row in rows.splitlines()]

    before = counts()
    wait_until(lambda: min(map(int.__sub__, counts(), before)) > 20, "both loads to go on")


@pytest.mark.parametrize(
    ("allocator", "trims", "stride"),
    [
        ("glibc", 20, 23),
        ("jemalloc", 20, 23),
        pytest.param("glibc", 1000, 1, marks=pytest.mark.slow),
        pytest.param("jemalloc", 1000, 1, marks=pytest.mark.slow),
    ],
)
def test_no_query_fails(sandbox, allocator, trims, stride):
    data = sandbox.cwd / "data"
    mariadb.install(data, ENGINE)
    if USER:
        run("chown", "-R", USER, data)
    prefix = ["env", f"LD_PRELOAD={LIBRARIES.get(allocator, '')}"]
    with mariadb.running(data, ENGINE, prefix, user=USER) as server:
        server.sql("CREATE DATABASE sbtest")
        run(*sysbench.command(server, TABLES, LOADS[0], "prepare"))
        flags = ["--threads=3", "--time=0", "--mysql-ignore-errors=", "run"]
        loads = [
            sandbox.start(*sysbench.command(server, TABLES, load, *flags), traced=False)
            for load in LOADS
        ]
        await_queries(server)

        tool = sandbox.start(TOOL, "trim", "--json", "--every=1ms", server.pid, traced=False)
        wait_until(lambda: tool.stdout.count("\n") > trims or tool.status, "the trims", 60 + trims)
        assert tool.status is None, tool
        tool.signal(signal.SIGTERM)
        results = list(map(json.loads, tool.wait().stdout.splitlines()))
        assert {result["allocator"] for result in results} == {allocator}
        assert sum(result["released_bytes"] for result in results) > 0
        kills = list(killed_at_every_step(sandbox, "trim", server.pid, stride=stride))
        assert len(kills) > 50 // stride

        await_queries(server)
        for load in loads:
            assert load.status is None, load
            assert "FATAL" not in load.stdout + load.stderr
            load.kill()
        assert server.sql("CHECK TABLE sbtest.sbtest1, sbtest.sbtest2").count("status\tOK") == 2
        server.stop()
    print(f"{len(results)} trims and {len(kills)} kills")
