"""malltrace trim: what it gives back, what it refuses, and that the process never notices."""

import json
import os
import platform
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness.process import status_bytes
from killer import killed_at_every_step
from rig import LIBRARIES, TOOL, build, upstream, wait_until
from rig.advice import MIB
from rig.mounts import can_mount
from rig.servers import Redis

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="trim needs x86-64")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

NOBODY = {"user": "nobody", "group": "nogroup"}
NO_DECAY = {"MALLOC_CONF": "dirty_decay_ms:-1", "TCMALLOC_RELEASE_RATE": 0}
# By three threads in turn. On tcmalloc each reuses what the last one freed, and caches some.
FREED = {"glibc": 42 * MIB, "jemalloc": 42 * MIB, "tcmalloc": 12 * MIB}
STOPS_IN_A_LOAN = 6  # at the least
MADVISE, TGKILL, RESTART_SYSCALL, REBOOT = 28, 234, 219, 169


def waiter(sandbox, *arguments, program=None, prefix=(), traced=False, **options):
    command = [*prefix, program or build("inject/waiter"), *(arguments or ["poll"])]
    return sandbox.start(*command, traced=traced, env=NO_DECAY, **options).wait_for("ready")


def finish(host, pid=None):
    """Has the host check itself. Returns how often its wait ended, and how many signals it got."""

    def ended():
        if host.status is None:
            os.kill(pid or host.pid, signal.SIGUSR1)
        return "interruptions" in host.stdout or host.status is not None

    wait_until(ended, "the host to end")
    counts = re.search(r"interruptions (\d+) signals (\d+)", host.wait().stdout)
    return tuple(map(int, counts.groups()))


def trim(sandbox, pid, *flags):
    return json.loads(sandbox.malltrace("trim", "--json", *flags, pid).stdout)


def anonymous(pid):
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.search(r"Anonymous:\s+(\d+)", rollup)[1]) << 10


def maps(pid):
    """Without the main heap, whose end a trim moves."""
    return re.sub(r".*\[heap\]", "", Path(f"/proc/{pid}/maps").read_text())


