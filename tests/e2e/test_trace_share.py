"""All traces together keep to a share of the file system, and a post-mortem finds what it needs."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from released import released
from rig import build, dump, report
from rig.mounts import UNSHARE, can_mount

MIB = 1 << 20
SIZE = 64 * MIB
# Processes that grow at once may each pass the check before any has taken its pages.
SHARE = SIZE / 4 + MIB
MOST_KILLED = 36


class SmallShm:
    """A private /dev/shm of a container's size, which this process reaches through /proc."""

    def __init__(self, sandbox, backend):
        if not can_mount():
            pytest.skip("this system does not let a user make a mount namespace")
        unshare = ["unshare", "--mount"] if os.geteuid() == 0 else UNSHARE
        mount = f"mount -t tmpfs -o size={SIZE} none /dev/shm && echo mounted && exec cat"
        keeper = sandbox.start(*unshare, "sh", "-c", mount, traced=False, stdin=subprocess.PIPE)
        self.path = Path(f"/proc/{keeper.wait_for('mounted').pid}/root/dev/shm")
        as_user = [] if os.geteuid() == 0 else ["--user", "--preserve-credentials"]
        self.enter = ["nsenter", f"--target={keeper.pid}", "--mount", *as_user]
        self.sandbox, self.backend = sandbox, backend

    def run(self, *command, directory="", prefix=(), **variables):
        variables = {
            **self.sandbox.environment(self.backend),
            "MALLTRACE_DIR": f"/dev/shm/{directory}",
            **variables,
        }
        settings = [f"{name}={value}" for name, value in variables.items()]
        return self.sandbox.run(*self.enter, *prefix, "env", *settings, *command, traced=False)

    def serve(self, *steps, **options):
        """The most bytes that were in use, and the victims' pids."""
        output = self.run(build("process/workers"), *steps, **options).stdout
        return int(re.search(r"used (\d+)", output)[1]), re.findall(r"victim (\d+)", output)

    def has_trace_of(self, pid):
        return any(self.path.rglob(f"*.{pid}.mtrace"))


@pytest.fixture
def shm(sandbox, backend):
    return SmallShm(sandbox, backend)


@pytest.fixture
def glibc_shm(sandbox):
    return SmallShm(sandbox, "glibc")


def test_retired_workers_leave_the_largest_and_the_newest(shm):
    used, (largest, newest) = shm.serve("victim", 20, "retire", 400, "victim", 1, "retire", 2)
    assert used < SHARE
    assert shm.has_trace_of(largest)
    assert shm.has_trace_of(newest)
    assert not any(shm.sandbox.cwd.glob("*.mtrace")), "none goes to TMPDIR instead"


def test_waiting_workers_and_their_growth(shm):
    used, _ = shm.serve("idle", 250, "busy", 6)
    assert SIZE / 8 < used < SHARE
    parent = re.search(r"exited .* (\S+)", shm.sandbox.malltrace("list", shm.path).stdout)[1]
    reasons = {spot["name"]: spot["reason"] for spot in report(parent)["not_observed"]}
    assert "MALLTRACE_SHARE" in reasons["child_untraced"]

    _, (victim,) = shm.serve("victim", 1)
    assert shm.has_trace_of(victim), "the next start makes room"


def test_one_server_leaves_room_for_others(shm):
    shm.run(build("process/steps"), "threads", 600, "fork")
    sizes = [trace.stat().st_blocks * 512 for trace in shm.path.iterdir()]
    assert len(sizes) == 2
    assert SIZE / 16 < max(sizes) <= SIZE / 8


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be several users")
@pytest.mark.parametrize("is_private", [False, True], ids=["one directory", "their own"])
def test_several_users(shm, is_private):
    sandbox = shm.sandbox
    workers = sandbox.public_copy(build("process/workers"))
    shim, *allocator = sandbox.environment(shm.backend)["LD_PRELOAD"].split(":")
    preload = ":".join([str(sandbox.public_copy(shim)), *allocator])
    for uid in range(61000, 61004):
        directory = str(uid) if is_private else ""
        if is_private:
            (shm.path / directory).mkdir(mode=0o700)
            os.chown(shm.path / directory, uid, uid)
        become = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
        steps = ["victim", 1, "idle", 60, "retire", 60]
        output = shm.run(
            workers, *steps, directory=directory, prefix=become, LD_PRELOAD=preload
        ).stdout
        assert int(re.search(r"used (\d+)", output)[1]) < SHARE + 3 * SIZE / 128
    assert len({trace.stat().st_uid for trace in shm.path.rglob("*.mtrace")}) == 4


@pytest.mark.parametrize("directory", ["", "inner"])
def test_the_hosts_files_shrink_the_share_and_do_not_end_it(glibc_shm, directory):
    (glibc_shm.path / "inner").mkdir()
    (glibc_shm.path / "pool").write_bytes(bytes(40 * MIB))
    used, _ = glibc_shm.serve("idle", 120, directory=directory)
    assert 3 * MIB < used - 40 * MIB < (SIZE - 40 * MIB) / 4


