"""Redis, PostgreSQL and a JVM, each of which forks or maps memory in its own way."""

import pytest

from rig import TOOL, report, run
from rig.programs import SOURCES
from rig.servers import Postgres, Redis

FILL = "for i = 1, 30000 do redis.call('set', i, string.rep('x', 1000)) end"


def test_redis_saves_in_a_fork_child(sandbox):
    server = Redis(sandbox)
    server.ask("eval", FILL, 0)
    server.ask("bgsave")
    server.process.wait_for("Background saving terminated with success")
    parent = sandbox.trace_of(server.pid)
    (child,) = map(report, set(sandbox.traces()) - {parent})
    assert child["process"]["state"] == "exited"
    for summary in child, report(parent):
        assert summary["backend"]["name"] == "jemalloc"
        assert 30e6 < summary["totals"]["live_bytes"] < 40e6
    server.ask("shutdown")
    server.process.wait()
    assert "30000 keys read" in run("redis-check-rdb", sandbox.cwd / "dump.rdb").stdout


def test_run_follows_a_daemon(sandbox):
    server = Redis(sandbox, "--daemonize", "yes", prefix=(TOOL, "run", "--"), traced=False)
    server.ask("eval", FILL, 0)
    assert server.process.status is None
    server.ask("shutdown")
    server.process.wait()
    summary = report(sandbox.cwd / f"redis-server.{server.pid}.mtrace")
    assert summary["process"]["state"] == "exited"
    assert summary["totals"]["peak_live_bytes"] > 30e6


def test_postgresql_has_a_trace_for_each_connection(sandbox):
    server = Postgres(sandbox)
    query = (
        "SELECT pg_backend_pid(), length(string_agg(i::text, '')) FROM generate_series(1, 99999) i"
    )
    answers = [server.sql(query).split("|") for _ in range(5)]
    server.stop()
    for pid, length in answers:
        summary = report(sandbox.trace_of(pid))
        assert (length, summary["process"]["state"]) == ("488889", "exited")
        assert summary["totals"]["peak_live_bytes"] > 3e6


@pytest.mark.parametrize(
    ("backend", "sample"), [("glibc", "1"), pytest.param("jemalloc", None, marks=pytest.mark.slow)]
)
def test_jvm_runs_as_untraced(sandbox, backend, sample):
    command = ["java", "-Xmx256m", "-XX:-UsePerfData", SOURCES / "process/Allocate.java"]
    untraced = sandbox.run(*command, backend=backend, traced=False, status=6)
    traced = sandbox.run(*command, backend=backend, env={"MALLTRACE_SAMPLE": sample}, status=6)
    assert (traced.stdout, traced.stderr) == (untraced.stdout, untraced.stderr)
    summary = max(map(report, sandbox.traces()), key=lambda each: each["totals"]["allocations"])
    assert summary["process"]["state"] == "exited"
    assert summary["totals"]["requested_bytes"] > 5000 * 20_000
