"""A throw-away mariadbd or mysqld: its own socket, no network, no configuration files."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.command import BenchError, require
from harness.process import Command, measure

PATIENCE_S = 120  # for the server to start or stop


@dataclass(frozen=True)
class Engine:
    name: str  # as in CREATE TABLE
    cache_bytes: int
    options: tuple[str, ...]
    mysqld: str | None = None  # the path of MySQL's server, to run in place of MariaDB's


def mysqld() -> str:
    path = os.environ.get("MYSQLD")
    if not path or not os.access(path, os.X_OK):
        raise BenchError("set MYSQLD to MySQL's own server, such as conda-forge's mysql-server")
    return path


def myrocks(cache_mib: int = 64) -> Engine:
    options = (
        "--innodb=OFF",
        "--plugin-load-add=ha_rocksdb",
        "--default-storage-engine=rocksdb",
        "--default-tmp-storage-engine=aria",
        f"--rocksdb-block-cache-size={cache_mib}M",
        "--rocksdb-block-size=8192",
    )
    return Engine("rocksdb", cache_mib << 20, options)


def innodb(pool_mib: int = 512) -> Engine:
    options = (
        f"--innodb-buffer-pool-size={pool_mib}M",
        "--innodb-buffer-pool-load-at-startup=OFF",
        "--innodb-flush-log-at-trx-commit=0",
    )
    return Engine("innodb", pool_mib << 20, options)


def install(datadir: Path, engine: Engine) -> None:
    """Creates the system tables in an empty directory."""
    if engine.mysqld:
        measure([engine.mysqld, "--no-defaults", "--initialize-insecure", f"--datadir={datadir}"])
        return
    script = require("mariadb-install-db", "mariadb-server")
    flags = ["--no-defaults", "--skip-test-db", "--auth-root-authentication-method=normal"]
    if engine.name != "innodb":
        flags += ["--innodb=OFF", "--default-storage-engine=aria"]
    with tempfile.TemporaryDirectory() as work:
        measure([script, *flags, f"--datadir={datadir}", f"--tmpdir={work}"])


class Server:
    """Use `running`. `pid` is mariadbd's own, also when the prefix runs it as a child."""

    def __init__(self, work: Path, launcher: "subprocess.Popen[bytes]") -> None:
        self.work = work
        self.socket = work / "socket"
        self.pid = launcher.pid
        self._launcher = launcher

    def client(self, *flags: str) -> list[str]:
        program = require("mariadb", "mariadb-client")
        return [program, "--no-defaults", f"--socket={self.socket}", "--user=root", "-NB", *flags]

    def sql(self, statements: str) -> str:
        return measure(self.client("-e", statements)).stdout.strip()

    def failure(self, what: str) -> BenchError:
        lines = []
        for log in sorted(self.work.glob("*.log")):
            lines += log.read_text(errors="replace").splitlines()[-10:]
        return BenchError("\n".join([what, *lines]))

    def await_start(self) -> None:
        deadline = time.monotonic() + PATIENCE_S
        probe = self.client("-e", "SELECT 1")
        while subprocess.run(probe, capture_output=True, check=False).returncode != 0:
            if self._launcher.poll() is not None:
                raise self.failure("mariadbd did not start")
            if time.monotonic() > deadline:
                raise self.failure(f"mariadbd did not answer in {PATIENCE_S} s")
            time.sleep(0.1)
        self.pid = int((self.work / "pid").read_text())

    def _end(self, number: signal.Signals) -> int:
        if self._launcher.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)
            try:
                self._launcher.wait(PATIENCE_S)
            except subprocess.TimeoutExpired:
                os.killpg(self._launcher.pid, signal.SIGKILL)
        return self._launcher.wait()

    def stop(self) -> None:
        """A clean shutdown, or a BenchError."""
        status = self._end(signal.SIGTERM)
        if status != 0:
            raise self.failure(f"mariadbd did not shut down cleanly (status {status})")

    def kill(self) -> None:
        """What the OOM killer does."""
        self._end(signal.SIGKILL)

    def abandon(self) -> None:
        self._end(signal.SIGTERM)


@contextlib.contextmanager
def running(
    datadir: Path,
    engine: Engine,
    prefix: Command = (),
    options: Sequence[str] = (),
    user: str | None = None,
) -> Iterator[Server]:
    """Starts a server, and ends it on the way out. Call `stop` to check how it ended.

    The prefix applies to mariadbd alone, and may exec it or run it as a child. A `user` other
    than this one must own the data directory.
    """
    with tempfile.TemporaryDirectory(prefix="mariadbd.") as name:
        work = Path(name)
        user = user or pwd.getpwuid(os.getuid()).pw_name
        shutil.chown(work, user)
        command = [
            *prefix,
            engine.mysqld or require("mariadbd", "mariadb-server"),
            "--no-defaults",
            f"--user={user}",
            f"--datadir={datadir.resolve()}",
            f"--socket={work}/socket",
            f"--pid-file={work}/pid",
            f"--log-error={work}/server.log",
            f"--tmpdir={work}",
            "--skip-networking",
            "--table-open-cache=64",
            *(["--mysqlx=OFF", "--skip-log-bin"] if engine.mysqld else []),
            *engine.options,
            *options,
        ]
        with (work / "launcher.log").open("wb") as log:
            launcher = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        server = Server(work, launcher)
        try:
            server.await_start()
            yield server
        finally:
            server.abandon()
