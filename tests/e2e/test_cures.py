"""The one ranking of cures: what is in it, its order, and how its figures follow a process."""

import shlex
import subprocess

import pytest

from harness import promises
from harness.process import status_bytes
from rig import build, report
from rig.advice import MIB

JEMALLOC = "LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=background_thread:true"
ONE_ARENA = "MALLOC_ARENA_MAX=1"
THRESHOLD = "MALLOC_MMAP_THRESHOLD_=131072"
TRIM = "malltrace trim PID"
OWN_TRIM = "call malloc_trim(0)"


def idle(sandbox, *options, host="memory/stranded", **keywords):
    program = build(host)
    return sandbox.start(program, *options, "wait", stdin=subprocess.PIPE, **keywords).wait_for(
        "rss"
    )


def cures_of(sandbox, process, operand=None):
    cures = report(operand or sandbox.trace_of(process.pid))["cures"]
    by_setting = {
        cure["setting"].replace(f"trim {process.pid}", "trim PID"): cure
        for cure in cures
        if cure["kind"] != "avoid"
    }
    assert len({cure["setting"] for cure in cures}) == len(cures)
    return by_setting


def test_one_arena_comes_after_a_cure_that_saves_as_much(sandbox):
    cures = cures_of(sandbox, idle(sandbox))
    assert list(cures) == [TRIM, JEMALLOC, ONE_ARENA]
    assert cures[ONE_ARENA][promises.NOW] == pytest.approx(cures[JEMALLOC][promises.NOW], rel=0.1)
    assert cures[ONE_ARENA]["risk"] == "serialises"
    assert cures[TRIM][promises.AT_PEAK] is None


def test_large_blocks_get_the_threshold_and_not_one_arena(sandbox):
    process = idle(sandbox, "large")
    findings = report(sandbox.trace_of(process.pid))["findings"]
    assert any("stranded" in finding["summary"] for finding in findings)
    cures = cures_of(sandbox, process)
    assert list(cures) == [TRIM, THRESHOLD, JEMALLOC]

    cured = idle(sandbox, "large", traced=False, env={"MALLOC_MMAP_THRESHOLD_": 131072})
    for field, name in (promises.NOW, "VmRSS"), (promises.AT_PEAK, "VmHWM"):
        before, after = (status_bytes(each.pid, name) for each in (process, cured))
        assert not promises.is_bound(cures[THRESHOLD], field)
        assert promises.fault(cures[THRESHOLD], field, before - after, before) is None


def test_a_cure_is_priced_across_findings(sandbox):
    process = idle(sandbox, "drain")
    result = report(sandbox.trace_of(process.pid))
    stakes = {finding["id"]: finding["bytes_at_stake"] for finding in result["findings"]}
    assert set(stakes) == {"allocator-retention", "past-peak"}
    first = result["cures"][0]
    assert first[promises.NOW] == pytest.approx(sum(stakes.values()), rel=0.1)
    for finding in result["findings"]:
        assert finding["cures"][0][promises.NOW] == first[promises.NOW]


def test_a_past_peak_is_not_promised_back_at_the_peak(sandbox):
    process = idle(sandbox, host="memory/past_peak")
    cure = cures_of(sandbox, process)[JEMALLOC]
    assert cure[promises.NOW] == pytest.approx(96 * MIB, rel=0.1)
    assert promises.is_bound(cure, promises.AT_PEAK)
    assert cure[promises.AT_PEAK] < 10 * MIB
    text = sandbox.malltrace("report", process.pid).stdout
    assert "up to" in text[text.index(JEMALLOC) :].splitlines()[0]


@pytest.mark.parametrize(
    ("host", "options", "backend", "traced"),
    [
        ("memory/stranded", ["tops"], "glibc", True),
        ("memory/stranded", ["tops"], "glibc", False),
        ("memory/past_peak", [], "glibc", False),
        ("diagnosis/cached_top", [], "glibc", True),
        ("memory/past_peak", [], "jemalloc", True),
        ("memory/past_peak", [], "tcmalloc", True),
    ],
)
def test_trim_comes_first_and_releases_its_figure(sandbox, host, options, backend, traced):
    process = idle(sandbox, *options, host=host, backend=backend, traced=traced)
    (setting, trim), *_ = cures_of(sandbox, process, process.pid).items()
    assert setting == TRIM
    before = status_bytes(process.pid, "VmRSS")
    sandbox.malltrace(*trim["setting"].split()[1:])
    released = before - status_bytes(process.pid, "VmRSS")
    assert released > 32 * MIB
    assert promises.fault(trim, promises.NOW, released, before) is None
    assert TRIM not in cures_of(sandbox, process, process.pid)


def test_a_copy_of_a_trace_gets_the_programs_own_trim_which_leaves_the_tops(sandbox):
    process = idle(sandbox, "tops")
    sandbox.malltrace("pack", "-o", "copy.mtrace", process.pid)
    cures = cures_of(sandbox, process, sandbox.cwd / "copy.mtrace")
    assert TRIM not in cures
    trim = cures[OWN_TRIM]
    before = status_bytes(process.pid, "VmRSS")
    process.send("t")
    process.wait_for("trimmed")
    released = before - status_bytes(process.pid, "VmRSS")
    assert released > 32 * MIB
    assert promises.fault(trim, promises.NOW, released, before) is None

    assert cures_of(sandbox, process)[TRIM][promises.NOW] > 32 * MIB


def test_the_ranking_holds_while_a_process_idles(sandbox):
    process = idle(sandbox, "large")
    first = report(sandbox.trace_of(process.pid))
    later = first
    while later["window"]["to_ns"] < min(3 * first["window"]["to_ns"], 10e9):
        sandbox.malltrace("watch", "--duration=0.3", process.pid)
        later = report(sandbox.trace_of(process.pid))
        assert [c["setting"] for c in later["cures"]] == [c["setting"] for c in first["cures"]]


def test_the_command_applies_the_cure_and_keeps_the_tracer(sandbox):
    odd = "a 'b' $(touch made) `touch made`"
    env = {"MALLTRACE_BACKEND": "mimalloc", "MIMALLOC_ODD": odd}
    trace = sandbox.record(build("memory/past_peak"), env=env)
    restart = report(trace)["restart"]
    assert restart["setting"] == JEMALLOC
    command, drop_in = restart["recipes"]
    assert drop_in["file"].endswith("/UNIT.service.d/zz-malltrace.conf")

    (line,) = command["lines"]
    assert line in sandbox.malltrace("report", trace).stdout
    program = shlex.quote(str(build("memory/past_peak")))
    shell = sandbox.run("sh", "-c", "exec " + line.replace("past_peak ...", program), traced=False)
    after = report(sandbox.trace_of(shell.pid))
    assert after["backend"]["name"] == "jemalloc"
    settings = set(after["process"]["settings"])
    assert {"MALLOC_CONF=background_thread:true", f"MIMALLOC_ODD={odd}"} <= settings
    assert not (sandbox.cwd / "made").exists()
