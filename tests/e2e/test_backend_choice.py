"""Which allocator a program gets under a bare preload, and what it is told when it cannot."""

import re

import pytest

from rig import LIBRARIES, SHIM, build, build_library, report, run
from rig.mounts import in_own_mounts


@pytest.fixture
def introduce():
    return build("process/introduce")


def backend_of(sandbox, process):
    return report(sandbox.trace_of(process.pid))["backend"]["name"]


def assert_runs_on(sandbox, process, backend):
    assert process.stdout.endswith(f"allocator: {backend}\n")
    assert backend_of(sandbox, process) == backend


def the_warning(process):
    (line,) = process.stderr.splitlines()
    assert line.startswith("malltrace: ")
    return line


def test_variable_changes_nothing_but_the_allocator(sandbox, introduce, backend):
    command = [introduce, "two words", "", "-x"]
    traced = sandbox.run(*command, env={"MALLTRACE_BACKEND": backend})
    untraced = sandbox.run(*command, backend=backend, traced=False)
    assert (traced.stdout, traced.stderr) == (untraced.stdout, "")
    assert_runs_on(sandbox, traced, backend)


@pytest.mark.parametrize(
    "spelling", ["JEMALLOC", " jemalloc ", "libjemalloc.so.2", LIBRARIES["jemalloc"]]
)
def test_backend_as_people_type_it(sandbox, introduce, spelling):
    assert_runs_on(sandbox, sandbox.run(introduce, env={"MALLTRACE_BACKEND": spelling}), "jemalloc")


def test_empty_backend_means_the_default(sandbox, introduce):
    process = sandbox.run(introduce, env={"MALLTRACE_BACKEND": ""})
    assert process.stderr == ""
    assert_runs_on(sandbox, process, "glibc")


@pytest.mark.parametrize(
    ("backend", "cause"),
    [
        ("jemaloc", "unknown backend 'jemaloc'"),
        ("/missing/liballoc.so", "does not exist"),
        ("/etc/passwd", "not a shared library"),
        (LIBRARIES["jemalloc"].with_name("libm.so.6"), "malloc"),
    ],
)
def test_unusable_backend_gets_one_line_and_the_program_runs(sandbox, introduce, backend, cause):
    process = sandbox.run(introduce, env={"MALLTRACE_BACKEND": backend})
    assert cause in the_warning(process)
    assert_runs_on(sandbox, process, "glibc")


def test_missing_backend_names_its_package(sandbox, introduce):
    hide = f"mount --bind /dev/null {LIBRARIES['mimalloc'].resolve()}"
    process = in_own_mounts(sandbox, hide, [introduce], env={"MALLTRACE_BACKEND": "mimalloc"})
    assert "libmimalloc2.0" in the_warning(process)
    assert process.stdout.endswith("allocator: glibc\n")


@pytest.mark.parametrize("flags", [(), ("-DWITHOUT_USABLE_SIZE",)], ids=["sized", "unsized"])
def test_unknown_allocator_by_relative_path(sandbox, flags):
    sandbox.public_copy(build_library("process/bump_allocator", *flags))
    steps = ["chdir", "/", "exec", "keep", 1000, "release", "keep", 100]
    env = {"MALLTRACE_BACKEND": "./libbump_allocator.so"}
    process = sandbox.run(build("process/steps"), *steps, env=env)
    summary = report(sandbox.trace_dir / f"steps.{process.pid}.1.mtrace")
    assert process.stderr == ""
    assert "bump_allocator" in summary["backend"]["path"]
    assert (summary["totals"]["allocations"], summary["totals"]["frees"]) == (1100, 1000)
    assert summary["totals"]["live_bytes"] == (None if flags else 100 * 10_016)


