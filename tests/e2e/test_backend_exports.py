"""Whatever an allocator defines in place of libc's or libstdc++'s, the shim wraps too."""

import pytest

from rig import LIBRARIES, SHIM, build, has, report, run

# These make and free no block.
HARMLESS = {"mallinfo", "mallinfo2", "mallopt", "malloc_stats", "malloc_info"}
# libbsd's, which programs for glibc link.
BORROWED = {"reallocf"}


def functions_of(library):
    lines = run("nm", "--dynamic", "--defined-only", library).stdout.splitlines()
    symbols = (line.split()[-2:] for line in lines)
    return {name.partition("@")[0] for kind, name in symbols if kind in "TWi"}


def systems(name):
    return functions_of(run("g++", f"-print-file-name={name}").stdout.strip())


@pytest.mark.parametrize("name", LIBRARIES)
def test_every_stand_in_is_wrapped(name):
    defined = functions_of(LIBRARIES[name])
    operators = {each for each in systems("libstdc++.so") if each.startswith(("_Zn", "_Zd"))}
    stand_ins = defined & (systems("libc.so.6") | operators | BORROWED)
    assert "malloc" in stand_ins
    assert stand_ins - HARMLESS - functions_of(SHIM) == set()


def test_blocks_under_other_names_are_counted_once(sandbox, backend):
    def totals(rounds):
        host = sandbox.run(build("counts/other_names"), rounds, backend=backend)
        found = report(sandbox.trace_of(host.pid))["totals"]
        return [found[field] for field in ("allocations", "frees", "live_bytes")]

    # jemalloc lacks the __libc_ names, so those blocks are in glibc's heap, which is not followed.
    # Before 2.34, glibc passes them to malloc through jemalloc's hooks.
    each_round = 2 if backend == "jemalloc" and has("glibc", since=(2, 34)) else 8
    grown = [long - short for short, long in zip(totals(1), totals(101), strict=True)]
    assert grown == [100 * each_round, 100 * each_round, 0]
