"""Kills the tool before each step that it takes in another process. strace does the killing."""

import itertools
import signal

from rig import TOOL

# Before each request and each write, and just after each request that lets the thread run.
STEPS = ("ptrace", "pwrite64", "waitid")


def killed_at_every_step(sandbox, *arguments, stride=1, before=lambda: None):
    """Runs the tool with these arguments again and again, and yields after each kill.

    `before` is called before each run, for a verb that cannot succeed twice in a row.
    """
    for call in STEPS:
        for number in itertools.count(1, stride):
            before()
            flags = [
                "-qq",
                "-o/dev/null",
                f"-e{call}",
                f"-einject={call}:signal=KILL:when={number}",
            ]
            tool = sandbox.run("strace", *flags, TOOL, *arguments, traced=False, status=None)
            if tool.status == 0:
                break
            assert tool.status == -signal.SIGKILL, tool
            yield f"{call} {number}"
