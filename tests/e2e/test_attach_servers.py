"""Attaching to a mariadbd under sysbench: it fails no query, and a later leak is found."""

import platform
import subprocess
import time

import pytest

from attaching import attach, detach, kill_at_every_step
from loaded_server import USER, loaded_server
from rig import report, wait_until
from rig.advice import findings

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="attach needs x86-64")


def await_calls(trace):
    wait_until(lambda: report(trace)["totals"]["frees"] > 100, "the server's calls")


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
@pytest.mark.parametrize(
    ("cycles", "stride"),
    [(4, 61), pytest.param(200, 1, marks=pytest.mark.slow)],
    ids=["few", "all"],
)
def test_no_query_fails(sandbox, allocator, cycles, stride):
    with loaded_server(sandbox, allocator, threads=2) as server:
        for _ in range(cycles):
            trace = attach(sandbox, server.pid)
            await_calls(trace)
            assert detach(sandbox, server.pid) == trace
            assert USER in (None, trace.owner())
        result = report(trace)
        assert (result["process"]["state"], result["backend"]["name"]) == ("detached", allocator)
        assert result["totals"]["live_bytes"] == pytest.approx(
            result["process"]["attached"]["older_bytes"], rel=0.5
        )
        kills = kill_at_every_step(sandbox, server.pid, stride)
        assert kills > 100 // stride
        assert "malltrace" not in (server.work / "server.log").read_text()
    print(f"{cycles} cycles and {kills} kills")


@pytest.mark.slow
@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_a_leak_that_begins_after_the_attach_is_found(sandbox, allocator):
    """One client keeps preparing statements, and closes none."""
    query = "SELECT * FROM sbtest1 a JOIN sbtest2 b USING (id) WHERE a.k ="
    with loaded_server(sandbox, allocator, threads=1) as server:
        trace = attach(sandbox, server.pid)
        await_calls(trace)
        assert "live-growth" not in findings(server.pid)
        client = sandbox.start(*server.client("sbtest"), traced=False, stdin=subprocess.PIPE)
        finding, names = None, iter(range(15000))
        while not finding:
            for _ in range(20):
                client.send(
                    "".join(f"PREPARE s{next(names)} FROM '{query} 1';\n" for _ in range(10))
                )
                time.sleep(0.05)
            finding = findings(server.pid).get("live-growth")
        result = report(detach(sandbox, server.pid), "--sites")
    print(finding["summary"], finding["evidence"])
    assert (
        "prepared statements" in finding["evidence"].split("The growth is in:\n")[1].splitlines()[0]
    )
    site = max((site for site in result["sites"] if site["frames"]), key=lambda s: s["live_bytes"])
    assert "mysql_sql_stmt_prepare" in str(site["frames"])
