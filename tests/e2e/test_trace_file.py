"""Where the trace goes, who can read it, and what happens when it cannot be written."""

import os
import stat
import subprocess

import pytest

from rig import SHIM, build, build_library, dump, report
from rig.mounts import in_own_mounts

WORK = ["keep", 1000, "threads", 40, "churn", "fork", "churn", "exit", 7]
NOBODY = 65534


@pytest.fixture
def steps():
    return build("process/steps")


def on_tmpfs(sandbox, options, command, fill=False, env=None):
    """Traces into a new /dev/shm. Returns the process and copies of its traces."""
    before = f"mount -t tmpfs -o {options} none /dev/shm"
    if fill:
        before += " && ! cp /dev/zero /dev/shm/filler 2>/dev/null"
    after = "find /dev/shm -name '*.mtrace' -exec cp {} . ';'"
    env = {"MALLTRACE_DIR": "/dev/shm", **(env or {})}
    process = in_own_mounts(sandbox, before, command, after, env=env, status=7)
    return process, sorted(sandbox.cwd.glob("*.mtrace"))


@pytest.mark.parametrize("value", [None, ""])
def test_default_directory_is_dev_shm(sandbox, steps, value):
    process, traces = on_tmpfs(sandbox, "size=64m", [steps, *WORK], env={"MALLTRACE_DIR": value})
    assert (len(traces), process.stderr) == (2, "")


def test_default_falls_back_to_tmpdir(sandbox, steps):
    _, traces = on_tmpfs(sandbox, "ro", [steps, *WORK], env={"MALLTRACE_DIR": None})
    assert len(traces) == 2


@pytest.mark.parametrize(
    "given", ["{cwd}/my traces", "{cwd}/my traces/", "my traces", "./my traces//"]
)
def test_directory_as_people_type_it(sandbox, steps, given):
    (sandbox.cwd / "my traces").mkdir()
    env = {"MALLTRACE_DIR": given.format(cwd=sandbox.cwd)}
    assert sandbox.run(steps, "chdir", "/", "fork", env=env).stderr == ""
    assert len(list(sandbox.cwd.glob("my traces/*.mtrace"))) == 2


@pytest.mark.parametrize(
    ("directory", "cause"),
    [
        ("/missing", "no such file"),
        ("/etc/passwd", "not a directory"),
        ("/" + "x" * 5000, "too long"),
    ],
    ids=["missing", "file", "long"],
)
def test_unusable_directory_gets_one_line(sandbox, steps, directory, cause):
    process = sandbox.run(steps, *WORK, env={"MALLTRACE_DIR": directory}, status=7)
    (line,) = process.stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize(("options", "cause"), [("ro", "read-only"), ("size=1m", "no space")])
@pytest.mark.parametrize("without", [None, "populate"])
def test_file_system_without_room_gets_one_line(sandbox, steps, options, cause, without):
    env = {"MALLTRACE_WITHOUT": without}
    process, traces = on_tmpfs(sandbox, options, [steps, *WORK], fill=options != "ro", env=env)
    (line,) = process.stderr.splitlines()
    assert cause in line
    assert traces == []


@pytest.mark.parametrize("size", ["200k", "400k", "1m"])
@pytest.mark.parametrize("without", [None, "populate"])
def test_file_system_that_fills_keeps_counts_exact(sandbox, steps, size, without):
    command = [steps, "threads", 100, "keep", 30_000, "exit", 7]
    env = {"MALLTRACE_SAMPLE": "1", "MALLTRACE_WITHOUT": without}
    roomy = report(sandbox.record(*command, env=env, status=7))
    process, (trace,) = on_tmpfs(sandbox, f"size={size}", command, env=env)
    assert process.stderr == ""
    assert report(trace)["totals"]["allocations"] == roomy["totals"]["allocations"]
    assert "no_space" in [limit["name"] for limit in dump(trace, "limit")]


