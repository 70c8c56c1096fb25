"""Finding, listing, cleaning and packing traces, and what is said of a file that is none."""

import json
import os
import shutil
import stat
import struct
import subprocess
import sys

import pytest

from puppet import MIB, Puppet
from rig import SHIM, TOOL, build, dump, report

READERS = [["report"], ["dump"], ["pack"], ["export", "--format", "csv"]]
needs_root = pytest.mark.skipif(os.getuid() != 0, reason="needs root")


def process_of(sandbox, *target):
    return json.loads(sandbox.malltrace("report", "--json", *target).stdout)["process"]


def listed(sandbox):
    traces = json.loads(sandbox.malltrace("list", "--json").stdout)["traces"]
    return {trace["pid"]: trace["state"] for trace in traces}


def one_of_each(sandbox):
    puppets = {state: Puppet(sandbox) for state in ("running", "exited", "unfinished")}
    puppets["exited"].end()
    puppets["unfinished"].process.kill()
    return {puppet.pid: state for state, puppet in puppets.items()}


def test_by_pid_by_path_and_the_newest(sandbox):
    assert "there is no trace" in sandbox.malltrace("report", status=1).stderr
    states = one_of_each(sandbox)
    assert listed(sandbox) == states
    for pid, state in states.items():
        for target in (pid, sandbox.trace_of(pid)):
            process = process_of(sandbox, target)
            assert (process["pid"], process["state"]) == (pid, state)
    assert process_of(sandbox)["state"] == "unfinished"
    itself_traced = sandbox.run(TOOL, "report", "--json")
    assert json.loads(itself_traced.stdout)["process"]["state"] == "unfinished"
    assert "no process 2147483647" in sandbox.malltrace("dump", 2**31 - 1, status=1).stderr


def test_a_renamed_trace_is_found_by_pid(sandbox):
    puppet = Puppet(sandbox)
    moved = sandbox.trace_of(puppet.pid).rename(sandbox.trace_dir / "another name")
    puppet.do("grow 10")
    assert report(puppet.pid)["totals"]["live_bytes"] > 10 * MIB
    puppet.end()
    assert report(moved)["process"]["state"] == "exited"


def test_a_deleted_trace_is_read_and_rescued_by_pid(sandbox):
    puppet = Puppet(sandbox)
    sandbox.trace_of(puppet.pid).unlink()
    puppet.do("grow 10")
    rescue = sandbox.malltrace("pack", puppet.pid, "-o", "saved.mtrace", status=None)
    if rescue.status:
        assert "was deleted: try again as root" in rescue.stderr
        assert os.getuid() != 0
    else:
        assert report(sandbox.cwd / "saved.mtrace")["totals"]["live_bytes"] > 10 * MIB
    puppet.end()


def test_a_trace_in_a_container_is_found_by_the_hosts_pid(sandbox):
    contain = ["unshare", "-rmpf", "--mount-proc"]
    if subprocess.run([*contain, "true"], check=False).returncode:
        pytest.skip("needs namespaces")
    script = f'mount -t tmpfs tmpfs {sandbox.trace_dir}; LD_PRELOAD={SHIM} exec "$0"'
    puppet = Puppet(sandbox, *contain, "sh", "-ec", script, traced=False)
    puppet.do("reserve 50", "touch 50")
    assert (puppet.pid, sandbox.traces()) == (1, [])
    host_pid = subprocess.check_output(["pgrep", "-P", str(puppet.process.pid)], text=True).strip()
    result = report(host_pid)
    assert result["process"]["state"] == "running"
    assert result["rss"]["ledger_rss_bytes"] > 50 * MIB


def test_clean_keeps_the_running_and_the_killed(sandbox):
    states = one_of_each(sandbox)
    (sandbox.trace_dir / "notes.mtrace").write_text("not a trace")
    (exited,) = (pid for pid, state in states.items() if state == "exited")
    assert sandbox.malltrace("clean", "-n").stdout == f"{sandbox.trace_of(exited)}\n"
    assert listed(sandbox) == states
    assert "--all removes those" in sandbox.malltrace("clean").stderr
    assert sorted(listed(sandbox).values()) == ["running", "unfinished"]
    sandbox.malltrace("clean", "--all")
    assert list(listed(sandbox).values()) == ["running"]
    assert (sandbox.trace_dir / "notes.mtrace").exists()


