"""The shim never hurts the host: each program in programs/awkward ends as it does untraced."""

import itertools

import pytest

from rig import BACKENDS, Sandbox, build, has, report
from rig.awkward import HOSTS, SAMPLING, outcome

# These backends define every operator themselves, so they pass over a program's replacements.
REPLACE_THE_ALLOCATOR = {"own_malloc", "own_operators"}


def may_fail_untraced(host, backend):
    # jemalloc's start asks for the number of processors, which an old libc cannot tell so early.
    if (host, backend) == ("before_and_after_main", "jemalloc"):
        return has("glibc", before=(2, 34))
    return backend == "mimalloc" or (backend != "glibc" and host in REPLACE_THE_ALLOCATOR)


def matrix():
    """By default each host runs twice: on glibc and on one other backend, once in each mode."""
    for (number, host), backend, mode in itertools.product(enumerate(HOSTS), BACKENDS, SAMPLING):
        quick = (backend, mode) in (
            ("glibc", "every-block"),
            (BACKENDS[1 + number % (len(BACKENDS) - 1)], list(SAMPLING)[number % 2]),
        )
        yield pytest.param(host, backend, mode, marks=[] if quick else [pytest.mark.slow])


@pytest.mark.parametrize(("host", "backend", "mode"), list(matrix()))
def test_host_ends_as_it_does_untraced(checked, host, backend, mode):
    program = build(f"awkward/{host}")
    traced = checked.run(program, backend=backend, env=SAMPLING[mode], status=None, timeout=60)
    if traced.status != 0:
        assert may_fail_untraced(host, backend), traced
        with Sandbox() as fresh:
            untraced = fresh.run(program, backend=backend, traced=False, status=None)
        assert outcome(traced) == outcome(untraced)
    first_trace = checked.traces_of(traced.pid)[0]
    assert report(first_trace)["process"]["name"] == host
