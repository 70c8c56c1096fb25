"""jemalloc's own calls are counted, and no other allocator seems to have them."""

import pytest

from rig import BACKENDS, build, report


@pytest.mark.parametrize("flags", [(), ("-Wl,-z,now", "-Wl,--no-as-needed", "-ljemalloc")], ids=str)
@pytest.mark.parametrize("sample", ["512K", "1"])
def test_each_is_counted_once(checked, flags, sample):
    program, env = build("counts/own_calls", *flags), {"MALLTRACE_SAMPLE": sample}
    none, some = (
        report(checked.record(program, n, backend="jemalloc", env=env)) for n in (0, 5000)
    )
    names = ("allocations", "frees", "live_bytes")
    changes = [some["totals"][name] - none["totals"][name] for name in names]
    assert changes == [6 * 5000, 5 * 5000, 1024 * 5000]
    assert some["not_observed"] == []
    assert some["callers"][0]["name"] == "main"


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name != "jemalloc"])
def test_a_program_does_not_find_them_elsewhere(sandbox, backend):
    sandbox.run(build("counts/own_calls"), 1, backend=backend, status=7)
