"""MariaDB and MySQL, started as people start them. In each case the server itself is traced."""

import os
import pwd
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import mariadb, sysbench
from rig import LIBRARIES, SHIM, TOOL, report, run, upstream, wait_until

ENGINE = mariadb.innodb(pool_mib=32)
TABLES = sysbench.Tables(count=1, rows=2000)
USER = "mysql" if os.geteuid() == 0 else pwd.getpwuid(os.geteuid()).pw_name
UNIT = Path("/lib/systemd/system/mariadb.service")


class Server:
    """The files of one server in a sandbox, and a client for it."""

    def __init__(self, sandbox, installed):
        self.sandbox = sandbox
        self.socket = sandbox.cwd / "socket"
        self.pid_file = sandbox.cwd / "data/pid"
        self.shim = sandbox.public_copy(SHIM)
        shutil.copytree(installed, sandbox.cwd / "data")
        run("chown", "-R", USER, sandbox.cwd / "data")
        self.options = [
            "--no-defaults",
            f"--user={USER}",
            f"--datadir={sandbox.cwd}/data",
            f"--socket={self.socket}",
            f"--pid-file={self.pid_file}",
            f"--log-error={sandbox.cwd}/data/server.err",
            "--skip-networking",
            "--innodb-buffer-pool-size=32M",
        ]

    def sql(self, statement, status=0):
        client = ["mariadb", "--no-defaults", f"--socket={self.socket}", "--user=root", "-NB"]
        return run(*client, "-e", statement, status=status).stdout.strip()

    def await_start(self):
        wait_until(lambda: self.sql("SELECT 1", status=None), "the server to answer")
        self.pid = int(self.pid_file.read_text())
        self.sandbox.adopt(self.pid)

    def work_and_stop(self, launcher):
        self.sql(
            "CREATE DATABASE d; CREATE TABLE d.t (x TEXT); INSERT d.t VALUES (REPEAT('x', 999))"
        )
        assert self.sql("SELECT LENGTH(x) FROM d.t") == "999"
        os.kill(self.pid, signal.SIGTERM)
        launcher.wait()

    def report(self, directory=None):
        (trace,) = (directory or self.sandbox.trace_dir).glob(f"m*d.{self.pid}.mtrace")
        summary = report(trace)
        assert summary["totals"]["allocations"] > 1000
        return summary


@pytest.fixture(scope="module")
def installed(module_sandbox):
    mariadb.install(module_sandbox.cwd / "data", ENGINE)
    return module_sandbox.cwd / "data"


@pytest.fixture
def server(sandbox, installed):
    return Server(sandbox, installed)


def test_bare_preload_chooses_jemalloc_and_survives_kill_9(sandbox, server):
    env = {"MALLTRACE_BACKEND": "jemalloc"}
    launcher = sandbox.start("/usr/sbin/mariadbd", *server.options, env=env)
    server.await_start()
    assert server.sql("SELECT @@version_malloc_library").startswith("jemalloc")
    server.sql("CREATE DATABASE sbtest")
    run(*sysbench.command(server, TABLES, "oltp_read_write", "prepare"))
    idle = server.report()["totals"]["allocations"]

    load = sysbench.command(server, TABLES, "oltp_read_write", "--threads=4", "--time=100", "run")
    sandbox.start(*load, traced=False)
    wait_until(lambda: server.report()["totals"]["allocations"] > idle + 20_000, "the load")
    assert server.report()["process"]["state"] == "running"
    launcher.signal(signal.SIGKILL)
    launcher.wait(-signal.SIGKILL)

    summary = server.report()
    assert (summary["process"]["state"], summary["backend"]["name"]) == ("unfinished", "jemalloc")
    assert "did not finish" in sandbox.malltrace("report", server.pid).stdout


def growth_findings(summary):
    return [found for found in summary["findings"] if found["id"].endswith("-growth")]


@pytest.mark.slow
def test_a_level_server_is_quiet_until_a_client_leaks_statements(sandbox, server):
    sandbox.start("/usr/sbin/mariadbd", *server.options, "--innodb-buffer-pool-size=256M")
    server.await_start()
    server.sql("CREATE DATABASE sbtest")
    tables = sysbench.Tables(count=1, rows=20_000)
    run(*sysbench.command(server, tables, "oltp_read_write", "prepare"))
    flags = ["--threads=4", "--rate=20", "--time=600", "run"]
    sandbox.start(*sysbench.command(server, tables, "oltp_read_write", *flags), traced=False)
    for _ in range(10):
        time.sleep(3)
        summary = server.report()
        assert growth_findings(summary) == []
    assert summary["growth"]["heap"]["state"] == "level"

    query = f"SELECT c FROM sbtest.sbtest1 WHERE k IN ({','.join(['?'] * 100)})"
    leak = (f"PREPARE s{i} FROM '{query}'; DO SLEEP(0.01);" for i in range(16_000))
    (sandbox.cwd / "leak.sql").write_text("\n".join(leak))
    client = ["mariadb", "--no-defaults", f"--socket={server.socket}", "--user=root"]
    sandbox.start(*client, "-e", "source leak.sql", traced=False)
    wait_until(lambda: growth_findings(server.report()), "the leak to be found")
    (finding,) = growth_findings(server.report())
    assert (finding["id"], finding["severity"]) == ("live-growth", "warning")
    assert "The growth is in:" in finding["evidence"]