def test_clean_keeps_what_was_made_on_purpose(sandbox):
    sandbox.malltrace("run", "true")
    sandbox.malltrace("pack")
    sandbox.malltrace("clean")
    assert len(os.listdir(sandbox.cwd)) == 2
    sandbox.malltrace("clean", ".")
    assert [name.endswith(".packed.mtrace") for name in os.listdir(sandbox.cwd)] == [True]
    assert "cannot list absent" in sandbox.malltrace("clean", "absent", status=1).stderr


def test_a_packed_trace_needs_no_binaries(sandbox):
    program = shutil.copy(build("collect/puppet"), sandbox.cwd / "server")
    puppet = Puppet(sandbox, program=program).do("grow 20", "churn")
    puppet.end()
    trace, packed = sandbox.trace_of(puppet.pid), sandbox.cwd / f"server.{puppet.pid}.packed.mtrace"
    before = report(trace)
    assert "grow_heap" in [frame["function"] for frame in before["sites"][0]["frames"]]
    sandbox.malltrace("pack", trace)
    assert packed.stat().st_size < 64 * 1024
    assert stat.S_IMODE(packed.stat().st_mode) == 0o600
    os.unlink(program)
    sandbox.malltrace("pack", packed)
    after = report(packed)
    for part in ("totals", "sites", "rss", "lifetimes", "findings"):
        assert after[part] == before[part]

    def contents(path):
        return [record for record in dump(path) if record["record"] not in ("header", "chunk")]

    assert contents(packed) == contents(trace)


def test_packing_a_running_process_keeps_the_moment(sandbox):
    puppet = Puppet(sandbox).do("reserve 50", "touch 50")
    sandbox.malltrace("pack", puppet.pid, "-o", "now.mtrace")
    puppet.end()
    result = report(sandbox.cwd / "now.mtrace")
    assert result["process"]["state"] == "running"
    assert result["rss"]["ledger_rss_bytes"] > 50 * MIB


def test_packing_keeps_a_full_traces_events(sandbox):
    Puppet.under_run(sandbox, "--full").do("grow 1").end()
    (trace,) = sandbox.cwd.glob("*.mtrace")
    sandbox.malltrace("pack", trace, "-o", "all.mtrace")
    sandbox.malltrace("pack", trace, "-o", "none.mtrace", "--no-events")
    assert len(dump(trace, "full_event")) > 1000
    assert dump(sandbox.cwd / "all.mtrace", "full_event") == dump(trace, "full_event")
    assert dump(sandbox.cwd / "none.mtrace", "full_event") == []
    assert report(sandbox.cwd / "none.mtrace")["totals"]["lost_events"] == 0


def test_outputs_replace_neither_a_link_nor_a_trace(sandbox):
    trace = sandbox.record("true")
    (sandbox.cwd / "precious").write_text("kept")
    (sandbox.cwd / "link").symlink_to("precious")
    for command in (["pack", "-o"], ["export", "--format", "csv", "-o"], ["report", "--html"]):
        assert "symbolic link" in sandbox.malltrace(*command, "link", trace, status=1).stderr
        sandbox.malltrace(*command, trace, status=1)
    assert sorted(os.listdir(sandbox.cwd)) == ["link", "precious"]
    assert (sandbox.cwd / "precious").read_text() == "kept"
    assert dump(trace, "header")[0]["packed"] is False


