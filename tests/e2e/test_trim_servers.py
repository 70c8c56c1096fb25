"""A mariadbd under sysbench fails no query, however often it is trimmed or the tool is killed."""

import json
import platform
import signal

import pytest

from killer import killed_at_every_step
from loaded_server import loaded_server
from rig import TOOL, wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="trim needs x86-64")


@pytest.mark.parametrize(
    ("allocator", "trims", "stride"),
    [
        ("glibc", 20, 23),
        ("jemalloc", 20, 23),
        pytest.param("glibc", 1000, 1, marks=pytest.mark.slow),
        pytest.param("jemalloc", 1000, 1, marks=pytest.mark.slow),
    ],
)
def test_no_query_fails(sandbox, allocator, trims, stride):
    with loaded_server(sandbox, allocator) as server:
        tool = sandbox.start(TOOL, "trim", "--json", "--every=1ms", server.pid, traced=False)
        wait_until(
            lambda: tool.stdout.count("\n") > trims or tool.status, "the trims", 300 + 3 * trims
        )
        assert tool.status is None, tool
        tool.signal(signal.SIGTERM)
        results = list(map(json.loads, tool.wait().stdout.splitlines()))
        assert {result["allocator"] for result in results} == {allocator}
        assert sum(result["released_bytes"] for result in results) > 0
        kills = list(killed_at_every_step(sandbox, "trim", server.pid, stride=stride))
        assert len(kills) > 50 // stride
    print(f"{len(results)} trims and {len(kills)} kills")
