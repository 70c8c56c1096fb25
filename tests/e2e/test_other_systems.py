"""What other systems have and this one can imitate: filters, versions, and missing libraries."""

import os
import platform
import re
import shutil
import sys
from pathlib import Path

import pytest

from rig import ROOT, SHIM, TOOL, build, build_library, report, run
from rig.advice import MIB
from rig.doctor import diagnose
from rig.mounts import UNSHARE, can_mount

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def system_library(name):
    return Path(run("gcc", f"-print-file-name={name}").stdout.strip()).resolve()


def unseen(summary):
    return {spot["name"]: spot["reason"] for spot in summary["not_observed"]}


def filters(*kinds):
    return [word for kind in kinds for word in (build("diagnosis/with_filter"), kind)]


def inherited_filters():
    return int(re.search(r"Seccomp_filters:\s*(\d+)", Path("/proc/self/status").read_text())[1])


@needs_root
@pytest.mark.parametrize(("kinds", "is_blind"), [(["open"], False), (["open", "strict"], True)])
def test_a_filter_that_is_vouched_for_and_one_more(sandbox, kinds, is_blind):
    host = sandbox.public_copy(build("diagnosis/arenas_after_setuid"))
    variables = [f"LD_PRELOAD={SHIM}", f"MALLTRACE_SAFE_FILTERS={inherited_filters() + 1}"]
    command = [*filters(*kinds), shutil.which("env"), *variables, host, "stranded"]
    summary = report(sandbox.record(*command, traced=False))
    assert summary["findings"][0]["id"] == "allocator-retention"
    assert ("no_residency" in unseen(summary)) == is_blind


@pytest.mark.parametrize("kind", ["open", "strict"])
def test_run_and_doctor_vouch_only_for_a_filter_that_they_survive(sandbox, kind):
    vouched = f"MALLTRACE_SAFE_FILTERS={inherited_filters() + 1}"
    variables = sandbox.run(*filters(kind), TOOL, "run", "--", "env", traced=False).stdout
    assert (vouched in variables) == (kind == "open")
    recipe = diagnose(sandbox, "/bin/true", prefix=filters(kind))["recipe"]
    assert (vouched in str(recipe)) == (kind == "open")


def test_a_newer_glibc_is_counted_and_its_heap_is_left_unread(sandbox):
    libc = system_library("libc.so.6").read_bytes()
    version = platform.libc_ver()[1].encode()
    (sandbox.cwd / "libc.so.6").write_bytes(libc.replace(b" " + version + b"\0", b" 2.99\0"))
    env = {"LD_LIBRARY_PATH": sandbox.cwd}
    summary = report(sandbox.record(build("process/call_chain"), env=env))
    assert summary["totals"]["live_bytes"] == pytest.approx(64 * MIB, rel=0.1)
    assert "glibc 2.99" in unseen(summary)["unknown_version"]
    assert not summary["arenas"]


@pytest.mark.parametrize(("number", "text"), [(212, "2.1.2"), (3012, "3.0.12"), (30600, "3.6.0")])
def test_mimallocs_version_numbers(sandbox, number, text):
    library = build_library("process/bump_allocator", f"-DMIMALLOC_VERSION={number}")
    trace = sandbox.record("/bin/true", env={"LD_PRELOAD": f"{SHIM}:{library}"})
    assert report(trace)["backend"]["version"] == text


def test_stacks_of_one_frame_are_announced(sandbox):
    flags = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
    assert "short_stacks" in unseen(report(sandbox.record(build("process/call_chain", *flags))))
    assert "short_stacks" not in unseen(report(sandbox.record(build("process/call_chain"))))


def test_doctor_sees_that_libunwind_is_missing(sandbox):
    if not can_mount():
        pytest.skip("needs a mount namespace")
    hide = f"mount --bind /dev/null {system_library(f'libunwind-{platform.machine()}.so.8')}"
    prefix = [*UNSHARE, "sh", "-c", f'{hide} && exec "$@"', "sh"]
    diagnosis = diagnose(sandbox, "/bin/true", prefix=prefix)
    assert diagnosis["remarks"]["no-libunwind"]["severity"] == "limit"


@pytest.mark.parametrize("fault", ["library", "glibc"])
def test_doctor_sees_a_shim_that_would_stop_the_start(sandbox, fault):
    was, now = {
        "library": (b"\0ld-linux", b"\0no-linux"),
        "glibc": (b"GLIBC_2.17", b"GLIBC_2.99"),
    }[fault]
    shim = sandbox.cwd / "libmalltrace.so"
    shim.write_bytes(SHIM.read_bytes().replace(was, now))
    command = ["env", f"LD_PRELOAD={shim}", "/bin/true"]
    assert sandbox.run(*command, traced=False, status=None).status != 0
    assert "shim-needs" in diagnose(sandbox, *command)["problems"]


@pytest.mark.parametrize(("reason", "status"), [("needs MySQL", 1), ("needs root", 0)])
def test_an_unexpected_skip_fails_a_strict_run(sandbox, reason, status):
    source = sandbox.cwd / "test_it.py"
    source.write_text(f"import pytest\ndef test_it(): pytest.skip('{reason}')\n")
    env = {"MALLTRACE_STRICT_SKIPS": "1", "PYTHONPATH": f"{ROOT}/bench:{ROOT}/tests/e2e"}
    command = [sys.executable, "-m", "pytest", "-p", "conftest", source]
    output = sandbox.run(*command, traced=False, env=env, status=status).stdout
    assert ("unexpected skip" in output) == bool(status)
