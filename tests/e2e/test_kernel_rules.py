"""quadratic-decommit, refault-churn and release-stall: a host for each, near misses, the cures."""

import math

import pytest

from rig import BUILD, LIBRARIES, SHIM, build, has, report

FREE_ORDER = BUILD / "bench/free_order"
MODEL = {"LD_PRELOAD": f"{SHIM}:{BUILD / 'bench/libspanmodel.so'}"}
FIXED_MODEL = {**MODEL, "SPAN_MODEL_FIXED": "1"}
RULES = {"quadratic-decommit", "refault-churn", "release-stall"}
MIB = 1 << 20

# Bytes advised by a real gperftools 2.5, for N blocks freed in order three times.
REAL_BYTES = {
    125_000: 729_505_792,
    250_000: 4_068_515_840,
    500_000: 18_678_226_944,
    1_000_000: 85_414_076_416,
}
EAGER = {
    "glibc": {"MALLOC_TRIM_THRESHOLD_": "131072"},
    "jemalloc": {"MALLOC_CONF": "dirty_decay_ms:0"},
    "tcmalloc": {"TCMALLOC_AGGRESSIVE_DECOMMIT": "1"},
    "mimalloc": {"MIMALLOC_DECOMMIT_DELAY": "0", "MIMALLOC_PURGE_DELAY": "0"},
}
needs_segments = pytest.mark.skipif(
    not has("mimalloc", before=(3,)), reason="from version 3, mimalloc has no segments to advise"
)


def fired(found):
    return {finding["id"]: finding for finding in found["findings"] if finding["id"] in RULES}


def following(finding, env):
    """The environment with the finding's first cure applied."""
    name, _, value = finding["cures"][0]["setting"].partition("=")
    return {**env, name: value}


@pytest.fixture(scope="module")
def sweeps(module_sandbox):
    return {
        name: {
            count: report(module_sandbox.record(FREE_ORDER, "forward", count, env=env))
            for count in REAL_BYTES
        }
        for name, env in {"faulty": MODEL, "fixed": FIXED_MODEL}.items()
    }


def exponent(sweep):
    return math.log2(sweep[1_000_000]["madvise"]["bytes"] / sweep[500_000]["madvise"]["bytes"])


def test_the_model_advises_what_the_real_allocator_did(sweeps):
    for count, real_bytes in REAL_BYTES.items():
        assert sweeps["faulty"][count]["madvise"]["bytes"] == pytest.approx(real_bytes, rel=0.25)


def test_the_fix_changes_the_exponent_and_not_the_calls(sweeps):
    assert exponent(sweeps["faulty"]) == pytest.approx(2, abs=0.25)
    assert exponent(sweeps["fixed"]) == pytest.approx(1, abs=0.1)
    calls = [sweep[1_000_000]["madvise"]["calls"] for sweep in sweeps.values()]
    assert calls[0] == pytest.approx(calls[1], rel=0.01)


def test_the_storm_is_named_on_the_model_and_not_after_its_fix(sweeps):
    found = sweeps["faulty"][1_000_000]
    assert list(fired(found)) == ["quadratic-decommit"]
    assert found["findings"][0]["id"] == "quadratic-decommit"
    assert found["findings"][0]["measures"]["longest_range_bytes"] > 25 * MIB
    assert found["madvise"]["readvised_bytes"] > 0.99 * found["madvise"]["bytes"]
    assert not any("quadratic-decommit" in fired(fixed) for fixed in sweeps["fixed"].values())


@needs_segments
def test_the_storm_on_mimalloc_and_its_cure(sandbox):
    def record(env):
        return report(sandbox.record(FREE_ORDER, "forward", 1_000_000, backend="mimalloc", env=env))

    before = record(EAGER["mimalloc"])
    after = record(following(fired(before)["quadratic-decommit"], EAGER["mimalloc"]))
    assert "quadratic-decommit" not in fired(after)
    assert after["madvise"]["bytes"] < before["madvise"]["bytes"] / 20


def test_the_cure_for_an_unknown_allocator(sandbox, sweeps):
    cure = fired(sweeps["faulty"][1_000_000])["quadratic-decommit"]["cures"][0]["setting"]
    assert cure == f"LD_PRELOAD={LIBRARIES['jemalloc'].name}"
    found = report(sandbox.record(FREE_ORDER, "forward", 1_000_000, backend="jemalloc"))
    assert "quadratic-decommit" not in fired(found)


@pytest.mark.parametrize(
    ("order", "backend", "env"),
    [
        ("shuffled", "glibc", MODEL),
        ("shuffled", "mimalloc", EAGER["mimalloc"]),
        ("forward", "tcmalloc", EAGER["tcmalloc"]),
    ],
    ids=["shuffled model", "shuffled mimalloc", "aggressive tcmalloc"],
)
def test_no_storm(sandbox, order, backend, env):
    found = report(sandbox.record(FREE_ORDER, order, 1_000_000, backend=backend, env=env))
    assert found["madvise"]["calls"] > 0
    assert "quadratic-decommit" not in fired(found)


