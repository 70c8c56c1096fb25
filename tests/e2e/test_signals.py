"""A signal handler may fork, exit or map memory at any instruction of the shim."""

import os
import platform
import random
import re

import pytest

from rig import BACKENDS, build, report, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="plants x86 breakpoints")

ACTIONS = ["fork", "bare_fork", "exit", "calls"]
SEED = int(os.environ.get("SIGNALS_SEED", "1"))
MODES = {"sampled": {"MALLTRACE_SAMPLE": "256K"}, "full": {"MALLTRACE_FULL": "1"}}


def instructions(shim):
    listing = run("objdump", "--disassemble", "--section=.text", "--no-show-raw-insn", shim).stdout
    return re.findall(r"^ +([0-9a-f]+):\t(?!int3)", listing, re.MULTILINE)


def interrupt(sandbox, backend, action, mode, count):
    every = instructions(sandbox.shim)
    chosen = random.Random(f"{SEED} {backend} {action} {mode}").sample(
        every, min(count, len(every))
    )
    env = {**MODES[mode], "MALLTRACE_KEEP": "8M"}
    program = build("process/interrupted")
    host = sandbox.run(program, action, *chosen, backend=backend, env=env, timeout=1800)
    reached, forks = map(int, host.stdout.split())
    assert reached >= len(chosen) // 10
    assert forks >= reached // 2 if "fork" in action else forks == 0
    for trace in sandbox.traces()[-3:]:
        assert report(trace)["process"]["name"] == "interrupted"


@pytest.mark.parametrize("action", ACTIONS)
def test_at_some_instructions(checked, backend, action):
    mode = "full" if BACKENDS.index(backend) == ACTIONS.index(action) - 1 else "sampled"
    interrupt(checked, backend, action, mode, 150 if action == "fork" else 60)


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("action", ACTIONS)
def test_at_many_instructions(checked, backend, action, mode):
    interrupt(checked, backend, action, mode, 800)
