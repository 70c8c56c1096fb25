"""`replay` of a default trace: its history, when it is trusted, and the memory that it may take."""

import json
import lzma
import shlex
import signal

import pytest

from puppet import MIB, Puppet
from rig import ROOT, TOOL, build, dump, wait_until
from rig.mounts import UNSHARE, can_mount
from test_replay import about, column, replay

ONE_ARENA, THRESHOLD = "glibc:MALLOC_ARENA_MAX=1", "glibc:MALLOC_MMAP_THRESHOLD_=131072"
# One in 170 of take_turns' blocks pins its arena, and at this interval a few of them are sampled.
DENSE = {"MALLTRACE_SAMPLE": "8K"}


def idle_pool(sandbox, **options):
    process = sandbox.start(build("full/idle_pool"), **options)
    process.wait_for("idle")
    return process


def resident_bytes(process, field):
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith(field))


def test_a_running_process_is_predicted_at_its_peak_and_now(sandbox):
    answer = replay(sandbox, idle_pool(sandbox).pid, "glibc", THRESHOLD)
    untraced = idle_pool(sandbox, traced=False, env={"MALLOC_MMAP_THRESHOLD_": 131072})
    as_is, cured = answer["results"]
    assert answer["trusted"]
    assert answer["recorded"]["sampled"]
    assert as_is["end_rss_bytes"] == about(answer["recorded"]["end_rss_bytes"])
    assert cured["peak_rss_bytes"] == about(resident_bytes(untraced, "VmHWM"))
    assert cured["end_rss_bytes"] == pytest.approx(resident_bytes(untraced, "VmRSS"), abs=8 * MIB)
    assert cured["end_rss_bytes"] < as_is["end_rss_bytes"] / 3
    assert answer["choice"] == THRESHOLD
    assert "but end at" in answer["verdict"]


def test_a_killed_process_and_its_packed_trace_give_the_same(sandbox):
    process = idle_pool(sandbox)
    sandbox.malltrace("pack", process.pid, "-o", "alive.mtrace")
    process.signal(signal.SIGKILL)
    process.wait(status=-signal.SIGKILL)
    killed = sandbox.trace_of(process.pid)
    assert dump(sandbox.cwd / "alive.mtrace", "life") == dump(killed, "life") != []
    answers = [replay(sandbox, trace, "glibc") for trace in (killed, "alive.mtrace")]
    assert answers[1]["trusted"]
    assert column(answers[0], "peak_rss_bytes") == [about(*column(answers[1], "peak_rss_bytes"))]


def test_the_history_has_threads_calls_and_residency(sandbox):
    lives = dump(sandbox.trace_of(idle_pool(sandbox).pid), "life")
    threads = [life for life in lives if life["born_by"] == "thread_start"]
    assert [life.get("ended_by") for life in threads] == ["thread_exit"] + [None] * 6
    (first,) = (life for life in lives if life["requested_bytes"] == 30 * MIB)
    assert (first["born_by"], first["ended_by"], first["resident"]) == ("calloc", "free", 0)
    buffers = [life for life in lives if life["requested_bytes"] == 24 * MIB]
    assert sorted(life["slot"] for life in buffers) == sorted(life["slot"] for life in threads[1:])
    assert {life["resident"] for life in buffers} == {170}


def test_copies_of_small_samples_strand_arenas_as_the_blocks_did(sandbox):
    answer = replay(sandbox, sandbox.record(build("full/take_turns"), "stay", env=DENSE), ONE_ARENA)
    cured = sandbox.run(build("full/take_turns"), "stay", traced=False, env={"MALLOC_ARENA_MAX": 1})
    assert answer["trusted"]
    assert column(answer, "peak_rss_bytes") == [pytest.approx(int(cured.stdout), rel=0.2)]
    assert answer["choice"] == ONE_ARENA


def test_what_is_alive_is_as_exact_as_the_counters_and_as_sparse_as_it_was(sandbox):
    puppet = Puppet(sandbox).do("grow 24", "reserve 400", "churn")
    answer = replay(sandbox, puppet.pid, "glibc")
    assert answer["trusted"]
    assert column(answer, "end_rss_bytes") == [about(resident_bytes(puppet, "VmRSS"))]


@pytest.mark.parametrize("flags", [["--sample=8K"], ["--full"]], ids=["sampled", "full"])
def test_a_replay_that_misses_the_recorded_run_gives_no_saving(sandbox, flags):
    sandbox.malltrace("run", *flags, "--", build("full/take_turns"), "mallopt")
    (trace,) = sandbox.cwd.glob("*.mtrace")
    answer = replay(sandbox, trace, "glibc", ONE_ARENA)
    assert answer["recorded"]["replay_error"] > 1
    assert answer["trusted"] is False
    assert answer["choice"] is None
    assert column(answer, "peak_change") == [None, None]
    text = sandbox.malltrace("replay", "-b", ONE_ARENA, trace)
    assert "not to be trusted" in text.stdout
    assert "would peak" not in text.stdout
    assert "compare" not in text.stderr


