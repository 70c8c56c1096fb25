"""The fixtures that every test file can use."""

import os
import re

import pytest

from harness.backends import NAMES
from rig import BACKENDS, BUILD, Sandbox
from rig.programs import checked_shim

# Keeps the benchmarks' package from starting a build of its own.
os.environ["MALLTRACE_BUILD"] = str(BUILD)

# Reasons to skip that no installation removes: what the machine is, or lets this user do.
EXPECTED_SKIPS = re.compile(
    "namespace|cgroup|root|huge pages|nosuid|on a disk|x86|its layout|user|lacks commit|Yama"
    "|this kernel|from version"
)
IS_STRICT = bool(os.environ.get("MALLTRACE_STRICT_SKIPS"))
assert not IS_STRICT or len(BACKENDS) == len(NAMES), f"only {BACKENDS} are installed"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    result = (yield).get_result()
    if IS_STRICT and result.skipped and not hasattr(result, "wasxfail"):
        *_, reason = result.longrepr
        if not EXPECTED_SKIPS.search(reason):
            result.outcome, result.longrepr = "failed", f"unexpected skip: {reason}"


@pytest.fixture
def sandbox():
    with Sandbox() as box:
        yield box


@pytest.fixture
def checked():
    """A sandbox whose shim checks its invariants."""
    with Sandbox(checked_shim()) as box:
        yield box


@pytest.fixture(scope="module")
def module_sandbox():
    """For a recording that several tests of one file read."""
    with Sandbox() as box:
        yield box


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param
