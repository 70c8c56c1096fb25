"""The doctor on commands and processes. Where possible, its word is held to what happens."""

import os
import re
import shutil
import subprocess

import pytest

from rig import LIBRARIES, ROOT, SHIM, TOOL, build, run
from rig.doctor import diagnose
from rig.mounts import UNSHARE, can_mount

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changes users and capabilities")


@pytest.fixture
def copies(sandbox):
    """The tool, the shim and a program, where every user can reach them."""
    for file in (TOOL, SHIM, build("untraced/waits")):
        shutil.copy(file, sandbox.cwd)
    return sandbox.cwd


def start(sandbox, *command, **options):
    return sandbox.start(*command, stdin=subprocess.PIPE, **options).wait_for("ready")


def test_the_printed_command_traces_the_program(sandbox):
    diagnosis = diagnose(sandbox, "nice", "-n", "5", build("untraced/waits"), "it's one word")
    assert diagnosis["remarks"] == {}
    sandbox.run("sh", "-c", *diagnosis["recipe"]["lines"], traced=False)
    assert [trace.name.split(".")[0] for trace in sandbox.traces()] == ["waits"]


@pytest.mark.parametrize(
    ("flags", "remark", "has_recipe"),
    [
        (["-static"], "static-binary", False),
        (["-static-pie"], "static-binary", False),
        (["-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1"], "other-libc", False),
        (["-DOWN_MALLOC"], "own-malloc", False),
        (["-DSIGNATURE=je_mallctl"], "private-allocator", True),
        ([LIBRARIES["jemalloc"]], "linked-allocator", True),
    ],
)
def test_how_the_program_was_built(sandbox, flags, remark, has_recipe):
    diagnosis = diagnose(sandbox, build("untraced/waits", *flags))
    assert list(diagnosis["remarks"]) == [remark]
    assert bool(diagnosis["recipe"]) == has_recipe


def test_another_architecture(sandbox):
    image = bytearray(build("untraced/waits").read_bytes())
    image[18] = 243  # e_machine
    (sandbox.cwd / "foreign").write_bytes(image)
    assert "RISC-V" in diagnose(sandbox, "./foreign")["remarks"]["architecture"]["text"]


@pytest.mark.parametrize("length", [0, 3, 20, 64, 200, 1000])
def test_a_program_that_is_cut_short(sandbox, length):
    (sandbox.cwd / "stump").write_bytes(build("untraced/waits").read_bytes()[:length])
    assert diagnose(sandbox, "./stump")["problems"] == {"not-a-program"}


@pytest.mark.parametrize("first_line", ["#!{}", "#! /usr/bin/env {}"])
def test_a_script_is_judged_by_its_interpreter(sandbox, first_line):
    (sandbox.cwd / "job").write_text(first_line.format(build("untraced/waits", "-static")) + "\n")
    assert list(diagnose(sandbox, "./job")["remarks"]) == ["static-binary", "script"]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("no-such-program", "there is no program 'no-such-program'"),
        ("no-such.service", "no-such.service has no unit file"),
        ("/dev", "/dev is not a regular file"),
        ("./windows", r"names the interpreter '/bin/sh\x0d'"),
        ("4194303", "4194303"),
    ],
)
def test_a_target_that_cannot_be_checked(sandbox, target, message):
    (sandbox.cwd / "windows").write_bytes(b"#!/bin/sh\r\n")
    assert message in sandbox.malltrace("doctor", target, status=1).stderr


@needs_root
@pytest.mark.parametrize(
    ("change", "remark"),
    [
        (["chmod", "u+s"], "setuid"),
        (["chmod", "g+s"], "setuid"),
        (["setcap", "cap_ipc_lock+ep"], "file-capabilities"),
        (["setcap", "cap_ipc_lock+i"], None),
    ],
)
def test_privileges_agree_with_the_loader(sandbox, copies, change, remark):
    if os.statvfs(copies).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary directory is mounted nosuid")
    run(*change, copies / "waits")
    preload = f"LD_PRELOAD={copies / SHIM.name}"
    for prefix, expected in ((AS_NOBODY, remark), ([], None)):
        diagnosis = diagnose(sandbox, "./waits", prefix=prefix, tool=copies / TOOL.name)
        assert diagnosis["problems"] == {expected} - {None}
        process = start(sandbox, *prefix, "env", preload, "./waits", traced=False)
        assert bool(sandbox.traces(f"*.{process.pid}")) == (not expected)
        problems = diagnose(sandbox, process.pid)["problems"]
        assert problems == ({"not-loaded", expected} if expected else set())


@needs_root
def test_modes_that_shut_a_user_out(sandbox, copies):
    sandbox.trace_dir.chmod(0o755)
    (copies / SHIM.name).chmod(0o700)
    diagnosis = diagnose(sandbox, "./waits", prefix=AS_NOBODY, tool=copies / TOOL.name)
    assert diagnosis["problems"] == {"shim-unreadable", "directory-unwritable"}


