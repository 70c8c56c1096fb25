"""What the end-to-end tests share: building hosts, running them, and reading their traces."""

from rig.paths import BACKENDS, BUILD, LIBRARIES, ROOT, SHIM, TOOL
from rig.process import Process, run, wait_until
from rig.programs import build, build_library
from rig.sandbox import Sandbox
from rig.tool import dump, malltrace, report
from rig.versions import has

__all__ = [
    "BACKENDS",
    "BUILD",
    "LIBRARIES",
    "ROOT",
    "SHIM",
    "TOOL",
    "Process",
    "Sandbox",
    "build",
    "build_library",
    "dump",
    "has",
    "malltrace",
    "report",
    "run",
    "wait_until",
]