def field(pid, name):
    return re.search(rf"^{name}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def refused(sandbox, host, cause, tool=(TOOL,), **options):
    before = anonymous(host.pid), maps(host.pid)
    result = sandbox.run(*tool, "trim", host.pid, traced=False, status=1, **options)
    assert cause in result.stderr
    assert result.stdout == ""
    assert (anonymous(host.pid), maps(host.pid)) == (pytest.approx(before[0], abs=MIB), before[1])


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("allocator", FREED)
def test_it_gives_back_what_the_dry_run_said(sandbox, allocator, traced):
    host = waiter(sandbox, backend=allocator, traced=traced)
    before = anonymous(host.pid)
    dry = trim(sandbox, host.pid, "--dry-run")
    assert (dry["allocator"], dry["released_bytes"]) == (allocator, 0)
    assert anonymous(host.pid) == pytest.approx(before, abs=MIB)

    done = trim(sandbox, host.pid)
    released = before - anonymous(host.pid)
    assert released == pytest.approx(FREED[allocator], rel=0.1)
    if allocator == "glibc":
        assert dry["reachable_bytes"] == pytest.approx(released, abs=MIB)
    else:  # a bound, which counts the untouched ends of the blocks
        assert released - MIB < dry["reachable_bytes"] < 1.2 * released
        assert dry["reachable_bytes_error"] == dry["reachable_bytes"]
    assert done["released_bytes"] == pytest.approx(released, abs=2 * MIB)
    assert trim(sandbox, host.pid, "--dry-run")["reachable_bytes"] < MIB
    assert finish(host) == (0, 0)


def test_a_process_that_the_tracer_was_attached_to(sandbox):
    host = waiter(sandbox, program=build("inject/waiter", "-Wl,--no-as-needed", "-ldl"))
    sandbox.malltrace("attach", host.pid)
    assert trim(sandbox, host.pid)["released_bytes"] == pytest.approx(FREED["glibc"], rel=0.1)
    sandbox.malltrace("detach", host.pid)
    assert trim(sandbox, host.pid)["allocator"] == "glibc"
    assert finish(host) == (0, 0)


def test_the_tops_of_a_glibc_that_is_not_known_are_left_alone(sandbox):
    libc = Path("/lib/x86_64-linux-gnu/libc.so.6").read_bytes()
    newer = re.sub(rb"(release version 2)\.\d\d", rb"\1.99", libc)
    (sandbox.cwd / "libc.so.6").write_bytes(newer)
    host = waiter(sandbox, prefix=["env", f"LD_LIBRARY_PATH={sandbox.cwd}"])
    done = trim(sandbox, host.pid)
    assert done["reachable_bytes"] is None
    assert "2.99" in done["notes"][0]
    assert done["released_bytes"] == pytest.approx(FREED["glibc"] / 2, rel=0.1)
    assert finish(host) == (0, 0)


@as_root
def test_locked_memory_is_not_promised(sandbox):
    host = waiter(sandbox, "locked")
    done = trim(sandbox, host.pid)
    assert done["reachable_bytes_error"] == done["reachable_bytes"] > 32 * MIB
    assert done["released_bytes"] < MIB
    assert "locked memory" in done["notes"][0]
    assert finish(host) == (0, 0)


def test_an_exec_ends_the_series(sandbox):
    script = "echo ready; read line; exec sleep 3600"
    host = sandbox.start("sh", "-c", script, traced=False, stdin=subprocess.PIPE).wait_for("ready")
    tool = sandbox.start(TOOL, "trim", "--every=1ms", host.pid, traced=False).wait_for("Gave back")
    host.send()
    assert "runs another program" in tool.wait().stderr
    assert host.status is None


def test_a_dry_run_on_glibc_does_not_even_wake_the_process(sandbox):
    host = waiter(sandbox)
    wait_until(lambda: field(host.pid, "State") == "S", "the host to wait")
    before = field(host.pid, "voluntary_ctxt_switches"), anonymous(host.pid)
    assert "would give back" in sandbox.malltrace("trim", "-n", host.pid).stdout
    assert (field(host.pid, "voluntary_ctxt_switches"), anonymous(host.pid)) == before


@pytest.mark.parametrize(
    "way", ["poll", "registers", "select", "ppoll", "epoll", "semaphore", "read", "sleep"]
)
def test_the_wait_goes_on_as_if_nothing_had_happened(sandbox, way):
    host = waiter(sandbox, way)
    before = maps(host.pid)
    for _ in range(3):
        trim(sandbox, host.pid)
    assert maps(host.pid) == before
    assert finish(host) == (0, 0)


@pytest.mark.parametrize("way", ["poll-ticks", "epoll-ticks"])
def test_timeouts_still_come_under_frequent_trims(sandbox, way):
    host = waiter(sandbox, way)
    tool = sandbox.start(TOOL, "trim", "--json", "--every=10 ms", host.pid, traced=False)
    tool.wait_for("released_bytes")
    ticks = host.stdout.count("tick")
    wait_until(lambda: host.stdout.count("tick") >= ticks + 3, "three timeouts")
    wait_until(lambda: tool.stdout.count("\n") >= 3, "three trims")
    assert finish(host) == (0, 0)
    assert "ended" in tool.wait().stderr
    assert all("reachable_bytes" in json.loads(line) for line in tool.stdout.splitlines())


def test_no_signal_is_lost_and_a_stop_only_costs_a_turn(sandbox):
    host = waiter(sandbox)
    tool = sandbox.start(TOOL, "trim", "--every=1ms", host.pid, traced=False).wait_for("Gave back")
    sent = 0
    while sent < 300 or tool.stdout.count("Gave back") < 20:
        assert tool.status is None, tool
        host.signal(signal.SIGRTMIN)
        sent += 1
        time.sleep(0.003)
    host.signal(signal.SIGSTOP)
    tool.wait_for("is stopped")
    host.signal(signal.SIGCONT)
    trims = tool.stdout.count("Gave back")
    wait_until(lambda: tool.stdout.count("Gave back") > trims + 1, "the trims to go on")
    tool.signal(signal.SIGINT)
    tool.wait()
    assert finish(host)[1] == sent


@pytest.mark.parametrize(
    ("way", "allocator", "traced"),
    [
        ("registers", "glibc", False),
        pytest.param("semaphore", "jemalloc", False, marks=pytest.mark.slow),
        pytest.param("ppoll", "tcmalloc", True, marks=pytest.mark.slow),
        pytest.param("epoll", "glibc", True, marks=pytest.mark.slow),
        pytest.param("read", "glibc", False, marks=pytest.mark.slow),
    ],
)
def test_the_host_survives_a_kill_at_every_step(sandbox, way, allocator, traced):
    host = waiter(sandbox, way, backend=allocator, traced=traced)
    kills = 0
    for step in killed_at_every_step(sandbox, "trim", host.pid):
        assert host.status is None, f"after {step}: {host}"
        kills += 1
    assert kills > 50
    interruptions, _ = finish(host)
    # A stop changes how these two go on. The tool undoes that, unless it dies in the next steps.
    assert interruptions <= (3 if way in ("epoll", "registers") else 0)


@pytest.mark.parametrize(
    ("way", "cause"),
    [
        ("spin", "each is running"),
        ("handler", "signal handler"),
        ("foreign-handler", "signal handler"),
        pytest.param("coroutine", "coroutine", marks=pytest.mark.slow),
        pytest.param("whole-message", "a stop would disturb", marks=pytest.mark.slow),
    ],
)
def test_without_a_safe_thread_it_refuses(sandbox, way, cause):
    host = waiter(sandbox, way)
    refused(sandbox, host, cause)
    assert finish(host) == (0, 0)


def test_a_thread_of_low_priority_is_the_last_choice(sandbox):
    script = (
        "import threading as t, time; idle = t.Thread(target=t.Event().wait); idle.start();"
        "print(idle.native_id, 'ready', flush=True); time.sleep(3600)"
    )
    host = sandbox.start("python3", "-c", script, traced=False).wait_for("ready")
    idle = int(host.stdout.split()[0])

    def is_borrowed():
        wait_until(lambda: field(host.pid, "State") == field(idle, "State") == "S", "both to wait")
        before = int(field(idle, "voluntary_ctxt_switches"))
        trim(sandbox, host.pid)
        return int(field(idle, "voluntary_ctxt_switches")) > before + STOPS_IN_A_LOAN

    wait_until(is_borrowed, "the idle thread to be borrowed")
    os.setpriority(os.PRIO_PROCESS, idle, 19)
    assert not is_borrowed() or os.getpriority(os.PRIO_PROCESS, host.pid) == 19


def test_jemallocs_own_threads_are_not_borrowed(sandbox):
    env = {"MALLOC_CONF": "background_thread:true,dirty_decay_ms:-1"}
    host = sandbox.start(build("inject/waiter"), "spin", backend="jemalloc", traced=False, env=env)
    refused(sandbox, host.wait_for("ready"), "no thread that is safe")
    assert finish(host) == (0, 0)


def test_a_stopped_process_is_refused_and_stays_stopped(sandbox):
    host = waiter(sandbox)
    host.signal(signal.SIGSTOP)
    wait_until(lambda: field(host.pid, "State") == "T", "the stop")
    refused(sandbox, host, "is stopped")
    assert field(host.pid, "State") == "T"
    host.signal(signal.SIGCONT)
    assert finish(host) == (0, 0)


def test_a_process_under_a_debugger_is_refused(sandbox):
    host = waiter(sandbox, prefix=["strace", "-D", "-o/dev/null"])
    refused(sandbox, host, "traced by strace")
    assert finish(host) == (0, 0)


@as_root
@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (f"kill:{MADVISE}", "could kill it for madvise"),
        (f"kill:{RESTART_SYSCALL}", "could kill it for restart_syscall"),
        (f"deny:{TGKILL}", "could deny it tgkill"),
    ],
)
def test_a_dangerous_seccomp_filter_is_refused(sandbox, rule, cause):
    host = waiter(sandbox, "poll", rule)
    refused(sandbox, host, cause)
    assert trim(sandbox, host.pid, "--dry-run")["reachable_bytes"] > 32 * MIB
    assert host.status is None


