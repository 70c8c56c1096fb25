"""No secret of a command line is passed on. tests/unit/test_secrets.c has the many spellings."""

import ctypes
import json
import lzma
import re
import subprocess

import pytest

from rig import ROOT, SHIM, build, dump, report

SECRET = "hunter2"
SPELLINGS = [
    ["--password=#"],
    ["--requirepass", "#"],
    ["-p", "#"],
    ["-Bp#"],
    ["h=db,p=#"],
    ["--encrypt-key=#"],
    ["-u", "root:#"],
    ["scott/#@db"],
    ["postgresql://me:#@localhost/db"],
    ["CREATE USER me IDENTIFIED BY #"],
]
ORDINARY = ["-p", "22", "--port", "3306", "--key-buffer-size=16M", "user@host"]


def arguments(secret=SECRET):
    return [word.replace("#", secret) for words in SPELLINGS for word in words] + ORDINARY


def printed(sandbox, *command, **options):
    process = sandbox.malltrace(*command, **options)
    return process.stdout + process.stderr


def unpacked(path):
    """A packed trace's bytes, and those of each zstd frame in it."""
    zstd, content = ctypes.CDLL("libzstd.so.1"), path.read_bytes()
    plain, room = b"", ctypes.create_string_buffer(8 << 20)
    for found in re.finditer(re.escape(bytes.fromhex("28b52ffd")), content):
        frame = content[found.start() :]
        size = zstd.ZSTD_findFrameCompressedSize(frame, ctypes.c_size_t(len(frame)))
        length = zstd.ZSTD_decompress(
            room, ctypes.c_size_t(len(room)), frame, ctypes.c_size_t(size)
        )
        plain += room.raw[: max(length, 0)]
    assert plain.count(b"MALLTRC") == 1, "the snapshot's header"
    return content + plain


def all_made_of(sandbox, trace, **options):
    """What each verb that shows arguments makes of a trace."""
    texts = [
        printed(sandbox, *verb, trace, **options)
        for verb in (
            ["report", "--json"],
            ["report", "--html=-"],
            ["dump"],
            ["diff", "--json", trace],
        )
    ]
    sandbox.malltrace("pack", "-o", "packed.mtrace", trace, **options)
    return [*texts, unpacked(sandbox.cwd / "packed.mtrace").decode("latin-1")]


def test_the_trace_has_masks_and_the_ordinary_arguments(sandbox, backend):
    trace = sandbox.record("true", *arguments(), backend=backend)
    assert SECRET.encode() not in trace.read_bytes()
    assert report(trace)["process"]["arguments"] == ["true", *arguments("***")]


def test_secrets_that_an_old_trace_holds_are_not_passed_on(sandbox):
    arguments_at, room = 1672, 1536
    content = bytearray(lzma.decompress((ROOT / "tests/fixtures/version-1.mtrace.xz").read_bytes()))
    in_clear = "\0".join(["true", *arguments()]).encode()
    content[arguments_at : arguments_at + room] = in_clear.ljust(room, b"\0")
    trace = sandbox.cwd / "old.mtrace"
    trace.write_bytes(content)
    assert report(trace)["process"]["arguments"] == ["true", *arguments("***")]
    for text in all_made_of(sandbox, trace):
        assert SECRET not in text
        assert "user@host" in text


@pytest.mark.parametrize("form", [[], ["--json"], ["--html=-"]], ids=str)
def test_compare(sandbox, form):
    backend = f"--backend=glibc:DB_PASSWORD={SECRET}"
    text = printed(sandbox, "compare", *form, "--runs=1", backend, "--", "true", *arguments())
    assert SECRET not in text
    assert "user@host" in text


def test_a_failing_command_that_repeats_its_secret(sandbox):
    command = ["sh", "-c", 'echo "no such user: $2" >&2; exit 1', "sh", "--password", SECRET]
    text = printed(sandbox, "compare", "--runs=1", "--backend=glibc", "--", *command, status=1)
    assert SECRET not in text
    assert "no such user: ***" in text


@pytest.mark.parametrize("verb", ["run", "compare", "doctor", "report"])
@pytest.mark.parametrize(
    "mistake", [f"MYSQL_PWD={SECRET}", f"mysql -p{SECRET}", f"--pass={SECRET}"]
)
def test_messages(sandbox, verb, mistake):
    text = printed(sandbox, verb, mistake, status=None)
    assert mistake.replace(SECRET, "***") in text
    assert SECRET not in text


def test_the_doctors_recipe(sandbox):
    text = printed(sandbox, "doctor", "true", *arguments())
    assert SECRET not in text
    assert "'--password=***'" in text
    assert " ".join(ORDINARY) in text


def test_a_line_that_the_doctor_quotes_from_a_unit(sandbox):
    unit = sandbox.cwd / "a.service"
    line = f"Environment=MYSQL_PWD={SECRET} LD_PRELOAD={SHIM}"
    unit.write_text(f"[Unit]\n{line}\n[Service]\nExecStart=/bin/true -p{SECRET}\n")
    text = printed(sandbox, "doctor", "--json", unit, status=None)
    assert SECRET not in text
    assert "MYSQL_PWD=*** LD_PRELOAD=" in text


@pytest.mark.parametrize("verb", ["doctor", "report"])
def test_a_process_that_is_not_traced(sandbox, verb):
    command = [build("process/steps"), "pause", *arguments()]
    host = sandbox.start(*command, traced=False, stdin=subprocess.PIPE).wait_for("paused 1")
    text = printed(sandbox, verb, "--json", host.pid)
    assert "steps" in text
    assert SECRET not in text


@pytest.mark.parametrize("value", ["0", "no", " OFF ", "none"])
def test_the_shim_can_leave_arguments_out(sandbox, backend, value):
    trace = sandbox.record("true", "private", env={"MALLTRACE_ARGUMENTS": value}, backend=backend)
    assert b"private" not in trace.read_bytes()
    assert dump(trace, "process")[0]["name"] == "true"


def test_the_variable_leaves_them_out_of_every_output(sandbox):
    trace = sandbox.record("true", "some-customer", env={"MALLTRACE_ARGUMENTS": "1"})
    assert all("some-customer" in text for text in all_made_of(sandbox, trace))
    env = {"MALLTRACE_ARGUMENTS": "0"}
    texts = all_made_of(sandbox, trace, env=env)
    texts.append(printed(sandbox, "doctor", "true", "some-customer", env=env))
    assert not any("some-customer" in text for text in texts)


def test_the_flag(sandbox):
    def arguments_of(*command):
        return json.loads(sandbox.malltrace("report", "--json", *command).stdout)["process"][
            "arguments"
        ]

    trace = sandbox.record("true", "private")
    assert arguments_of(trace) == ["true", "private"]
    assert arguments_of("--no-arguments", trace) == []
    sandbox.malltrace("pack", "--no-arguments", "-o", "packed.mtrace", trace)
    assert b"private" not in unpacked(sandbox.cwd / "packed.mtrace")
    sandbox.malltrace("run", "--no-arguments", "--dir=out", "--", "true", "private")
    assert arguments_of(*sandbox.cwd.glob("out/*.mtrace")) == []
    text = printed(
        sandbox, "compare", "--no-arguments", "--runs=1", "-b", "glibc", "true", "private"
    )
    assert "true ..." in text
    assert "private" not in text