def test_a_fork_child_has_a_history_of_its_own(sandbox):
    sandbox.run(build("full/family"), env=DENSE)
    (child,) = (trace for trace in sandbox.traces() if dump(trace, "process")[0]["forked"])
    assert {life["born_ns"] for life in dump(child, "life") if life["slot"] == 0} == {0}
    answer = replay(sandbox, child, "glibc")
    assert 16 * MIB < answer["results"][0]["peak_rss_bytes"] < 26 * MIB


def test_traces_without_a_history_say_how_to_get_one(sandbox):
    old = sandbox.cwd / "old.mtrace"
    old.write_bytes(lzma.decompress((ROOT / "tests/fixtures/version-1.mtrace.xz").read_bytes()))
    sandbox.malltrace("pack", old, "-o", "packed.mtrace")
    for trace in (old, "packed.mtrace"):
        assert "an earlier release" in sandbox.malltrace("replay", trace, status=1).stderr
        assert "replay" not in sandbox.malltrace("report", trace).stderr
    unsampled = sandbox.record(build("full/traffic"), 1, 100, env={"MALLTRACE_SAMPLE": 0})
    assert "sampling is off" in sandbox.malltrace("replay", unsampled, status=1).stderr


def test_the_report_of_a_bloated_process_leads_to_a_replay(sandbox):
    assert "Next: malltrace replay " in sandbox.malltrace("report", idle_pool(sandbox).pid).stderr


def meminfo(available_mib):
    return f"MemTotal: {64 << 20} kB\nMemFree: 0 kB\nMemAvailable: {available_mib << 10:12} kB\n"


CGROUPS = {
    "v1": {
        "list": "4:memory:/db\n0::/\n",
        "tree/memory/db/memory.limit_in_bytes": 1000 * MIB,
        "tree/memory/db/memory.usage_in_bytes": 900 * MIB,
        "tree/memory/db/memory.stat": f"hierarchical_memory_limit {1000 * MIB}\ntotal_rss 0\n",
    },
    "v2": {
        "list": "0::/db/shell\n",
        "tree/db/memory.max": 1000 * MIB,
        "tree/db/memory.current": 900 * MIB,
        "tree/db/shell/memory.max": "max",
    },
}


def start_among(sandbox, files, *arguments):
    """Starts a replay that sees these files in place of the kernel's."""
    if not can_mount():
        pytest.skip("this system does not let a user make a mount namespace")
    (sandbox.cwd / "tree").mkdir()
    for name, text in {"list": "0::/\n", "meminfo": meminfo(8000), **files}.items():
        (sandbox.cwd / name).parent.mkdir(parents=True, exist_ok=True)
        (sandbox.cwd / name).write_text(str(text))
    places = {"meminfo": "/proc/meminfo", "list": "/proc/$$/cgroup", "tree": "/sys/fs/cgroup"}
    steps = [f"mount --bind {name} {place}" for name, place in places.items()]
    steps.append("exec " + shlex.join(map(str, [TOOL, "replay", "--json", *arguments])))
    return sandbox.start(*UNSHARE, "sh", "-c", " && ".join(steps), traced=False)


@pytest.mark.parametrize("files", [{"meminfo": meminfo(100)}, *CGROUPS.values()])
def test_a_replay_that_would_not_fit_is_refused(sandbox, files):
    trace = sandbox.record(build("full/take_turns"), "stay")
    done = start_among(sandbox, files, trace).wait(status=1)
    assert "only 100 MiB are available" in done.stderr
    assert not done.stdout


def test_it_says_what_it_takes_and_stops_a_backend_that_needs_more(sandbox):
    env = {**DENSE, "MALLOC_ARENA_MAX": 1}
    trace = sandbox.record(build("full/take_turns"), "stay", env=env)
    done = start_among(sandbox, {"meminfo": meminfo(200)}, "-b", "glibc", trace).wait(status=1)
    answer = json.loads(done.stdout)
    assert "needs more than 72 MiB is stopped" in done.stderr.splitlines()[0]
    assert answer["recorded"]["replayed"]["peak_rss_bytes"] < answer["needed_bytes"] < 48 * MIB
    stopped_mib = int(answer["results"][0]["failure"].split("stopped at ")[1].split()[0])
    assert 60 <= stopped_mib <= 72


def test_a_worker_is_ended_when_others_take_the_memory(sandbox):
    trace = sandbox.record(build("full/idle"))
    started = start_among(sandbox, {}, "--real-time", *["--backend=jemalloc"] * 50, trace)
    # The first worker is only weighed.
    seen = set()
    wait_until(lambda: seen.update(sandbox.trace_dir.glob("*/*/*.mtrace")) or len(seen) > 1, "two")
    with (sandbox.cwd / "meminfo").open("r+") as file:
        file.write(meminfo(10))
    failures = column(json.loads(started.wait(status=1).stdout), "failure")
    assert "this machine was running out of memory" in failures[-1]
