"""Where the build and the allocators are."""

import os
from pathlib import Path

from harness import backends

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("MALLTRACE_BUILD", ROOT / "build")).resolve()
SHIM = BUILD / "libmalltrace.so"
TOOL = BUILD / "malltrace"

BACKENDS = [backend.name for backend in backends.installed()]
LIBRARIES = {name: backends.library(name) for name in BACKENDS if name != "glibc"}
