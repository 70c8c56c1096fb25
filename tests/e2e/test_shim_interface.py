"""What the library exports and needs, and the public header."""

import re

import pytest

from rig import ROOT, SHIM, build, dump, run

HEADER = ROOT / "include/malltrace/malltrace.h"


def symbols(*flags):
    """The shim's dynamic symbols, as (type, name, version)."""
    lines = run("nm", "--dynamic", *flags, SHIM).stdout.splitlines()
    return [(line.split()[-2], *line.split()[-1].partition("@")[::2]) for line in lines]


def test_exports_are_those_of_the_table(sandbox):
    source = sandbox.cwd / "list.c"
    source.write_text(
        '#include "shim/base/exports.h"\n#define X(id, symbol, ...) symbol\nLIST ALL_EXPORTS(X)\n'
    )
    table = run("gcc", "-E", "-P", f"-I{ROOT}/src", source).stdout.split("LIST")[-1].split()
    assert sorted(name for _, name, _ in symbols("--defined-only")) == sorted(table)


def test_exports_include_every_operator_of_libstdcxx():
    library = run("g++", "-print-file-name=libstdc++.so").stdout.strip()
    listing = run("nm", "--dynamic", "--defined-only", library).stdout
    operators = set(re.findall(r" (_Z(?:nw|na|dl|da)\w+)", listing))
    assert len(operators) == 20
    assert operators <= {name for _, name, _ in symbols("--defined-only")}


def test_needs_no_function_newer_than_glibc_2_28():
    versions = {name: version for kind, name, version in symbols("--undefined-only") if kind == "U"}
    assert versions["memcpy"].startswith("GLIBC_2.")
    newer = {
        name
        for name, version in versions.items()
        if version.startswith("GLIBC_2.") and int(version.split(".")[1]) > 28
    }
    assert newer == set()


def test_links_only_libc():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", SHIM).stdout)
    assert "libc.so.6" in needed
    assert all(re.match(r"(libc|ld-linux)[.-]", name) for name in needed), needed


@pytest.mark.parametrize(
    "compiler",
    [
        ["gcc", "-xc", "-std=c89"],
        ["gcc", "-xc", "-std=c17"],
        ["g++", "-xc++", "-std=c++98"],
        ["clang", "-xc", "-std=c11"],
        ["clang", "-xc++", "-std=c++20"],
    ],
    ids=" ".join,
)
def test_public_header_compiles_alone(sandbox, compiler):
    source = sandbox.cwd / "source"
    source.write_text(f'#include "{HEADER}"\n')
    run(*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", source)


@pytest.mark.parametrize(
    "flags", [("-fPIE", "-pie"), ("-fno-pic", "-no-pie")], ids=["pie", "fixed"]
)
def test_marks_work_traced_and_untraced(sandbox, flags):
    program = build("process/marks", *flags)
    sandbox.run(program, traced=False)
    labels = [mark["label"] for mark in dump(sandbox.record(program), "mark")]
    assert labels == ["loading", "a label that is longer than the 43 bytes th"]


def test_marks_cost_a_static_program_nothing(sandbox):
    sandbox.run(build("process/marks", "-static"))
    assert not sandbox.traces()
