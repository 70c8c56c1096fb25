"""`attach` and `detach`, on a host that does as it is told."""

import os
import platform
import re
import shutil
import signal
from pathlib import Path

import pytest

from attaching import attach, detach, kill_at_every_step
from puppet import MIB, Puppet
from rig import (
    LIBRARIES,
    SHIM,
    TOOL,
    build,
    build_library,
    dump,
    has,
    malltrace,
    report,
    wait_until,
)
from rig.advice import findings
from rig.servers import Redis

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="attach needs x86-64")

AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to run the host as nobody")
NO_PID = 2**31 - 1
USABLE = {"glibc": 1000, "jemalloc": 1024, "tcmalloc": 1024, "mimalloc": 1024}


def host(sandbox, *flags, **options):
    program = build("process/attachable", *flags)
    return Puppet(sandbox, **{"program": program, "traced": False, **options})


def refusal(sandbox, *arguments, **options):
    return sandbox.malltrace(*arguments, status=1, **options).stderr


def maps(pid):
    return Path(f"/proc/{pid}/maps").read_text()


def is_wired(puppet):
    """Whether a pointer that the loader filled in, and dlsym, lead to the shim."""
    places = re.findall("in (.*)", puppet.do("where").process.stdout)[-2:]
    # Debian 11's linker gives the pointer a stub in the program instead.
    (answer,) = {"libmalltrace" in place for place in places if ".so" in place}
    return answer


def calls(trace):
    totals = report(trace)["totals"]
    return totals["allocations"], totals["frees"]


def ledger_at_end(result):
    rows = result["rss"]["ledger_at_end"]
    errors = {row["name"] + "_error": row["bytes_error"] for row in rows}
    return {row["name"]: row["bytes"] for row in rows} | errors


def end_well(puppet):
    assert puppet.end().stderr == ""


@pytest.fixture
def checked_tool(checked):
    """The tool takes the shim that lies beside it."""
    if checked.shim == SHIM:
        return TOOL
    shutil.copy(checked.shim, checked.cwd)
    return checked.public_copy(TOOL)


def test_calls_are_counted_exactly_from_attach_to_detach(checked, checked_tool, backend):
    puppet = host(checked, backend=backend).do("keep 50000")
    for kept in (3000, 500):
        trace = attach(checked, puppet.pid, tool=checked_tool)
        assert is_wired(puppet)
        puppet.do(f"keep {kept}", "drop 10000")
        running = report(puppet.pid)
        assert (running["process"]["state"], running["backend"]["name"]) == ("running", backend)
        assert detach(checked, puppet.pid) == trace
        puppet.do("keep 700", "drop 100")
        assert calls(trace) == (kept, 10000)
        assert not is_wired(puppet)
        assert ".mtrace" not in maps(puppet.pid)
    end_well(puppet)


@pytest.mark.parametrize(
    "flags", [("-fno-pic", "-no-pie"), ("-Wl,-z,now", "-fno-plt"), ("-Wl,-z,noseparate-code",)]
)
def test_other_ways_of_linking(sandbox, flags):
    puppet = host(sandbox, *flags, backend="jemalloc").do("keep 1")
    attach(sandbox, puppet.pid)
    puppet.do("keep 200", "drop 100")
    assert calls(detach(sandbox, puppet.pid)) == (200, 100)
    end_well(puppet.do("keep 1", "drop 2"))


def test_a_replay_names_the_attach_as_its_obstacle(sandbox):
    trace = attach(sandbox, host(sandbox).do("keep 1000").pid)
    assert "began at an attach" in refusal(sandbox, "replay", trace)


def test_the_ledger_starts_from_the_heap(sandbox):
    puppet = host(sandbox).do("keep 100000", "map 20")
    trace = attach(sandbox, puppet.pid)
    first = report(trace)
    assert first["process"]["attached"]["older_bytes"] == pytest.approx(100e6, rel=0.01)
    assert first["callers"][0]["name"] == "(before the attach)"
    assert first["threads"] == []
    assert not any(bucket["still_live_blocks"] for bucket in first["lifetimes"])
    puppet.do("open", "plugin 100", "drop 70000")
    for result, live_bytes in ((first, 100e6), (report(trace), 30.1e6)):
        ledger = ledger_at_end(result)
        assert result["totals"]["live_bytes"] == pytest.approx(live_bytes, rel=0.01)
        assert abs(ledger["live"] - live_bytes) < ledger["live_error"] + MIB
        assert ledger["program_mappings"] == pytest.approx(20 * MIB, abs=MIB)
        assert abs(ledger["unexplained"]) < MIB
    assert ledger["retained"] == pytest.approx(70e6, rel=0.1)
    assert "past-peak" in findings(trace)