@pytest.mark.parametrize("separator", [":", " "])
@pytest.mark.parametrize("backend", LIBRARIES)
def test_allocator_preloaded_ahead_becomes_the_backend(sandbox, introduce, backend, separator):
    process = sandbox.run(introduce, env={"LD_PRELOAD": f"{LIBRARIES[backend]}{separator}{SHIM}"})
    assert process.stdout.count("constructor: ran") == 1
    assert_runs_on(sandbox, process, backend)
    assert report(sandbox.trace_of(process.pid))["totals"]["allocations"] >= 2000


def test_libraries_named_without_a_path(sandbox, introduce):
    env = {"LD_PRELOAD": f"libjemalloc.so.2 {SHIM.name}", "LD_LIBRARY_PATH": SHIM.parent}
    assert_runs_on(sandbox, sandbox.run(introduce, env=env), "jemalloc")


def test_linked_allocator_stays(sandbox):
    linked = build("process/introduce", "-Wl,--no-as-needed", LIBRARIES["jemalloc"])
    for asked in None, "jemalloc":
        process = sandbox.run(linked, env={"MALLTRACE_BACKEND": asked})
        assert process.stderr == ""
        assert_runs_on(sandbox, process, "jemalloc")
    for asked in "tcmalloc", "glibc":
        process = sandbox.run(linked, env={"MALLTRACE_BACKEND": asked})
        assert "jemalloc" in the_warning(process)
        assert_runs_on(sandbox, process, "jemalloc")


def test_program_with_its_own_malloc_is_told_apart(sandbox):
    process = sandbox.run(build("awkward/own_malloc"))
    assert "malloc" in the_warning(process)
    assert report(sandbox.trace_of(process.pid))["totals"]["live_bytes"] is None


def loader_of(program):
    return re.search(r"interpreter: (.*)\]", run("readelf", "-l", program).stdout)[1]


@pytest.mark.parametrize(
    "way", ["script", "script-argument", "nested-script", "loader", "path", "argv0", "descriptor"]
)
def test_choosing_a_backend_keeps_how_the_program_was_started(sandbox, introduce, way):
    for name, line in (
        ("plain", introduce),
        ("flagged", f"{introduce} -a b"),
        ("outer", "./flagged"),
    ):
        (sandbox.cwd / name).write_text(f"#!{line}\n")
        (sandbox.cwd / name).chmod(0o755)
    by_descriptor = "import os, sys; os.execve(os.open(sys.argv[1], 0), ['x', 'y'], os.environ)"
    command = {
        "script": ["./plain", "x"],
        "script-argument": ["./flagged", "x"],
        "nested-script": ["./outer", "x"],
        "loader": [loader_of(introduce), "--library-path", introduce.parent, introduce, "x"],
        "path": ["env", f"PATH={introduce.parent}", "introduce", "x"],
        "argv0": ["bash", "-c", f"exec -a -other {introduce} x"],
        "descriptor": ["/usr/bin/python3", "-c", by_descriptor, introduce],
    }[way]
    # Only the last program chooses, so that it cannot inherit the choice from a launcher.
    only = "introduce" if way in ("path", "argv0", "descriptor") else None
    traced = sandbox.run(*command, env={"MALLTRACE_BACKEND": "jemalloc", "MALLTRACE_ONLY": only})
    untraced = sandbox.run(*command, backend="jemalloc", traced=False)
    assert (traced.stdout, traced.stderr) == (untraced.stdout, "")


def test_glibcs_debugging_malloc_is_not_passed_over(sandbox):
    """It exports malloc with no default version, and its blocks have exactly the size asked for."""
    code = "from ctypes import *; c = CDLL(None); c.malloc.restype = c_void_p\n"
    code += "print(c.malloc_usable_size(c_void_p(c.malloc(7))))"
    env = {"LD_PRELOAD": f"{SHIM}:libc_malloc_debug.so.0", "MALLOC_CHECK_": 3}
    host = sandbox.run("/usr/bin/python3", "-c", code, env=env)
    assert host.stdout == "7\n"
    assert report(sandbox.trace_of(host.pid))["totals"]["allocations"] > 100
