"""The shim loads libunwind by itself, and late. Without it, only the stacks are lost."""

import os
import platform
import shutil
from pathlib import Path

import pytest

from rig import SHIM, build, report, run
from rig.mounts import in_own_mounts

MIB = 1 << 20
NAME = f"libunwind-{platform.machine()}.so.8"
SYSTEMS = Path(run("gcc", f"-print-file-name={NAME}").stdout.strip()).resolve()
CALLERS = ["inner", "outer", "main"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def callers(summary):
    site = max(summary["sites"], key=lambda each: each["live_bytes"])
    return [frame["function"] for frame in site["frames"][:3]]


def why_no_stacks(summary):
    return {spot["name"]: spot["reason"] for spot in summary["not_observed"]}.get("no_libunwind")


def without_the_systems(sandbox, **env):
    hide = f"mount --bind /dev/null {SYSTEMS}"
    host = in_own_mounts(sandbox, hide, [build("process/call_chain")], env=env)
    assert host.stderr == ""
    (trace,) = sandbox.traces("call_chain.*")
    return report(trace)


def test_a_program_that_needs_no_stack_does_not_load_it(sandbox):
    maps = sandbox.run("cat", "/proc/self/maps", env={"MALLTRACE_SAMPLE": "0"}).stdout
    assert "libmalltrace" in maps
    assert not [name for name in ["libunwind", "libgcc_s", "liblzma"] if name in maps]


def test_without_it_the_counts_stand_and_the_report_says_why(sandbox):
    summary = without_the_systems(sandbox)
    assert summary["totals"]["live_bytes"] == pytest.approx(64 * MIB, rel=0.1)
    assert "install libunwind8" in why_no_stacks(summary)


def test_it_is_found_beside_the_shim(sandbox):
    shutil.copy(SYSTEMS, sandbox.cwd / NAME)
    summary = without_the_systems(sandbox, LD_PRELOAD=sandbox.public_copy(SHIM))
    assert (callers(summary), why_no_stacks(summary)) == (CALLERS, None)


def test_it_is_found_on_the_library_path(sandbox):
    shutil.copy(SYSTEMS, sandbox.cwd / NAME)
    summary = without_the_systems(sandbox, LD_LIBRARY_PATH=f"/nowhere::{sandbox.cwd}")
    assert callers(summary) == CALLERS


@needs_root
def test_another_users_file_beside_the_shim_is_not_run(sandbox):
    shutil.chown(shutil.copy(SYSTEMS, sandbox.cwd / NAME), "nobody")
    assert why_no_stacks(without_the_systems(sandbox, LD_PRELOAD=sandbox.public_copy(SHIM)))


@pytest.mark.parametrize("kept_bytes", [0, 100, 5000, 40000])
def test_a_copy_that_was_cut_short_is_passed_over(sandbox, kept_bytes):
    (sandbox.cwd / NAME).write_bytes(SYSTEMS.read_bytes()[:kept_bytes])
    trace = sandbox.record(build("process/call_chain"), env={"LD_LIBRARY_PATH": sandbox.cwd})
    assert callers(report(trace)) == CALLERS


@needs_root
def test_stacks_outlast_a_chroot(sandbox):
    assert callers(report(sandbox.record(build("process/new_root"))))[0] == "after_chroot"
