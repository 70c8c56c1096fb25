"""Allocators that a preload does not reach: built into a program, or called by a plugin."""

import shutil

import pytest

from rig import LIBRARIES, build, malltrace, report, upstream, wait_until
from rig.advice import MIB, cure_of, findings, printed_rss, variables
from rig.programs import SOURCES
from rig.servers import Redis

SURVIVORS = ("/usr/bin/python3", SOURCES / "diagnosis/object_survivors.py")
HIDDEN_JEMALLOC = ("-DBUILT_IN", "-l:libjemalloc_pic.a", "-lm", "-Wl,--exclude-libs,ALL")


def bypassed_alone(trace, allocator, module):
    """The finding, once it is clear that nothing else blames or clears an allocator."""
    found = report(trace)
    (finding,) = found["findings"]
    assert (finding["id"], finding["severity"]) == ("bypassed", "note")
    assert found["health"] == "inconclusive"
    assert f"in {allocator}, which is built into {module}" in finding["summary"]
    text = malltrace("report", "--check", trace).stdout
    assert f"allocator {allocator} (built into {module}" in " ".join(text.split())
    assert "will not help" not in text
    return finding


def test_redis_with_jemalloc_built_in(sandbox):
    redis = Redis(sandbox, "--enable-debug-command", "yes", program=upstream.redis_server())
    trace = sandbox.trace_of(redis.pid)
    assert not findings(trace)

    def memory(name):
        return int(redis.ask("info", "memory").split(f"\n{name}:")[1].split()[0])

    redis.ask("debug", "populate", 250_000, "key", 300)
    eviction = ("maxmemory-policy", "allkeys-random", "maxmemory-eviction-tenacity", 100)
    redis.ask("config", "set", *eviction, "maxmemory", "30mb")
    redis.ask("set", "probe", 1)
    redis.ask("memory", "purge")
    finding = findings(trace)["bypassed"]
    assert "jemalloc, which is built into redis-server" in finding["summary"]
    assert finding["bytes_at_stake"] == pytest.approx(memory("allocator_resident"), rel=0.2)
    assert "allocator jemalloc (built into" in " ".join(malltrace("report", trace).stdout.split())
    assert "not-malloc" not in findings(trace)

    wasted = memory("allocator_frag_bytes")
    assert wasted > 30 * MIB
    redis.ask(*cure_of(finding, "activedefrag")["setting"].split()[1:])
    eager = ("active-defrag-cycle-min", 75, "active-defrag-cycle-max", 75)
    redis.ask("config", "set", "active-defrag-ignore-bytes", "1mb", *eager)
    wait_until(lambda: memory("allocator_frag_bytes") < wasted / 3, "the defragmentation")


def test_survivors_in_pymalloc(sandbox):
    process = sandbox.run(*SURVIVORS)
    finding = bypassed_alone(sandbox.trace_of(process.pid), "pymalloc", "python3")
    assert finding["bytes_at_stake"] == pytest.approx(printed_rss(process), rel=0.25)
    assert not findings(sandbox.record(*SURVIVORS, "few"))
    cure = cure_of(finding, "PYTHONMALLOC=malloc")
    cured = sandbox.run(*SURVIVORS, "linger", env=variables(cure), traced=False)
    assert printed_rss(cured) < 0.7 * printed_rss(process)


@pytest.mark.parametrize("flags", [(), ("-s",)], ids=["named", "stripped"])
def test_jemalloc_linked_into_a_program(sandbox, flags):
    trace = sandbox.record(build("diagnosis/bundled", *HIDDEN_JEMALLOC, *flags))
    finding = bypassed_alone(trace, "jemalloc", "bundled")
    assert finding["bytes_at_stake"] == pytest.approx(64 * MIB, rel=0.15)
    assert finding["summary"].startswith("Up to") == bool(flags)
    malltrace("pack", "-o", sandbox.cwd / "packed.mtrace", trace)
    assert findings(sandbox.cwd / "packed.mtrace")["bypassed"]["summary"] == finding["summary"]


@pytest.mark.parametrize(("name", "call"), [("tcmalloc", "tc_malloc"), ("mimalloc", "mi_malloc")])
def test_a_stripped_library_with_an_allocator_in_it(sandbox, name, call):
    library = shutil.copy(LIBRARIES[name], sandbox.cwd / "libengine.so")
    trace = sandbox.record(build("diagnosis/bundled"), library, call)
    finding = bypassed_alone(trace, name, "libengine.so")
    assert finding["bytes_at_stake"] == pytest.approx(64 * MIB, rel=0.15)


def test_a_pool_beside_a_built_in_allocator_is_not_its(sandbox):
    found = findings(sandbox.record(build("diagnosis/bundled", *HIDDEN_JEMALLOC), "pool"))
    assert list(found) == ["not-malloc"]
    assert "will not help" not in found["not-malloc"]["summary"]


PLUGINS = [
    (["deepbind", "shared"], "glibc", "live-growth"),
    (["deepbind"], "jemalloc", "mapping-growth"),
    (["namespace", "shared"], "glibc", "mapping-growth"),
]


@pytest.mark.parametrize(("options", "backend", "finding_id"), PLUGINS, ids=str)
def test_a_plugins_leak_is_named(checked, options, backend, finding_id):
    host = build("diagnosis/isolated_plugin")
    found = findings(checked.record(host, *options, "leak", backend=backend))
    assert "handle_event" in found[finding_id]["evidence"]
    assert set(found) <= {finding_id, "bypassed"}
    if finding_id == "mapping-growth":
        assert "libisolated_plugin.so" in found["bypassed"]["summary"]


@pytest.mark.parametrize(("options", "backend"), [plugin[:2] for plugin in PLUGINS], ids=str)
def test_a_healthy_plugin_shows_no_bytes_that_do_not_exist(checked, options, backend):
    found = report(checked.record(build("diagnosis/isolated_plugin"), *options, backend=backend))
    assert found["findings"] == []
    assert found["totals"]["live_bytes"] < MIB
    assert {spot["name"] for spot in found["not_observed"]} <= {"no_samples"}


def test_a_namespace_that_cannot_be_followed_is_told(sandbox):
    env = {"MALLTRACE_WITHOUT": "find_object"}
    found = report(sandbox.record(build("diagnosis/isolated_plugin"), "namespace", "leak", env=env))
    assert "unseen_namespace" in [spot["name"] for spot in found["not_observed"]]
    assert found["health"] != "healthy"