def test_a_post_mortem_outlasts_a_file_system_that_fills(glibc_shm):
    _, (victim,) = glibc_shm.serve("victim", 40)
    (glibc_shm.path / "pool").write_bytes(bytes(SIZE - MIB))
    glibc_shm.serve("retire", 20)
    assert glibc_shm.has_trace_of(victim)


@pytest.mark.parametrize("value", ["50", " 50 % "])
def test_the_share_can_be_raised(glibc_shm, value):
    used, _ = glibc_shm.serve("idle", 300, MALLTRACE_SHARE=value)
    assert SHARE < used < SIZE / 2


@pytest.mark.parametrize("value", ["0", "101", "half", "0.5", "16M"])
def test_a_share_that_is_none_gets_one_line(sandbox, value):
    (line,) = sandbox.run("true", env={"MALLTRACE_SHARE": value}).stderr.splitlines()
    assert "percentage" in line
    assert (
        "percentage"
        in sandbox.malltrace("doctor", "true", env={"MALLTRACE_SHARE": value}, status=None).stdout
    )


def test_keeping_all_stops_at_the_share(glibc_shm):
    used, _ = glibc_shm.serve("retire", 300, MALLTRACE_KEEP="all")
    assert SIZE / 8 < used < SHARE
    assert len(list(glibc_shm.path.iterdir())) > 2 * MOST_KILLED


def test_version_1_traces_count_and_go(glibc_shm):
    old = {"LD_PRELOAD": released("libmalltrace.so")}
    used, (victim,) = glibc_shm.serve("victim", 20, "retire", 200, **old)
    assert used > SHARE
    glibc_shm.run("true")
    assert shutil.disk_usage(glibc_shm.path).used < SIZE / 8
    assert glibc_shm.has_trace_of(victim)


def test_broken_pipes_do_not_pile_up(sandbox, backend):
    victim = sandbox.record(build("process/steps"), "keep", 2000, "kill", status=-signal.SIGKILL)
    loop = "for i in $(seq 100); do yes | head -1; done"
    sandbox.run("env", "--default-signal", "sh", "-c", loop, backend=backend)
    # Each of 400 starts sweeps with a chance of 1 in 32, and no sweep in 320 has one of 4e-5.
    assert 0 < len(sandbox.traces("yes.*")) < 90
    assert victim.exists()


def test_clean_keeps_the_same_few(sandbox):
    steps = ["victim", 20, "retire", 60, "victim", 1]
    output = sandbox.run(build("process/workers"), *steps, env={"MALLTRACE_KEEP": "all"}).stdout
    assert len(sandbox.traces()) == 63
    sandbox.malltrace("clean")
    assert len(sandbox.traces()) == 8
    assert all(sandbox.traces_of(pid) for pid in re.findall(r"victim (\d+)", output))


def test_the_largest_is_by_rss_and_not_only_by_the_heap(sandbox):
    script = """
import mmap, os, time
pool = mmap.mmap(-1, 90 << 20)
pool[::4096] = b"x" * (90 << 8)
time.sleep(1.2)  # until a tick is due
for _ in range(99):
    bytes(1 << 20)
os.kill(os.getpid(), 9)
"""
    mapper = sandbox.record("/usr/bin/python3", "-c", script, status=-signal.SIGKILL)
    sandbox.run(build("process/workers"), *["victim", 12] * 9)
    sandbox.malltrace("clean")
    assert mapper.exists()
    assert len(sandbox.traces()) <= 9


def test_a_start_looks_at_only_so_many_files(sandbox):
    for number in range(5000):
        (sandbox.trace_dir / f"other.{number}.mtrace").write_bytes(b"x")
    log, env = sandbox.cwd / "strace.log", {**sandbox.environment(), "MALLTRACE_KEEP": 0}
    settings = [f"-E{name}={value}" for name, value in env.items()]
    sandbox.run("strace", "-o", log, "-e", "openat", *settings, "true", traced=False)
    # The process's own trace may be drawn like any other.
    opened = re.findall(r'\.mtrace", O_RDONLY', log.read_text())
    assert len(opened) in (512, 1024), "the exit sweeps, and the start may"
    assert len(sandbox.traces("other.*")) == 5000


def test_a_waiting_child_is_small_and_its_ring_grows(checked, backend):
    output = checked.run(build("process/workers"), "victim", 0, backend=backend).stdout
    child = checked.trace_of(re.search(r"victim (\d+)", output)[1])
    assert child.stat().st_blocks * 512 == dump(child, "header")[0]["resident_bytes"] < 100 << 10

    env = {"MALLTRACE_SAMPLE": "1"}
    trace = checked.record(build("process/steps"), "keep", 1000, backend=backend, env=env)
    assert len(dump(trace, "event")) >= 352