def test_memory_that_was_freed_before_the_attach(sandbox):
    puppet = host(sandbox).do("keep 100000", "open", "plugin 100", "drop 90000")
    untraced = findings(puppet.pid)
    attach(sandbox, puppet.pid)
    found = findings(detach(sandbox, puppet.pid))
    assert list(found) == list(untraced) == list(findings(puppet.pid)) == ["allocator-retention"]
    (finding,) = found.values()
    assert finding["bytes_at_stake"] == pytest.approx(90e6, rel=0.1)
    assert "may have needed that at a past peak" in finding["evidence"]
    assert "writes no trace" not in sandbox.malltrace("doctor", puppet.pid, status=None).stdout


def test_trim_and_attach_go_together(sandbox):
    puppet = host(sandbox).do("keep 100000", "open", "plugin 100", "drop 90000")
    trace = attach(sandbox, puppet.pid)
    sandbox.malltrace("trim", puppet.pid)
    assert ledger_at_end(report(trace))["retained"] < 10 * MIB
    end_well(puppet.do("keep 1000"))


def test_frees_of_older_blocks_invent_nothing(sandbox, backend):
    puppet = host(sandbox, backend=backend).do("keep 80000")
    attach(sandbox, puppet.pid)
    puppet.do("drop 60000")
    trace = detach(sandbox, puppet.pid)
    result = report(trace)
    if backend == "mimalloc":
        assert result["process"]["attached"]["older_bytes"] is None
        assert result["totals"]["live_bytes"] is None
        assert {tick["live_bytes"] for tick in result["timeline"]} == {None}
    else:
        assert result["totals"]["live_bytes"] == pytest.approx(20000 * USABLE[backend], abs=MIB)
        live = [tick["live_bytes"] for tick in result["timeline"]]
        assert live[0] - live[-1] == 60000 * USABLE[backend]
    assert "unseen_allocations" not in [spot["name"] for spot in result["not_observed"]]


def test_no_verdict_rests_on_older_blocks(sandbox, backend):
    puppet = host(sandbox, backend=backend).do("keep 60000")
    attach(sandbox, puppet.pid)
    trace = detach(sandbox, puppet.do("replace 60000").pid)
    result, text = report(trace), " ".join(malltrace("report", trace).stdout.split())
    assert (result["health"], result["findings"]) == ("inconclusive", [])
    assert "before the attach" in text.split("Inconclusive:")[1].split(". ")[0]
    assert "older_blocks" in [spot["name"] for spot in result["not_observed"]]
    assert (result["process"]["state"], result["process"]["exit_status"]) == ("detached", None)
    assert "then detached after" in text
    assert not re.search("killed|exited|did not finish|not a leak", text)
    page = sandbox.cwd / "page.html"
    malltrace("report", "--html", page, trace)
    assert "in use at the attach" in page.read_text()
    malltrace("pack", "-o", sandbox.cwd / "packed.mtrace", trace)
    assert (
        report(sandbox.cwd / "packed.mtrace")["process"]["attached"]
        == result["process"]["attached"]
    )


def test_time_before_the_attach_is_left_out(sandbox):
    puppet = host(sandbox).do(*["unmap 200"] * 3)
    attach(sandbox, puppet.pid)
    trace = detach(sandbox, puppet.pid)
    result, (before,) = report(trace), dump(trace, "attachment")
    assert before["rss_peak_bytes"] > 190 * MIB
    assert result["kernel"]["cpu_ns"] < before["user_ns"] + before["system_ns"]
    assert result["rss"]["peak_bytes"] < 100 * MIB


@pytest.mark.parametrize(
    "backend", ["glibc", *(pytest.param(name, marks=pytest.mark.slow) for name in LIBRARIES)]
)
def test_a_leak_that_begins_later_is_found(sandbox, backend):
    puppet = host(sandbox, backend=backend).do("keep 30000")
    attach(sandbox, puppet.pid)
    puppet.do("replace 30000", "leak")
    finding = wait_until(lambda: findings(puppet.pid).get("live-growth"), "the leak", 120)
    assert "forget_a_request" in finding["evidence"].split("The growth is in:")[1].split(",")[0]


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_plugin_that_binds_lazily(sandbox, backend, when):
    puppet = host(sandbox, backend=backend).do(*["open"] * (when == "before"))
    attach(sandbox, puppet.pid)
    puppet.do(*["open"] * (when == "after"), "plugin 5000", "plugin -2000")
    trace = detach(sandbox, puppet.pid)
    assert calls(trace) == pytest.approx((5000, 2000), abs=20)
    puppet.do("plugin -3000")
    end_well(puppet)