@pytest.mark.parametrize(
    ("env", "remark"),
    [
        ({"MALLTRACE_DIR": "/no/such/directory"}, "directory-unwritable"),
        ({"MALLTRACE_ONLY": "mariadbd, wait"}, "excluded"),
        ({"LD_PRELOAD": "/no/such/libmalltrace.so"}, "shim-missing"),
    ],
)
def test_a_variable_that_prevents_the_trace(sandbox, env, remark):
    program = build("untraced/waits")
    assert diagnose(sandbox, program, env=env)["problems"] == {remark}
    outcome = "not-loaded" if "LD_PRELOAD" in env else "not-recording"
    assert diagnose(sandbox, start(sandbox, program, env=env).pid)["problems"] == {outcome, remark}


@pytest.mark.parametrize(
    ("env", "remark"),
    [
        ({"MALLTRACE_BACKEND": "hoard"}, "backend-refused"),
        ({"MALLTRACE_BACKEND": "tcmalloc"}, "backend-refused"),
        ({"MALLTRACE_BACKEND": "jemalloc", "MALLTRACE_KEEP": "all"}, None),
        ({"MALLTRACE_SAMPLE": "often"}, "bad-variable"),
        ({"MALLTRACE_DIRECTORY": "/tmp"}, "bad-variable"),
    ],
)
def test_a_variable_without_effect(sandbox, env, remark):
    diagnosis = diagnose(sandbox, build("untraced/waits", LIBRARIES["jemalloc"]), env=env)
    assert set(diagnosis["remarks"]) == {"linked-allocator", remark} - {None}


def test_a_traced_process(sandbox):
    process = start(sandbox, build("untraced/waits"))
    diagnosis = diagnose(sandbox, process.pid)
    assert diagnosis["trace"] == str(sandbox.trace_of(process.pid))
    assert (diagnosis["remarks"], diagnosis["recipe"]) == ({}, None)


@pytest.mark.parametrize("undoing", ["-i", f"LD_PRELOAD={LIBRARIES['jemalloc']}"])
@pytest.mark.parametrize("shell", [[], ["/bin/sh", "-c"]])
def test_a_wrapper_that_drops_the_preload(sandbox, undoing, shell):
    wrapper = ["env", undoing, f"MALLTRACE_DIR={sandbox.trace_dir}", *shell]
    diagnosis = diagnose(sandbox, *wrapper, build("untraced/waits"))
    assert ("jemalloc" in diagnosis["recipe"]["lines"][0].split()[-3 - len(shell)]) == (
        undoing != "-i"
    )
    assert diagnosis["problems"] == {"preload-dropped"}
    sandbox.run("sh", "-c", *diagnosis["recipe"]["lines"], traced=False)
    assert len(sandbox.traces("waits.*")) == 1


def test_a_file_size_limit(sandbox):
    limit = ["prlimit", f"--fsize={1 << 20}"]
    assert diagnose(sandbox, "true", prefix=limit)["problems"] == {"file-size-limit"}


@pytest.mark.parametrize(
    ("options", "remark"), [("size=64k", "directory-full"), ("ro", "directory-unwritable")]
)
def test_a_file_system_that_takes_no_trace(sandbox, options, remark):
    if not can_mount():
        pytest.skip("this system does not let a user make a mount namespace")
    script = f'mount -t tmpfs -o {options} none "$MALLTRACE_DIR" && exec "$@"'
    prefix = [*UNSHARE, "sh", "-c", script, "sh"]
    assert diagnose(sandbox, "true", prefix=prefix)["problems"] == {remark}


def test_a_directory_on_disk(sandbox):
    if run("stat", "-f", "-c%T", "/var/tmp").stdout.strip() == "tmpfs":
        pytest.skip("/var/tmp is not on a disk")
    remarks = diagnose(sandbox, "true", env={"MALLTRACE_DIR": "/var/tmp"})["remarks"]
    assert list(remarks) == ["directory-on-disk"]


def test_each_check_is_in_the_manual_and_in_a_test():
    checks = re.findall(r'X\(\w+, "([a-z-]+)"', (ROOT / "src/doctor/checks.h").read_text())
    manual = (ROOT / "docs/man/malltrace-doctor.1.scd").read_text()
    files = [
        *(ROOT / "tests/e2e").glob("test_doctor*.py"),
        ROOT / "tests/e2e/test_other_systems.py",
        ROOT / "tests/e2e/test_stepping_aside.py",
    ]
    tests = "".join(path.read_text() for path in files)
    assert len(checks) > 30
    assert [name for name in checks if f"*{name}*" not in manual or f'"{name}"' not in tests] == []
