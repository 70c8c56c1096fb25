"""Runs a command under strace."""

import re

from rig.paths import SHIM


def calls_of(sandbox, command, env):
    """The names of all of a command's system calls, and of those made by the shim's own code."""
    log = sandbox.cwd / "strace.log"
    settings = [f"-E{name}={value}" for name, value in env.items()]
    sandbox.run("strace", "-f", "-i", "-y", "-o", log, *settings, *command, traced=False)
    text = log.read_text()
    code = [
        range(int(start, 16), int(start, 16) + int(length))
        for start, length in re.findall(rf"mmap\((0x\w+), (\d+), \S*EXEC.*{SHIM.name}>", text)
    ]
    calls = re.findall(r"^\d+ +\[([0-9a-f]+)\] (\w+)\(", text, re.M)
    own = {name for address, name in calls if any(int(address, 16) in part for part in code)}
    return {name for _, name in calls}, own
