"""Builds the release that wrote format version 1, from this repository's history."""

import fcntl
import functools

import pytest

from rig import BUILD, ROOT, run

COMMIT = "6978f21"


@functools.cache
def released(product):
    """The path of its "libmalltrace.so" or its "malltrace"."""
    source = BUILD / f"release-{COMMIT}"
    build = source / f"build-{product}"
    source.mkdir(exist_ok=True)
    with (source / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (build / product).exists():
            git = ["git", "-c", "safe.directory=*", "-C", ROOT]
            if run(*git, "cat-file", "-e", COMMIT, status=None).stderr:
                pytest.skip(f"this copy of the source lacks commit {COMMIT}")
            run(*git, "archive", "-o", source / "source.tar", COMMIT)
            run("tar", "-xf", source / "source.tar", "-C", source)
            with_tool = str(product == "malltrace").lower()
            run(
                "meson",
                "setup",
                "-Dbuildtype=plain",
                "-Dc_args=-O1",
                f"-Dtool={with_tool}",
                build,
                source,
            )
            run("ninja", "-C", build, product, timeout=1200)
    return build / product