@as_root
@pytest.mark.parametrize("rule", [f"kill:{REBOOT}", "no-exec"])
def test_a_harmless_seccomp_filter_is_no_obstacle(sandbox, rule):
    host = waiter(sandbox, "poll", rule)
    assert trim(sandbox, host.pid)["released_bytes"] > 32 * MIB
    assert finish(host) == (0, 0)


@as_root
def test_a_user_may_trim_only_what_is_plainly_its_own(sandbox):
    tool, program = [sandbox.public_copy(TOOL)], sandbox.public_copy(build("inject/waiter"))
    refused(sandbox, waiter(sandbox), "another user's", tool, **NOBODY)
    filtered = waiter(sandbox, "poll", f"kill:{REBOOT}", program=program, **NOBODY)
    refused(sandbox, filtered, "Only root can read the filter", tool, **NOBODY)
    own = waiter(sandbox, program=program, **NOBODY)
    refused(sandbox, own, "CAP_SYS_PTRACE", ["setpriv", "--bounding-set=-sys_ptrace", TOOL])
    if not Path("/proc/sys/kernel/yama").exists():
        assert "Gave back 4" in sandbox.run(*tool, "trim", own.pid, traced=False, **NOBODY).stdout


@as_root
def test_yama_is_named(sandbox):
    """Its setting is faked, in a mount namespace, since the real one is the whole machine's."""
    if not can_mount():
        pytest.skip("needs a mount namespace")
    fake = "mount -t tmpfs none /proc/sys/kernel && cd /proc/sys/kernel && mkdir yama"
    script = f'{fake} && echo 3 >yama/ptrace_scope && exec "$@"'
    tool = ["unshare", "--mount", "sh", "-c", script, "sh", "setpriv", "--bounding-set=-sys_ptrace"]
    program = sandbox.public_copy(build("inject/waiter"))
    refused(sandbox, waiter(sandbox, program=program, **NOBODY), "Yama", [*tool, TOOL])


