"""A program that has a sanitizer, or is not selected, runs as if the shim were not there."""

import pytest

from rig import build, report
from rig.doctor import diagnose
from rig.strace import calls_of

BUILDS = {
    "tsan": ["-fsanitize=thread"],
    "tsan-static": ["-fsanitize=thread", "-static-libtsan", "-s"],
    "asan": ["-fsanitize=address"],
    "asan-static": ["-fsanitize=address", "-static-libasan", "-no-pie"],
    "lsan": ["-fsanitize=leak"],
}
ELSEWHERE = {"MALLTRACE_ONLY": "another"}
NOTICE = "malltrace: not tracing sanitized: it runs with a sanitizer; trace a build without one\n"


def sanitized(name):
    # The kernel may randomise more bits of an address than ThreadSanitizer can live with.
    return ["setarch", "--addr-no-randomize", build("process/sanitized", *BUILDS[name])]


@pytest.mark.parametrize("name", BUILDS)
def test_sanitized_program_runs_and_is_told_why_it_has_no_trace(checked, name):
    command = sanitized(name)
    assert checked.run(*command, env=ELSEWHERE).stderr == ""
    assert checked.run(*command, env={"MALLTRACE_ONLY": "sanitized"}).stderr == NOTICE
    assert not checked.traces()
    assert diagnose(checked, command[-1])["problems"] == {"sanitizer"}


@pytest.mark.parametrize("name", ["tsan-static", "lsan"])
def test_no_backend_is_chosen_for_a_sanitized_program(checked, name, backend):
    env = {"MALLTRACE_ONLY": "sanitized", "MALLTRACE_BACKEND": backend}
    assert checked.run(*sanitized(name), env=env).stderr == NOTICE


@pytest.mark.parametrize("name", ["asan", "lsan"])
def test_a_leak_is_still_reported_with_its_caller(checked, name):
    host = checked.run(*sanitized(name), "leak", env=ELSEWHERE, status=None)
    assert host.status != 0
    assert "77 byte(s) leaked in 1 allocation(s)" in host.stderr
    assert "in filled_block" in host.stderr
    assert "libmalltrace" not in host.stderr


def test_undefined_behavior_sanitizer_is_traced(checked):
    program = build("process/sanitized", "-fsanitize=undefined")
    assert report(checked.record(program))["totals"]["allocations"] > 8000
    assert not diagnose(checked, program)["problems"]


@pytest.mark.parametrize("env", [{}, ELSEWHERE], ids=["selected", "not-selected"])
def test_the_programs_own_libc_functions_are_not_called(checked, backend, env):
    program = build("process/own_string_functions")
    untraced = checked.run(program, backend=backend, traced=False, status=None)
    checked.run(program, backend=backend, env=env, status=untraced.status)
    assert bool(checked.traces()) == (not env)


def test_a_program_that_is_not_selected_costs_one_system_call(sandbox, backend):
    env = {**sandbox.environment(backend), **ELSEWHERE}
    _, own = calls_of(sandbox, [build("process/sanitized")], env)
    assert own - {"mmap", "munmap", "madvise", "mprotect", "brk"} == {"readlinkat"}
    assert not sandbox.traces()
