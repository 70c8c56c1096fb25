"""Causes from public bug reports, each under a bare preload, with a near miss and the advice."""

import pytest

from rig import build, report


@pytest.mark.parametrize("thread", ["pthread", "std::thread"])
def test_via_is_not_the_start_routine(sandbox, thread):
    caller = report(sandbox.record(build("diagnosis/library_thread"), thread))["callers"][0]
    assert caller["name"] == "store::read_block"
    assert caller["via"] == ["store::scan_table"]