@as_root
def test_a_container_with_its_own_pids_and_a_libc_that_is_gone(sandbox):
    if not can_mount():
        pytest.skip("needs a mount namespace")
    script = (
        "mkdir lib && mount -t tmpfs none lib && cp /lib/x86_64-linux-gnu/libc.so.6 lib && "
        'LD_LIBRARY_PATH=$PWD/lib exec "$@"'
    )
    prefix = ["unshare", "--mount", "--pid", "--fork", "sh", "-c", script, "sh"]
    host = waiter(sandbox, prefix=prefix)
    pid = int(Path(f"/proc/{host.pid}/task/{host.pid}/children").read_text())
    Path(f"/proc/{pid}/root{sandbox.cwd}/lib/libc.so.6").unlink()
    assert "libc.so.6 (deleted)" in maps(pid)
    assert trim(sandbox, pid)["released_bytes"] == pytest.approx(FREED["glibc"], rel=0.1)
    assert finish(host, pid) == (0, 0)


@as_root
def test_a_frozen_process_is_refused(sandbox):
    mounts = [Path("/sys/fs/cgroup"), Path("/sys/fs/cgroup/unified")]
    usable = [path for path in mounts if os.access(path / "cgroup.procs", os.W_OK)]
    if not usable:
        pytest.skip("needs a writable cgroup2")
    host = waiter(sandbox)
    group = usable[0] / sandbox.cwd.name
    group.mkdir()
    try:
        (group / "cgroup.procs").write_text(str(host.pid))
        (group / "cgroup.freeze").write_text("1")
        wait_until(lambda: "frozen 1" in (group / "cgroup.events").read_text(), "the freeze")
        refused(sandbox, host, "is frozen")
    finally:
        host.kill()
        group.rmdir()