def test_containers_dev_shm_holds_thousands_of_threads(sandbox, steps):
    _, traces = on_tmpfs(sandbox, "size=64m", [steps, "threads", 3000, *WORK])
    assert [report(trace)["process"]["state"] for trace in traces] == ["exited", "exited"]


def test_file_size_limit_gets_one_line(sandbox, steps):
    process = sandbox.run("prlimit", "--fsize=100000", steps, *WORK, status=7)
    (line,) = process.stderr.splitlines()
    assert "file size limit" in line


def test_tight_address_space_limit_does_not_stop_the_host(sandbox, steps):
    command = ["prlimit", f"--as={40 << 20}", steps, "keep", 1000, "fork", "exit", 7]
    sandbox.run(*command, status=7)


@pytest.mark.parametrize("change", ["renamed", "deleted"])
def test_trace_goes_on_when_its_file_is_moved(sandbox, steps, change):
    script = ["keep", 1, "pause", "keep", 5000, "threads", 20, "fork", "churn"]
    host = sandbox.start(steps, *script, stdin=subprocess.PIPE).wait_for("paused 1")
    trace, moved = sandbox.trace_of(host.pid), sandbox.trace_dir / "moved"
    with trace.open("rb") as held:
        trace.rename(moved) if change == "renamed" else trace.unlink()
        assert host.wait().stderr == ""
        summary = report(
            moved if change == "renamed" else f"/proc/{os.getpid()}/fd/{held.fileno()}"
        )
    assert summary["process"]["state"] == "exited"
    assert summary["totals"]["allocations"] > 5001


@pytest.mark.parametrize("umask", [0, 0o077, 0o777])
def test_only_the_owner_can_read_a_trace(sandbox, steps, umask):
    sandbox.run(steps, "fork", umask=umask)
    assert [stat.S_IMODE(trace.stat().st_mode) for trace in sandbox.traces()] == [0o600, 0o600]


def test_trace_holds_no_heap_contents_or_secrets(sandbox, steps):
    env = {"MALLTRACE_SAMPLE": "1", "MYSQL_PWD": "hunter2"}
    content = sandbox.record(steps, "keep", 1000, "churn", env=env).read_bytes()
    assert b"MALLTRACE_SAMPLE=1" in content
    assert b"k" * 8 not in content
    assert b"hunter2" not in content


def test_nothing_is_written_through_a_symlink(sandbox, steps):
    victim, absent = sandbox.cwd / "victim", sandbox.cwd / "absent"
    victim.write_text("precious")
    name = f"{sandbox.trace_dir}/steps.$$"
    script = f"ln -s {victim} {name}.mtrace; ln -s {absent} {name}.1.mtrace; exec {steps} keep 5"
    host = sandbox.run("sh", "-c", script)
    assert (victim.read_text(), absent.exists()) == ("precious", False)
    assert report(sandbox.trace_dir / f"steps.{host.pid}.2.mtrace")["totals"]["allocations"] == 5


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's setuid program")
def test_setuid_program_ignores_the_settings(sandbox):
    if os.statvfs(sandbox.cwd).f_flag & os.ST_NOSUID:
        pytest.skip(f"{sandbox.cwd} is mounted nosuid")
    # The loader would ignore LD_PRELOAD here, so the shim is linked, as by /etc/ld.so.preload.
    sandbox.public_copy(SHIM)
    sandbox.public_copy(build_library("process/introduce"))
    link = ["-Wl,--no-as-needed", f"-L{sandbox.cwd}", f"-Wl,-rpath,{sandbox.cwd}", "-lmalltrace"]
    program = sandbox.public_copy(build("process/introduce", *link))
    sandbox.run(program, traced=False)
    (control,) = sandbox.traces()
    control.unlink()

    os.chown(program, NOBODY, NOBODY)
    program.chmod(0o4755)
    process = sandbox.run(program, traced=False, env={"MALLTRACE_BACKEND": "jemalloc"})
    assert process.stdout.endswith("allocator: glibc\n")
    assert sandbox.traces() == []
