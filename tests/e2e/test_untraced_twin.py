"""The MyRocks bloat on a server that was started without the shim, against its traced twin."""

import contextlib
import functools
import os
import pwd
import shutil
import subprocess

import pytest

from harness import mariadb, myrocks, sysbench
from rig import SHIM, malltrace, report, run

pytestmark = pytest.mark.slow

ENGINE = mariadb.myrocks(64)
TABLES = sysbench.Tables(2, 300_000)
USER = "mysql" if os.geteuid() == 0 else pwd.getpwuid(os.geteuid()).pw_name
MIB = 1 << 20


@pytest.fixture(scope="module")
def dataset(module_sandbox):
    with sysbench.dataset(module_sandbox.cwd / "data", ENGINE, TABLES):
        yield module_sandbox.cwd / "data"


def twins(sandbox, dataset, load, *variables):
    """The reports on a traced and an untraced server under the same load."""
    shim = [f"LD_PRELOAD={sandbox.public_copy(SHIM)}", f"MALLTRACE_DIR={sandbox.trace_dir}"]
    for name, preload in ("traced", shim), ("untraced", []):
        data = shutil.copytree(dataset, sandbox.cwd / name)
        run("chown", "-R", USER, data)
        prefix = ["env", *variables, *preload]
        with mariadb.running(data, ENGINE, prefix, user=USER) as server, load(server):
            assert run("ps", "-o", "user=", server.pid).stdout.strip() == USER
            malltrace("report", "--check", server.pid, status=3)
            yield report(server.pid, "--types")


def ledger(summary):
    return {row["name"]: row["bytes"] / MIB for row in summary["rss"]["ledger_at_end"]}


def assert_same_finding(traced, untraced):
    for row, mib in ledger(untraced).items():
        print(f"{row:18} {ledger(traced)[row]:7.1f} MiB traced {mib:7.1f} untraced")
    print(*untraced["verdict"], sep="\n")
    assert untraced["traced"] is False
    for summary in traced, untraced:
        first = summary["findings"][0]
        assert (first["id"], first["severity"]) == ("allocator-retention", "warning")
        assert "stranded in glibc's" in first["summary"]
    assert untraced["restart"]["setting"] == traced["restart"]["setting"]
    live = traced["totals"]["live_bytes"]
    assert untraced["totals"]["live_bytes"] == pytest.approx(live, rel=0.05)
    assert untraced["types"][0]["name"] == "rocksdb::LRUCacheShard"
    assert untraced["types"][0]["bytes"] == pytest.approx(ENGINE.cache_bytes, rel=0.1)


# The point selects decide which arenas can shrink, so with them two runs of one server differ by a
# tenth of RSS. Without them, and with an arena for each thread, a run can be repeated.
def test_the_scans_give_the_same_finding_and_ledger(sandbox, dataset):
    @contextlib.contextmanager
    def scans(server):
        for scan in range(myrocks.ROUNDS):
            client = server.client("--unbuffered", "sbtest")
            connection = sandbox.start(*client, traced=False, stdin=subprocess.PIPE)
            connection.send(f"SELECT COUNT(c), MAX(c) FROM sbtest{scan % TABLES.count + 1};\n")
            connection.wait_for(str(TABLES.rows))
        yield

    traced, untraced = twins(sandbox, dataset, scans, "MALLOC_ARENA_MAX=64")
    assert_same_finding(traced, untraced)
    rss = sum(ledger(traced).values())
    assert sum(ledger(untraced).values()) == pytest.approx(rss, rel=0.05)
    assert ledger(untraced) == pytest.approx(ledger(traced), abs=0.05 * rss)


def test_the_whole_load_gives_the_same_finding(sandbox, dataset):
    load = functools.partial(myrocks.load, tables=TABLES, scans=True)
    assert_same_finding(*twins(sandbox, dataset, load))