def test_what_cannot_be_asked_is_refused(sandbox):
    if "mimalloc" in LIBRARIES:
        refused(sandbox, waiter(sandbox, backend="mimalloc"), "runs on mimalloc")
    static = build("inject/waiter", "-static")
    refused(sandbox, waiter(sandbox, program=static), "linked statically")
    sanitized = build("inject/waiter", "-fsanitize=leak")
    refused(sandbox, waiter(sandbox, program=sanitized), "takes malloc from")
    collected = build("inject/waiter", "-rdynamic", "-Wl,--defsym=GC_init=main")
    refused(sandbox, waiter(sandbox, program=collected), "garbage collector")


def test_a_process_of_another_architecture_is_refused(sandbox):
    (sandbox.cwd / "pause.s").write_text(".globl _start; _start: mov $29, %eax; int $0x80")
    sandbox.run("sh", "-c", "as --32 pause.s && ld -m elf_i386 -o pause a.out", traced=False)
    try:
        host = sandbox.start("./pause", traced=False)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    assert "32-bit x86" in sandbox.malltrace("trim", host.pid, status=1).stderr


def test_a_program_that_the_loader_runs_or_that_links_its_allocator(sandbox):
    program = build("inject/waiter", "-no-pie", "-Wl,--hash-style=sysv", LIBRARIES["jemalloc"])
    host = waiter(sandbox, program=program, prefix=["/lib64/ld-linux-x86-64.so.2"])
    assert trim(sandbox, host.pid)["released_bytes"] == pytest.approx(FREED["jemalloc"], rel=0.1)
    assert finish(host) == (0, 0)


def test_redis_with_jemalloc_built_in(sandbox):
    options = ["--enable-debug-command", "yes", "--jemalloc-bg-thread", "no"]
    env = {"JE_MALLOC_CONF": "dirty_decay_ms:-1"}
    redis = Redis(sandbox, *options, program=upstream.redis_server(), traced=False, env=env)
    redis.ask("debug", "populate", 3000, "key", 20000)
    redis.ask("debug", "mallctl", "arena.0.dirty_decay_ms", -1)
    for number in range(0, 3000, 500):
        redis.ask("del", *(f"key:{key}" for key in range(number, number + 500)))
    before = status_bytes(redis.pid, "RssAnon")
    assert trim(sandbox, redis.pid)["allocator"] == "jemalloc"
    assert before - status_bytes(redis.pid, "RssAnon") > 40 * MIB
    assert "PONG" in redis.ask("ping")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["mariadbd"], 2, "not the pid of one process"),
        (["12 13"], 2, "not the pid of one process"),
        (["--every=0", 2**31 - 1], 2, "not a length of time"),
        (["--every=often", 2**31 - 1], 2, "not a length of time"),
        ([2**31 - 1], 1, "there is no process"),
    ],
)
def test_bad_arguments_are_named(sandbox, arguments, status, cause):
    assert cause in sandbox.malltrace("trim", *arguments, status=status).stderr


def test_a_threads_id_leads_to_its_process(sandbox):
    host = waiter(sandbox)
    thread = next(tid for tid in os.listdir(f"/proc/{host.pid}/task") if int(tid) != host.pid)
    assert f"its process, {host.pid}" in sandbox.malltrace("trim", thread, status=1).stderr