def test_a_deep_bound_plugin_stays_on_its_own_heap(sandbox):
    puppet = host(sandbox, backend="jemalloc").do("open 1", "plugin 1000")
    attach(sandbox, puppet.pid)
    puppet.do("plugin -500", "plugin 1000")
    is_hooked = has("glibc", before=(2, 34))  # whose malloc hands each call to jemalloc's hook
    assert calls(detach(sandbox, puppet.pid)) == ((1000, 500) if is_hooked else (0, 0))
    end_well(puppet.do("plugin -1500"))


def test_a_pointer_that_was_copied_outlasts_the_trace(checked, checked_tool):
    puppet = host(checked)
    first = attach(checked, puppet.pid, tool=checked_tool)
    detach(checked, puppet.do("copy", "use-copy").pid)
    puppet.do("use-copy")
    second = attach(checked, puppet.pid)
    puppet.do("use-copy", "use-copy", "drop 4")
    assert (calls(first), calls(second)) == ((1, 0), (2, 4))
    end_well(puppet)


@pytest.mark.parametrize("cycles", [8, pytest.param(200, marks=pytest.mark.slow)])
def test_cycles_on_a_host_that_loads_forks_and_starts_threads(
    checked, checked_tool, backend, cycles
):
    puppet = host(checked, backend=backend).do("keep 1000", "busy 1")
    for _ in range(cycles):
        trace = attach(checked, puppet.pid, tool=checked_tool)
        wait_until(lambda: report(trace)["totals"]["frees"], "a free")  # noqa: B023
        detach(checked, puppet.pid).unlink()
    assert not is_wired(puppet)
    end_well(puppet.do("busy 0", "drop 1000"))
    assert not checked.traces()


def test_a_fork_child_goes_untraced_and_can_be_attached(sandbox):
    puppet = host(sandbox).do("keep 100")
    parent = attach(sandbox, puppet.pid)
    child = int(re.search(r"child (\d+)", puppet.do("fork", "keep 500").process.stdout)[1])
    assert not is_wired(puppet)
    assert sandbox.traces() == [parent]
    assert ".mtrace" not in maps(child)
    attach(sandbox, child)
    puppet.do("keep 30", "drop 600")
    assert calls(detach(sandbox, child)) == (30, 600)
    end_well(puppet)
    assert calls(parent)[0] < 30


@pytest.mark.parametrize(
    ("order", "state"), [("exit 3", "exited"), ("exec", "replaced"), (None, "unfinished")]
)
def test_the_process_ends_while_it_is_attached(sandbox, order, state):
    puppet = host(sandbox)
    trace = attach(sandbox, puppet.pid)
    if order:
        puppet.process.send(order + "\n")
    else:
        puppet.process.kill()
    wait_until(
        lambda: ".mtrace" not in maps(puppet.pid) if order == "exec" else puppet.process.status,
        "its end",
    )
    assert report(trace)["process"]["state"] == state
    assert re.search("no process|not attached", refusal(sandbox, "detach", puppet.pid))