@pytest.mark.parametrize(("pattern", "end"), [("growing", "starting"), ("backwards", "ending")])
def test_a_storm_of_the_programs_own_making(sandbox, pattern, end):
    found = report(sandbox.record(build("kernel/own_advice"), pattern, 128))
    finding = fired(found)["quadratic-decommit"]
    assert finding["summary"].lower().startswith("the program")
    assert "was spent under" in finding["evidence"]
    assert f"one range {end} at" in finding["evidence"]
    assert [cure["kind"] for cure in finding["cures"]] == ["action"]


def test_trimming_too_often(sandbox):
    finding = fired(report(sandbox.record(build("kernel/eager_trim"))))["quadratic-decommit"]
    assert finding["cures"][0]["setting"] == "call malloc_trim less often"


def test_steady_churn_and_its_cure(sandbox, backend):
    def record(env):
        return report(sandbox.record(build("kernel/cycle"), 4, 1024, 150, backend=backend, env=env))

    before = record(EAGER[backend])
    assert list(fired(before)) == ["refault-churn"]
    assert before["kernel"]["refaulted_bytes"] > 400 * MIB
    assert "%  main" in fired(before)["refault-churn"]["evidence"]
    after = record(following(fired(before)["refault-churn"], EAGER[backend]))
    assert not fired(after)
    assert after["kernel"]["refaulted_bytes"] < before["kernel"]["refaulted_bytes"] / 10


@needs_segments
def test_churn_beside_an_idle_range_is_no_storm(sandbox):
    """mimalloc advises the unused rest of its segment with every block that it gives back."""
    host = build("kernel/cycle", "-DON_CPU_CLOCK")
    found = report(sandbox.record(host, 16, 256, 100, backend="mimalloc", env=EAGER["mimalloc"]))
    assert found["madvise"]["readvised_bytes"] > 32 * found["kernel"]["refaulted_bytes"]
    assert list(fired(found)) == ["refault-churn"]


def test_churn_that_is_a_small_part_of_the_work_is_silent(sandbox):
    found = report(sandbox.record(build("kernel/cycle"), 1, 1024, 24, 100, env=EAGER["glibc"]))
    assert found["kernel"]["refaulted_bytes"] >= 16 * MIB
    assert not fired(found)


@pytest.mark.parametrize("backend", ["glibc", "jemalloc"])
def test_stalls_and_their_cure(sandbox, backend):
    def record(env):
        return report(sandbox.record(build("kernel/big_frees"), backend=backend, env=env))

    before = record({})
    assert before["kernel"]["stalls"]["frees"] >= 8
    finding = fired(before)["release-stall"]
    assert finding["measures"]["longest_stall_bytes"] >= 256 * MIB
    assert "drop_block" in finding["evidence"]
    assert "release-stall" not in fired(record(following(finding, {})))


def test_one_stall_at_exit_is_silent(sandbox):
    found = report(sandbox.record(build("kernel/cycle"), 1, 1024 * 1024, 1))
    assert found["kernel"]["stalls"]["longest"]["bytes"] >= 1024 * MIB
    assert not fired(found)


def test_a_stall_inside_malloc_and_its_cure(sandbox):
    def record(*options, env=None):
        host = build("diagnosis/coalesce_stall")
        return report(sandbox.record(host, *options, backend="tcmalloc", env=env))

    finding = fired(record())["release-stall"]
    assert "single malloc" in finding["summary"]
    assert "start_batch" in finding["evidence"]
    assert finding["measures"]["longest_stall_bytes"] > 1024 * MIB
    env = following(finding, {})
    assert env == {"TCMALLOC_AGGRESSIVE_DECOMMIT": "1"}
    for after in record(env=env), record("fitting"):
        longest = after["kernel"]["stalls"]["by_call"]["malloc"]["longest"]
        assert "release-stall" not in fired(after)
        assert longest["bytes"] < 64 * MIB


def test_stalls_inside_realloc(sandbox):
    finding = fired(report(sandbox.record(build("kernel/big_frees"), "realloc")))["release-stall"]
    assert "single realloc" in finding["summary"]
    assert "drop_block" in finding["evidence"]


def test_waiting_for_a_core_is_no_stall(sandbox):
    found = report(sandbox.record(build("kernel/kept_waiting")))["kernel"]
    assert found["by_call"]["munmap"]["ns"] > 300e6
    assert found["stalls"]["longest"]["bytes"] >= 32 * MIB
    assert found["stalls"]["longest"]["ns"] < found["by_call"]["munmap"]["ns"] - 250e6


def test_the_stacks_of_ending_threads_are_no_storm(sandbox):
    found = report(sandbox.record(build("diagnosis/unjoined_threads"), "detach"))
    assert found["madvise"]["bytes"] > 1024 * MIB
    assert found["madvise"]["readvised_bytes"] == 0
    assert not fired(found)
