"""The shim makes only the system calls that docs/guarantees.md lists, as strace sees them."""

import re

from rig import ROOT, SHIM, build
from rig.strace import calls_of

WORK = ["keep", 5000, "threads", 8, "churn", "release", "fork", "children", 20, "exec", "churn"]


def documented():
    page = (ROOT / "docs/guarantees.md").read_text()
    section = re.search(r"^#+ [^\n]*system calls.*?(?=^#|\Z)", page, re.I | re.M | re.S)[0]
    first_column = re.findall(r"^\|([^|]*)\|", section, re.M)
    return set(re.findall(r"`(\w+)`", " ".join(first_column)))


def test_every_call_is_documented(sandbox):
    command = [build("process/steps"), *WORK]
    untraced, _ = calls_of(sandbox, command, {})
    made = set()
    for settings in [
        {"MALLTRACE_SAMPLE": "64K", "MALLTRACE_KEEP": "1M"},
        {"MALLTRACE_WITHOUT": "populate,find_object,redirect,mincore"},
        {"MALLTRACE_DIR": "missing"},
    ]:
        every, own = calls_of(sandbox, command, {"LD_PRELOAD": SHIM, **settings})
        made |= own | (every - untraced)
    assert {"ftruncate", "openat", "mincore", "unlinkat", "write"} <= made
    assert made - documented() == set()