def timers(pid):
    """The processes that `attach --duration` has left behind for this one."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            words = (entry / "cmdline").read_text().split("\0")
        except OSError:
            continue
        if {"attach", "--duration", str(pid)} <= set(words):
            found.append(int(entry.name))
    return found


def test_a_duration_detaches_an_idle_process(sandbox):
    puppet = host(sandbox)
    trace = attach(sandbox, puppet.pid, "--duration", "0.5 s")
    wait_until(lambda: not timers(puppet.pid), "the time to be up")
    process = report(trace)["process"]
    assert process["state"] == "detached"
    assert process["duration_ns"] >= 0.5e9
    assert not is_wired(puppet)


def test_a_timer_leaves_a_later_trace_alone(sandbox):
    puppet = host(sandbox)
    attach(sandbox, puppet.pid, "--duration", "1h")
    detach(sandbox, puppet.pid)
    trace = attach(sandbox, puppet.pid)
    wait_until(lambda: not timers(puppet.pid), "the timer to leave")
    assert report(trace)["process"]["state"] == "running"


@pytest.mark.slow
def test_the_shim_stops_by_itself_if_the_timer_is_killed(sandbox):
    puppet = host(sandbox).do("keep 1000")
    trace = attach(sandbox, puppet.pid, "--duration", "10s")
    (timer,) = timers(puppet.pid)
    os.kill(timer, signal.SIGKILL)
    wait_until(
        lambda: report(puppet.do("replace 1000") and trace)["process"]["state"] == "detached",
        "the end",
    )
    assert attach(sandbox, puppet.pid) != trace
    detach(sandbox, puppet.pid)
    assert not is_wired(puppet)


@pytest.mark.parametrize("stride", [7, pytest.param(1, marks=pytest.mark.slow)])
def test_the_host_survives_the_tools_death(sandbox, stride):
    puppet = host(sandbox).do("keep 1000")
    kills = kill_at_every_step(sandbox, puppet.pid, stride, lambda: puppet.do("replace 1000"))
    assert kills > 100 // stride
    assert not is_wired(puppet)
    end_well(puppet.do("drop 1000"))


@AS_ROOT
def test_a_user_who_can_reach_neither_the_library_nor_the_directory(sandbox):
    private = sandbox.cwd / "private"
    private.mkdir(0o700)
    tool, _ = (shutil.copy(path, private) for path in (TOOL, SHIM))
    program = sandbox.public_copy(build("process/attachable"))
    puppet = host(sandbox, program=program, user="nobody", group="nogroup", extra_groups=[])
    assert "may not write to" in refusal(sandbox, "attach", "--dir", private, puppet.pid)
    assert "libmalltrace" not in maps(puppet.pid)
    trace = attach(sandbox, puppet.pid, tool=tool)
    assert trace.owner() == "nobody"
    assert re.search(r"libmalltrace\.so\.\w+ \(deleted\)", maps(puppet.pid))
    assert calls(detach(sandbox, puppet.do("keep 9").pid)) == (9, 0)
    end_well(puppet)


def test_the_trace_has_the_programs_settings_and_no_secret(sandbox):
    env = {"MALLOC_ARENA_MAX": 3, "TOKEN": "hunter2", "MALLTRACE_BACKEND": "jemalloc"}
    prefix = ("sh", "-c", 'exec "$0" --password=hunter2')
    puppet = Puppet(sandbox, *prefix, program=build("process/attachable"), traced=False, env=env)
    (sandbox.cwd / "here").mkdir()
    tool = sandbox.malltrace(
        "attach", "--dir", "here/", f" {puppet.pid} ", env={"MALLTRACE_SAMPLE": "x"}
    )
    assert "MALLTRACE_SAMPLE='x' is not a size" in tool.stderr
    (trace,) = (sandbox.cwd / "here").iterdir()
    result = report(trace)
    assert "MALLOC_ARENA_MAX=3" in result["process"]["settings"]
    assert result["process"]["arguments"][1] == "--password=***"
    assert result["backend"]["name"] == "glibc"
    assert b"hunter2" not in trace.read_bytes()
    end_well(puppet)


def test_refusals_leave_the_process_as_it_was(sandbox):
    stranger = {"LD_PRELOAD": build_library("process/bump_allocator")}
    holder, mixed = host(sandbox).do("hold"), host(sandbox).do("filter 1")
    holder.process.wait_for("holding")
    mixed.process.wait_for("filtered")
    for puppet, flags, reason in [
        (host(sandbox, env=stranger), (), "has not been tested"),
        (host(sandbox, "-l:libjemalloc_pic.a", "-lm"), (), "has its own malloc"),
        (host(sandbox).do("filter"), (), "seccomp filter"),
        (mixed, (), "different seccomp filters"),
        (holder, (), "loading a library"),
        (host(sandbox), ("--dir", "missing"), "No such file"),
    ]:
        assert reason in refusal(sandbox, "attach", *flags, puppet.pid)
        assert "not attached" in refusal(sandbox, "detach", puppet.pid)
        assert "libmalltrace" not in maps(puppet.pid)
        puppet.do("keep 1", "drop 1")
    assert not sandbox.traces()


def test_a_process_that_is_traced_already(sandbox):
    preloaded, attached = host(sandbox, traced=True), host(sandbox)
    for verb in ("attach", "detach"):
        assert "was started with the shim" in refusal(sandbox, verb, preloaded.pid)
    trace = attach(sandbox, attached.pid)
    assert f"attached already, and writes {trace}" in refusal(sandbox, "attach", attached.pid)
    assert {report(each.pid)["process"]["state"] for each in (preloaded, attached)} == {"running"}


@pytest.mark.parametrize(
    "words", [("x",), ("--duration", "soon", NO_PID), ("--duration", 0, NO_PID), ()]
)
def test_wrong_usage(sandbox, words):
    assert "--help" in sandbox.malltrace("attach", *words, status=2).stderr


def test_redis_on_its_own_jemalloc_saves_while_attached(sandbox):
    redis = Redis(sandbox, "--enable-debug-command", "yes", traced=False)
    redis.ask("debug", "populate", 50_000, "old", 300)
    trace = attach(sandbox, redis.pid)
    redis.ask("debug", "populate", 50_000, "new", 300)
    redis.ask("bgsave")
    wait_until((sandbox.cwd / "dump.rdb").exists, "the child to save")
    used_bytes = int(re.search(r"\nused_memory:(\d+)", redis.ask("info", "memory"))[1])
    result = report(detach(sandbox, redis.pid))
    assert result["backend"]["name"] == "jemalloc"
    assert result["totals"]["live_bytes"] == pytest.approx(used_bytes, rel=0.05)
    assert sandbox.traces() == [trace]
    assert redis.ask("dbsize").strip() == "100000"
