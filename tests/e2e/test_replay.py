"""`replay`: predictions against untraced runs, on hosts that each need one thing kept."""

import functools
import json
import shutil
import signal

import pytest

from rig import BUILD, TOOL, build, run, wait_until

MIB = 1 << 20
MODEL = BUILD / "bench/libspanmodel.so"


@pytest.fixture(scope="module")
def recorded(module_sandbox):
    @functools.cache
    def record(program, *arguments, backend="glibc"):
        before = set(module_sandbox.cwd.glob("*.mtrace"))
        program = build(program) if isinstance(program, str) else program
        module_sandbox.malltrace("run", "--full", "--backend", backend, "--", program, *arguments)
        (trace,) = set(module_sandbox.cwd.glob("*.mtrace")) - before
        return trace

    return record


def replay(sandbox, trace, *backends, flags=(), **options):
    asked = [f"--backend={backend}" for backend in backends]
    return json.loads(
        sandbox.malltrace("replay", "--json", *flags, *asked, trace, **options).stdout
    )


def column(answer, name):
    return [result[name] for result in answer["results"]]


def about(size_bytes):
    return pytest.approx(size_bytes, rel=0.1)


def test_predictions_match_untraced_runs(sandbox, recorded):
    cases = {
        "tcmalloc": {"backend": "tcmalloc"},
        "glibc:MALLOC_ARENA_MAX=1": {"env": {"MALLOC_ARENA_MAX": 1}},
        "jemalloc:MALLOC_CONF=dirty_decay_ms:0,narenas:1": {
            "backend": "jemalloc",
            "env": {"MALLOC_CONF": "dirty_decay_ms:0,narenas:1"},
        },
    }
    answer = replay(sandbox, recorded("full/take_turns", "stay"), *cases)
    assert column(answer, "backend") == list(cases)
    for result, options in zip(answer["results"], cases.values(), strict=True):
        measured = sandbox.run(build("full/take_turns"), "stay", traced=False, **options)
        # The recorded rest has the shim's code, and not the allocator's or libstdc++'s.
        assert result["peak_rss_bytes"] == pytest.approx(int(measured.stdout), abs=5 * MIB)
        assert result["peak_change"] < -0.5

    assert answer["recorded"]["backend"] == "glibc"
    assert answer["recorded"]["peak_rss_bytes"] > 140 * MIB
    assert abs(answer["recorded"]["replay_error"]) < 0.03
    assert answer["trusted"]
    assert answer["choice"] in cases


def test_a_thread_that_exits_hands_its_arena_on(sandbox, recorded):
    answer = replay(sandbox, recorded("full/take_turns", "leave"), "glibc")
    assert answer["results"][0]["peak_rss_bytes"] < 32 * MIB
    assert abs(answer["recorded"]["replay_error"]) < 0.1


def test_untouched_pages_stay_so_and_the_rest_is_added(sandbox, recorded):
    answer = replay(sandbox, recorded("full/sparse"), "glibc", "jemalloc")
    assert column(answer, "peak_rss_bytes") == [about(114 * MIB)] * 2
    assert answer["recorded"]["rest_bytes"] == about(66 * MIB)


def test_time_passes_for_an_allocator_that_decays(sandbox, recorded):
    quick, never = (f"jemalloc:MALLOC_CONF=dirty_decay_ms:{ms}" for ms in (400, -1))
    answer = replay(sandbox, recorded("full/idle"), quick, never, quick + ",background_thread:true")
    decayed, kept, decayed_by_its_thread = column(answer, "final_rss_bytes")
    assert kept > 64 * MIB
    assert max(decayed, decayed_by_its_thread) < 16 * MIB
    assert column(answer, "madvise_bytes")[0] >= 60 * MIB


