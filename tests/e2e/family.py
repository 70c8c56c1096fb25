"""A parent and its workers, as tests/programs/service/family.c runs them."""

from pathlib import Path

from rig import build


def family(sandbox, mood, workers=5, prefix=(), **options):
    command = [*prefix, build("service/family"), mood, workers, "room for a title" * 4]
    return sandbox.start(*command, **options).wait_for("ready", timeout=300)


def children(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
