"""The guilty connection and the setting, on the servers as they are shipped."""

import contextlib
import dataclasses
import json
import re
import subprocess

import pytest

from harness import mariadb
from rig import SHIM, malltrace, report, upstream

pytestmark = pytest.mark.slow

MIB = 1 << 20
COLUMNS = ", ".join(f"c{i} VARCHAR(100)" for i in range(20))


@contextlib.contextmanager
def started(sandbox, product, *options):
    engine = mariadb.innodb(32)
    if product == "mysql":
        engine = dataclasses.replace(engine, mysqld=str(upstream.mysqld()))
    prefix = ["env", f"LD_PRELOAD={SHIM}", f"MALLTRACE_DIR={sandbox.trace_dir}"]
    mariadb.install(sandbox.cwd / "data", engine)
    with mariadb.running(sandbox.cwd / "data", engine, prefix, options) as server:
        server.sql("CREATE DATABASE d")
        yield server
        server.kill()


def session(sandbox, server, statements):
    """A client that stays connected once it has run them. Its output starts with its id."""
    client = sandbox.start(*server.client("--unbuffered", "d"), traced=False, stdin=subprocess.PIPE)
    client.send(f"SELECT CONNECTION_ID(); {statements} SELECT 'idle';\n")
    return client


def first_screen(*arguments):
    return " ".join(" ".join(malltrace("report", *arguments).stdout.splitlines()[:24]).split())


@pytest.mark.parametrize("product", ["mariadb", "mysql"])
def test_one_client_leaves_its_statements_prepared(sandbox, product):
    query = "SELECT * FROM t a JOIN t b USING (id) WHERE a.id ="
    with started(sandbox, product) as server:
        server.sql(f"CREATE TABLE d.t (id INT PRIMARY KEY, {COLUMNS})")
        for _ in range(4):
            session(sandbox, server, f"PREPARE s FROM '{query} 1';").wait_for("idle")
        before = sandbox.cwd / "before.mtrace"
        malltrace("pack", "-o", before, server.pid)
        assert "prepared statements" not in first_screen(server.pid)
        statements = "".join(f"PREPARE s{i} FROM '{query} {i}';\n" for i in range(12000))
        guilty = session(sandbox, server, statements).wait_for("idle", timeout=300)

        result, screen = report(server.pid), first_screen(server.pid)
        find = re.search(r"To find that connection: (SELECT \* FROM .*? = (\d+))", screen)
        column = "PROCESSLIST_ID" if product == "mysql" else "ID"
        assert server.sql(find[1].replace("*", column)) == guilty.stdout.split()[0]
        since = f"--from={report(before)['process']['duration_ns']}ns"
        window = malltrace("report", since, server.pid).stdout
        changed = json.loads(malltrace("diff", "--json", before, server.pid).stdout)["callers"][0]
    assert result["health"] == "problem"
    assert result["threads"][0]["tid"] == int(find[2])
    assert result["threads"][0]["live_bytes"] > 300 * MIB
    assert "in prepared statements" in screen
    assert "max_prepared_stmt_count" in screen
    assert not any(caller["name"].startswith("MEM_ROOT::") for caller in result["callers"])
    assert changed["change"] > 100 * MIB
    assert changed["name"] in window.split("WHO CHANGED")[1].split("\n\n")[0]


@pytest.mark.parametrize("product", ["mariadb", "mysql"])
def test_eight_connections_open_two_thousand_tables(sandbox, product):
    options = [
        "--table-open-cache=20000",
        "--table-definition-cache=4000",
        "--open-files-limit=50000",
        "--innodb-file-per-table=OFF",
    ]
    with started(sandbox, product, *options) as server:
        create = "".join(
            f"CREATE TABLE t{i} (id INT PRIMARY KEY, {COLUMNS});\n" for i in range(2000)
        )
        session(sandbox, server, create).wait_for("idle", timeout=900)
        reads = "".join(f"SELECT * FROM t{i} a, t{i} b;\n" for i in range(2000))
        for client in [session(sandbox, server, reads) for _ in range(8)]:
            client.wait_for("idle", timeout=300)
        screen = first_screen(server.pid)
    assert "in the table cache" in screen
    assert "lower table_open_cache" in screen
    assert "To find that connection" not in screen
