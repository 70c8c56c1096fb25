"""Redis and PostgreSQL in a sandbox, each on a socket of its own."""

import os
import signal
from pathlib import Path

from rig.paths import SHIM
from rig.process import run, wait_until


class Redis:
    COMMAND = ("--port", 0, "--unixsocket", "socket", "--save", "", "--pidfile", "pid")

    def __init__(self, sandbox, *options, prefix=(), program="redis-server", **keywords):
        self.socket = sandbox.cwd / "socket"
        self.process = sandbox.start(*prefix, program, *self.COMMAND, *options, **keywords)
        wait_until(lambda: "PONG" in self.ask("ping", status=None), "Redis to answer")
        self.pid = int((sandbox.cwd / "pid").read_text())
        sandbox.adopt(self.pid)

    def ask(self, *command, status=0):
        return run("redis-cli", "-s", self.socket, *command, status=status).stdout


class Postgres:
    def __init__(self, sandbox, *options, traced=True):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.address = [f"-h{sandbox.cwd}", "-p5432", "-Utest", "postgres"]
        identity = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
        initdb = [self.programs / "initdb", "--no-sync", "--no-locale", "--auth=trust", "-Utest"]
        sandbox.run(*initdb, "data", traced=False, **identity)
        options = [
            "-Ddata",
            f"-k{sandbox.cwd}",
            "-p5432",
            "-clisten_addresses=",
            "-cfsync=off",
            *options,
        ]
        env = {"LD_PRELOAD": sandbox.public_copy(SHIM) if traced else None}
        self.process = sandbox.start(self.programs / "postgres", *options, env=env, **identity)
        self.pid = self.process.wait_for("ready to accept connections").pid

    def client(self):
        return [self.programs / "psql", "-XAtq", *self.address]

    def sql(self, query):
        return run(*self.client(), "-c", query).stdout.strip()

    def pgbench(self, *flags):
        return [self.programs / "pgbench", *flags, *self.address]

    def stop(self):
        """A kill would strand its shared memory."""
        self.process.signal(signal.SIGINT)
        self.process.wait()