def patch(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def replace_by(make):
    return lambda path: (path.unlink(), make(path))


SPOILERS = {
    "No such file": os.unlink,
    "is empty": lambda path: os.truncate(path, 0),
    "not a malltrace trace": lambda path: path.write_text("hello\n"),
    "cut short: it has 5 bytes": lambda path: os.truncate(path, 5),
    "cut short: it has 1000000 bytes": lambda path: os.truncate(path, 1000000),
    "use a newer malltrace": lambda path: patch(path, 8, struct.pack("<I", 3)),
    "ticks section does not fit": lambda path: patch(path, 360, struct.pack("<I", 2**31)),
    "is a directory": replace_by(os.mkdir),
    "is a pipe": replace_by(os.mkfifo),
    "is a device": replace_by(lambda path: path.symlink_to("/dev/zero")),
}


@pytest.mark.parametrize("cause", SPOILERS)
def test_a_bad_file_is_named_with_its_cause(sandbox, cause):
    trace = sandbox.record("true")
    SPOILERS[cause](trace)
    for verb in READERS:
        done = sandbox.malltrace(*verb, trace, status=1)
        assert done.stdout == ""
        assert cause in done.stderr
        assert str(trace) in done.stderr
    sandbox.malltrace("list")


def test_a_packed_trace_that_is_cut_or_changed_says_so(sandbox):
    sandbox.malltrace("pack", sandbox.record("true"), "-o", "p.mtrace")
    packed = sandbox.cwd / "p.mtrace"
    whole = packed.read_bytes()
    for chunk in dump(packed, "chunk"):
        start, end = chunk["offset"], chunk["offset"] + chunk["stored_bytes"]
        for length in (start - 32, start - 1, end - 1):
            packed.write_bytes(whole[:length])
            assert "cut short" in sandbox.malltrace("dump", packed, status=1).stderr
        packed.write_bytes(whole[: end - 1] + bytes([whole[end - 1] ^ 1]) + whole[end:])
        assert "damaged" in sandbox.malltrace("dump", packed, status=1).stderr


@needs_root
def test_another_users_trace_is_refused_clearly(sandbox):
    trace, tool = sandbox.record("true"), shutil.copy(TOOL, sandbox.cwd)
    done = sandbox.run(tool, "report", trace, traced=False, user=65534, status=1)
    assert "belongs to uid 0: Permission denied" in done.stderr


def test_control_characters_never_reach_the_terminal(sandbox):
    hostile = "\x1b[2J\x07\x9b\r\n"
    program = sandbox.cwd / f"a{hostile}b"
    program.symlink_to(sys.executable)
    script = "import ctypes, sys; ctypes.CDLL(None).prctl(15, sys.argv[1].encode())"
    trace = sandbox.record(program, "-c", script, hostile)
    trace = trace.rename(trace.with_name(f"c{hostile}.mtrace"))
    commands = [["dump", trace], ["dump", "--json", trace], ["report", trace], ["pack", trace]]
    commands += [["list"], ["list", "--json"], ["clean", "-n"], ["dump", hostile]]
    for command in commands:
        done = sandbox.malltrace(*command, status=None)
        text = done.stdout + done.stderr
        assert "[2J" in text
        assert all(line.isprintable() for line in text.split("\n")), command
    assert dump(trace, "process")[0]["arguments"][-1] == hostile
    assert len(sandbox.malltrace("dump", trace).stdout.splitlines()) == len(dump(trace))


def test_wrong_usage_is_2_and_every_verb_has_an_example(sandbox):
    for arguments in ([], ["frobnicate"], ["dump", "a", "b"], ["tune", "1"], ["run"], ["watch"]):
        assert "--help" in sandbox.malltrace(*arguments, status=2).stderr
    for verb in ("run", "watch", "dump", "list", "clean", "tune", "pack"):
        assert f"  {verb} " in sandbox.malltrace("--help").stdout
        assert f"Examples:\n  malltrace {verb}" in sandbox.malltrace(verb, "--help").stdout


def test_a_failed_write_is_a_failure(sandbox):
    script = '"$0" dump "$1" > /dev/full'
    done = sandbox.run("sh", "-c", script, TOOL, sandbox.record("true"), traced=False, status=1)
    assert "No space left" in done.stderr
