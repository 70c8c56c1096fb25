"""The fixtures that every test file can use."""

import os

import pytest

from rig import BACKENDS, BUILD, Sandbox
from rig.programs import checked_shim

# Keeps the benchmarks' package from starting a build of its own.
os.environ["MALLTRACE_BUILD"] = str(BUILD)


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