@pytest.mark.parametrize("blocks", [250_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
def test_a_glibc_trace_shows_the_storm_on_the_model_allocator(sandbox, recorded, blocks):
    trace = recorded(BUILD / "bench/free_order", "forward", blocks)
    answer = replay(sandbox, trace, MODEL, f"{MODEL}:SPAN_MODEL_FIXED=1")
    faulty, fixed = answer["results"]
    assert column(answer, "madvise_storm") == [True, False]
    assert faulty["madvise_bytes"] > 50 * fixed["madvise_bytes"] > 0
    assert faulty["readvised_bytes"] > 0.9 * faulty["madvise_bytes"]
    assert f"Avoid {MODEL}:" in answer["verdict"]


def test_the_recorded_settings_are_replayed_and_the_callers_are_not(sandbox, recorded):
    one_arena = "glibc:MALLOC_ARENA_MAX=1"
    trace = recorded("full/take_turns", "stay", backend=one_arena)
    answer = replay(sandbox, trace, "glibc", env={"MALLOC_ARENA_MAX": 2})
    assert answer["recorded"]["backend"] == one_arena
    assert abs(answer["recorded"]["replay_error"]) < 0.1
    assert answer["results"][0]["peak_rss_bytes"] > 140 * MIB
    assert answer["choice"] == one_arena


def test_a_library_that_only_the_trace_names_is_not_loaded(sandbox, recorded):
    trace = recorded("full/take_turns", "leave", backend=MODEL)
    assert "is not loaded" in replay(sandbox, trace, "glibc")["recorded"]["replayed"]["failure"]
    assert column(replay(sandbox, trace, MODEL), "baseline") == [True]


def test_the_default_is_the_installed_allocators_and_their_cures(sandbox, recorded):
    trace = recorded("full/take_turns", "stay")
    done = sandbox.malltrace("replay", "--html", "page.html", trace)
    rows = [
        line.split() for line in done.stdout.split("PREDICTED")[1].split("\n\n")[0].splitlines()
    ]
    assert [row[0] for row in rows[1:]] == [str(rank) for rank in range(1, len(rows))]
    names = {row[1] for row in rows}
    assert {"glibc", "glibc:MALLOC_ARENA_MAX=1", "jemalloc", "tcmalloc", "mimalloc"} <= names
    assert "cannot predict" in done.stdout
    assert "Next: malltrace compare --backend glibc --backend " in done.stderr
    assert "MALLOC_ARENA_MAX=1" in (sandbox.cwd / "page.html").read_text()
    assert not list(sandbox.trace_dir.iterdir())


def test_a_fork_child_starts_from_what_it_inherited(sandbox):
    sandbox.malltrace("run", "--full", "--", build("full/family"))
    answers = [replay(sandbox, trace, "glibc") for trace in sandbox.cwd.glob("*.mtrace")]
    (child,) = (answer for answer in answers if "fork child" in " ".join(answer["notes"]))
    assert 16 * MIB < child["results"][0]["peak_rss_bytes"] < 26 * MIB


def test_an_allocator_that_complains_or_fails_is_reported(sandbox, recorded):
    trace = recorded("full/take_turns", "leave")
    misspelt, fatal = "jemalloc:MALLOC_CONF=narena:1", "tcmalloc:TCMALLOC_HEAP_LIMIT_MB=4"
    answer = replay(sandbox, trace, misspelt, fatal, status=1)
    assert "Invalid conf pair" in answer["results"][0]["remark"]
    assert "refused a block" in answer["results"][1]["failure"]
    assert answer["results"][1]["peak_rss_bytes"] is None


def test_an_interrupted_replay_leaves_nothing(sandbox, recorded):
    command = [TOOL, "replay", "--real-time", recorded("full/idle")]
    started = sandbox.start(*command, traced=False)
    wait_until(lambda: list(sandbox.trace_dir.glob("*/*/*.mtrace")), "a worker")
    started.signal(signal.SIGTERM)
    started.wait(status=-signal.SIGTERM)
    assert not list(sandbox.trace_dir.iterdir())


def test_the_worker_links_libc_alone_and_is_found_in_any_prefix(sandbox, recorded):
    worker = BUILD / "src/replay/worker/replay-worker"
    needed = [line for line in run("readelf", "-d", worker).stdout.splitlines() if "NEEDED" in line]
    parts_of_libc = ["[libpthread.so.0]", "[libdl.so.2]", "[libc.so.6]"]  # apart before glibc 2.34
    assert [line.split()[-1] for line in needed] == parts_of_libc

    prefix = sandbox.cwd / "prefix"
    for file, place in ((TOOL, "bin"), (BUILD / "libmalltrace.so", "lib")):
        (prefix / place).mkdir(parents=True)
        shutil.copy(file, prefix / place)
    command = [prefix / "bin/malltrace", "replay", "-b", "glibc", recorded("full/sparse")]
    assert "replay-worker" in sandbox.run(*command, traced=False, status=1).stderr
    (prefix / "lib/malltrace").mkdir()
    shutil.copy(worker, prefix / "lib/malltrace")
    assert "PREDICTED" in sandbox.run(*command, traced=False).stdout
