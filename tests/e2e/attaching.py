"""Runs `attach` and `detach`, to their end or not."""

from pathlib import Path

from killer import killed_at_every_step
from rig import TOOL


def attach(sandbox, pid, *flags, tool=TOOL):
    return Path(sandbox.run(tool, "attach", *flags, pid, traced=False).stdout.strip())


def detach(sandbox, pid):
    return Path(sandbox.malltrace("detach", pid).stdout.strip())


def kill_at_every_step(sandbox, pid, stride, between=lambda: None):
    """Of both verbs, after each of which the other must still work. Returns the number of kills."""

    def undo(verb, needless):
        between()
        tool = sandbox.malltrace(verb, pid, status=None)
        assert tool.status == 0 or needless in tool.stderr, tool

    def count(verb, before):
        return len(list(killed_at_every_step(sandbox, verb, pid, stride=stride, before=before)))

    return count("attach", lambda: undo("detach", "not attached")) + count(
        "detach", lambda: undo("attach", "attached already")
    )