def test_the_pool_of_a_stripped_server_is_named(sandbox, server):
    sandbox.start("/usr/sbin/mariadbd", *server.options)
    server.await_start()
    server.sql("CREATE DATABASE d; USE d; CREATE TABLE t SELECT seq FROM seq_1_to_100000")
    text = sandbox.malltrace("report", server.pid).stdout
    assert "the InnoDB buffer pool" in text.partition("WHO MAPPED IT")[2]


def test_safe_script_with_the_shim_preloaded_and_a_malloc_lib(sandbox, server):
    command = ["mariadbd-safe", *server.options, "--malloc-lib=jemalloc"]
    launcher = sandbox.start(*command, env={"MALLTRACE_ONLY": "mariadbd"})
    server.await_start()
    assert server.sql("SELECT @@version_malloc_library").startswith("jemalloc")
    server.work_and_stop(launcher)
    summary = server.report()
    assert (summary["process"]["state"], summary["backend"]["name"]) == ("exited", "jemalloc")
    assert sandbox.traces() == sandbox.traces("mariadbd.*")


def test_safe_script_with_the_shim_as_its_malloc_lib(sandbox, server):
    command = ["mariadbd-safe", *server.options, f"--malloc-lib={server.shim}"]
    launcher = sandbox.start(*command, traced=False)
    server.await_start()
    server.work_and_stop(launcher)
    summary = server.report()
    assert (summary["process"]["state"], summary["backend"]["name"]) == ("exited", "glibc")


@pytest.mark.parametrize("backend", ["glibc", "mimalloc"])
def test_the_reports_command_cures_a_server_of_the_safe_script(sandbox, server, backend):
    """The shim is the script's malloc-lib, as doctor advises, or else an allocator is."""
    library = server.shim if backend == "glibc" else LIBRARIES[backend]
    arguments = [*server.options, f"--malloc-lib={library}"]
    env = {} if backend == "glibc" else {"LD_PRELOAD": server.shim}
    launcher = sandbox.start("mariadbd-safe", *arguments, traced=False, env=env)
    server.await_start()
    client = ["mariadb", "--no-defaults", f"--socket={server.socket}", "--user=root", "-nNB"]
    for _ in range(12):
        connection = sandbox.start(*client, traced=False, stdin=subprocess.PIPE)
        connection.send("SELECT LENGTH(REPEAT(UUID(), 400000));\n")
        connection.wait_for("14400000")
    before = wait_until(lambda: (found := server.report())["restart"] and found, "a finding")
    server.work_and_stop(launcher)

    (recipe,) = before["restart"]["recipes"]
    (line,) = recipe["lines"]
    assert line.endswith(" mysqld_safe ...")
    script = line.replace("...", shlex.join(arguments))
    launcher = sandbox.start("sh", "-c", script, traced=False, env={"MALLTRACE_DIR": None})
    server.await_start()
    after = server.report()
    assert before["restart"]["setting"].split()[-1] in after["process"]["settings"]
    switches = "libjemalloc" in before["restart"]["setting"]
    assert switches or backend == "glibc"
    assert after["backend"]["name"] == ("jemalloc" if switches else backend)


def test_command_line_of_the_systemd_unit(sandbox, server):
    # Some releases wrap the server in `sh -c`. For the others, a shell expands the variables.
    line = re.search(r"^ExecStart=(.*)", UNIT.read_text().replace("\\\n", ""), re.M)[1]
    wrapped = re.fullmatch(r'/bin/sh -c "(.*)"', line)
    script = wrapped[1] if wrapped else f"exec {line}"
    # That helper would read this machine's own configuration and data directory.
    script = script.replace("/usr/bin/galera_recovery", "/bin/true")
    env = {"LD_PRELOAD": server.shim, "MYSQLD_OPTS": " ".join(server.options)}
    identity = {"user": USER, "group": USER} if os.geteuid() == 0 else {}
    launcher = sandbox.start("/bin/sh", "-c", script, env=env, umask=0o007, **identity)
    server.await_start()
    server.work_and_stop(launcher)
    assert server.pid == launcher.pid
    assert server.report()["process"]["state"] == "exited"


@pytest.mark.parametrize("collected", [False, True], ids=["preload", "run"])
def test_mysql_daemonizes(sandbox, collected):
    mysqld = upstream.mysqld()
    empty = sandbox.cwd / "empty"
    run(mysqld, "--no-defaults", "--initialize-insecure", f"--datadir={empty}", timeout=300)
    server = Server(sandbox, empty)
    command = [mysqld, *server.options, "--mysqlx=OFF", "--daemonize"]
    directory = sandbox.cwd if collected else sandbox.trace_dir
    prefix = [TOOL, "run", "--dir", directory, "--"] if collected else []
    launcher = sandbox.start(*prefix, *command, traced=not collected)
    server.await_start()
    assert server.pid != launcher.pid
    server.work_and_stop(launcher)
    wait_until(lambda: server.report(directory)["process"]["state"] == "exited", "the shutdown")
