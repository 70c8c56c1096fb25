"""Real servers, full and under a steady load, raise no alarm."""

import dataclasses
import time

import pytest

from harness import mariadb, sysbench
from rig import SHIM, malltrace, report, run, upstream, wait_until
from rig.servers import Postgres, Redis

pytestmark = pytest.mark.slow

TABLES = sysbench.Tables(count=2, rows=200_000)
POOL_MIB = 72
LOOKS = 3


def stays_healthy(load, *pids, health=("healthy",)):
    for _ in range(LOOKS):
        time.sleep(1.5)
        for pid in pids:
            text = malltrace("report", pid).stdout
            assert malltrace("report", "--check", pid, status=None).status == 0, text
    assert load.status is None, load
    for pid in pids:
        assert report(pid)["health"] in health, malltrace("report", pid).stdout


@pytest.mark.parametrize("product", ["mariadb", "mysql"])
def test_innodb_with_a_full_pool(sandbox, product):
    engine = mariadb.innodb(POOL_MIB)
    if product == "mysql":
        engine = dataclasses.replace(engine, mysqld=str(upstream.mysqld()))
    prefix = ["env", f"LD_PRELOAD={SHIM}", f"MALLTRACE_DIR={sandbox.trace_dir}"]
    data = sandbox.cwd / "data"
    with sysbench.dataset(data, engine, TABLES), mariadb.running(data, engine, prefix) as server:
        # By default InnoDB keeps a third of so small a pool free.
        server.sql("SET GLOBAL innodb_lru_scan_depth = 100")
        server.sql("CHECKSUM TABLE sbtest.sbtest1, sbtest.sbtest2")
        flags = ["--threads=8", "--time=0", "run"]
        load = sandbox.start(
            *sysbench.command(server, TABLES, "oltp_read_write", *flags), traced=False
        )
        stays_healthy(load, server.pid)
        pages = dict(
            map(str.split, server.sql("SHOW STATUS LIKE 'Innodb_buffer_pool_pages_%'").splitlines())
        )
        assert int(pages["Innodb_buffer_pool_pages_data"]) > 0.7 * int(
            pages["Innodb_buffer_pool_pages_total"]
        )
        load.kill()


def test_postgresql_and_each_of_its_backends(sandbox):
    server = Postgres(sandbox, "-cshared_buffers=48MB")
    run(*server.pgbench("--initialize", "--scale=4"))
    load = sandbox.start(*server.pgbench("--client=4", "--time=600"), traced=False)
    find = "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'"
    wait_until(lambda: len(server.sql(find).split()) == 4, "the clients")
    others = server.sql("SELECT pid FROM pg_stat_activity WHERE datname IS NULL").split()
    stays_healthy(load, server.pid, *server.sql(find).split(), *others)
    server.stop()


@pytest.mark.parametrize("value_bytes", [10, 1024])
@pytest.mark.parametrize("built_in", [False, True], ids=["debian", "upstream"])
def test_redis_full_and_flushed(sandbox, built_in, value_bytes):
    """Both sizes lose much to jemalloc's size classes, which is no operator's doing."""
    program = upstream.redis_server() if built_in else "redis-server"
    server = Redis(sandbox, "--enable-debug-command", "yes", program=program)
    server.ask("debug", "populate", 150_000_000 // (value_bytes + 90), "key", value_bytes)
    command = ["redis-benchmark", "-s", server.socket, "-q", "-l"]
    command += ["-c", 4, "-t", "set,get", "-r", 1000]
    load = sandbox.start(*command, "-d", value_bytes, traced=False)
    stays_healthy(
        load, server.pid, health=("healthy", "inconclusive") if built_in else ("healthy",)
    )
    server.ask("flushall", "sync")
    stays_healthy(load, server.pid)
