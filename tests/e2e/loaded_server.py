"""A mariadbd that was started without the shim, under sysbench, which must fail no query."""

import contextlib
import os

from harness import mariadb, sysbench
from rig import LIBRARIES, run, wait_until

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


@contextlib.contextmanager
def loaded_server(sandbox, allocator, threads=3):
    data = sandbox.cwd / "data"
    mariadb.install(data, ENGINE)
    if USER:
        run("chown", "-R", USER, data)
    prefix = ["env", f"LD_PRELOAD={LIBRARIES.get(allocator, '')}"]
    with mariadb.running(data, ENGINE, prefix, user=USER) as server:
        server.sql("CREATE DATABASE sbtest")
        run(*sysbench.command(server, TABLES, LOADS[0], "prepare"))
        flags = [f"--threads={threads}", "--time=0", "--mysql-ignore-errors=", "run"]
        loads = [
            sandbox.start(*sysbench.command(server, TABLES, load, *flags), traced=False)
            for load in LOADS
        ]
        await_queries(server)
        yield server
        await_queries(server)
        for load in loads:
            assert load.status is None, load
            assert "FATAL" not in load.stdout + load.stderr
            load.kill()
        assert server.sql("CHECK TABLE sbtest.sbtest1, sbtest.sbtest2").count("status\tOK") == 2
        server.stop()
