"""stress-ng's memory, thread and fork stressors end as they do untraced.

Those that take all of the machine's memory, swap or /dev/shm are left out.
"""

import re

import pytest

from rig import Sandbox

pytestmark = pytest.mark.slow

ADDRESS_SPACE_BYTES = 3 << 30
FILE_BYTES = 128 << 20  # above a trace's length; forkheavy would fill /tmp with files of its own

# Its child unmaps every mapping that it does not know, so under the shim it dies at once.
UNMAPS_THE_TRACE = {"munmap"}

# stress-ng 0.15 expects a child to be a zombie as soon as kill() returns, which fails untraced too.
VERIFIES_BY_LUCK = {"zombie"}

# Each stressor's operations, and the options that keep it small.
STRESSORS = {
    "bad-altstack": "20",
    "bigheap": "2000",
    "brk": "20000",
    "env": "100",
    "madvise": "20",
    "malloc": "10000 --malloc-max 2000 --malloc-pthreads 4",
    "mincore": "5",
    "mlock": "500",
    "mmap": "5 --mmap-bytes 8M --mmap-mprotect",
    "mmapaddr": "2000",
    "mmapfixed": "5",
    "mmapmany": "1",
    "mprotect": "2000",
    "mremap": "20 --mremap-bytes 8M",
    "msync": "100 --msync-bytes 4M",
    "munmap": "50",
    "pagemove": "5 --pagemove-bytes 1M",
    "remap": "10",
    "stack": "2",
    "stackmmap": "5",
    "vm": "20000 --vm-bytes 8M",
    "vm-addr": "5",
    "vm-segv": "10",
    "context": "500",
    "exit-group": "50",
    "mutex": "2000",
    "pthread": "1000 --pthread-max 100",
    "clone": "200 --clone-max 16",
    "daemon": "100",
    "fork": "200",
    "forkheavy": "50 --forkheavy-procs 8 --forkheavy-allocs 500",
    "session": "50",
    "vfork": "200",
    "vforkmany": "50",
    "wait": "200",
    "zombie": "100 --zombie-max 16",
}


def ending(sandbox, name, **options):
    """The status, the complaints, and whether any work got done: children that die are replaced."""
    command = ["prlimit", f"--as={ADDRESS_SPACE_BYTES}", f"--fsize={FILE_BYTES}"]
    command += ["env", "--ignore-signal=XFSZ", "stress-ng", "--verbose"]
    command += [] if name in VERIFIES_BY_LUCK else ["--verify"]
    command += ["--no-oom-adjust", "--oomable", "--metrics-brief", "--timeout", "5"]
    command += [f"--{name}", "1", f"--{name}-ops", *STRESSORS[name].split()]
    process = sandbox.run(*command, status=None, timeout=120, **options)
    said = process.stdout + process.stderr
    operations = int(re.search(rf"metrc: \[\d+\] {name} +(\d+) ", said)[1])
    complaints = set(
        re.findall(r" fail: | error: |SIG(?:SEGV|BUS|ILL|ABRT|FPE)(?! restarts)", said)
    )
    return process.status, complaints, operations > 0 or name in UNMAPS_THE_TRACE


@pytest.mark.parametrize("name", STRESSORS)
def test_stressor_ends_as_it_does_untraced(checked, backend, name):
    traced = ending(checked, name, backend=backend, env={"MALLTRACE_ONLY": "stress-ng"})
    assert checked.traces()
    if traced != (0, set(), True):
        with Sandbox() as fresh:
            assert traced == ending(fresh, name, backend=backend, traced=False)
