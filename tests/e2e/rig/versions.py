"""The versions of the allocators on this system, for the faults that only some of them have."""

import functools

from rig.paths import BACKENDS
from rig.sandbox import Sandbox
from rig.tool import report


@functools.cache
def version_of(backend):
    with Sandbox() as sandbox:
        text = report(sandbox.record("true", backend=backend))["backend"]["version"]
    return tuple(map(int, text.split(".")))


def has(backend, since=(0,), before=(1000,)):
    return backend in BACKENDS and since <= version_of(backend) < before
