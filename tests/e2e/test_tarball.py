"""The tarball, where tests/systems/run has unpacked it: on mariadbd, and with nothing installed."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness import mariadb
from rig import build, run
from rig.awkward import HOSTS
from rig.programs import SOURCES

pytestmark = [pytest.mark.slow, pytest.mark.tarball]

MIB = 1 << 20
HOME = "/opt/malltrace"
TOOL, SHIM = f"{HOME}/bin/malltrace", f"{HOME}/lib/libmalltrace.so"
UNPACKED = os.environ.get("MALLTRACE_UNPACKED")
ROOTS = [Path(path) for path in os.environ.get("MALLTRACE_ROOTS", "").split(":") if path]
PLAIN_HOSTS = [host for host in HOSTS if (SOURCES / f"awkward/{host}.c").exists()]
# These call what glibc 2.28 lacks, or programs that the roots lack.
TOO_DEMANDING = {"bare_fork", "spawn"}


@pytest.mark.skipif(not UNPACKED, reason="tests/systems/run unpacks it")
def test_it_traces_a_mariadbd_that_drops_its_privileges(sandbox):
    engine = mariadb.Engine("aria", 0, ("--innodb=OFF", "--default-storage-engine=aria"))
    data = sandbox.cwd / "data"
    mariadb.install(data, engine)
    run("chown", "-R", "mysql", data)
    prefix = ["env", f"LD_PRELOAD={SHIM}", f"MALLTRACE_DIR={sandbox.trace_dir}"]
    with mariadb.running(data, engine, prefix, user="mysql") as server:
        server.sql(
            "SET max_heap_table_size = 1000000000; CREATE DATABASE d; USE d;"
            "CREATE TABLE t (c CHAR(200)) ENGINE=MEMORY SELECT seq AS c FROM seq_1_to_300000"
        )
        table_bytes = int(server.sql("SHOW TABLE STATUS FROM d").split("\t")[6])
        run(TOOL, "doctor", server.pid)
        found = json.loads(run(TOOL, "report", "--json", server.pid).stdout)
    assert found["totals"]["live_bytes"] > table_bytes > 50 * MIB
    from_the_table = [
        site["live_bytes"]
        for site in found["sites"]
        if any("do_command" in (frame["function"] or "") for frame in site["frames"])
    ]
    assert sum(from_the_table) > 0.8 * table_bytes


@pytest.fixture(params=ROOTS, ids=lambda root: root.name)
def bare(request):
    return Root(request.param)


class Root:
    def __init__(self, path):
        self.path = path

    def run(self, script, **options):
        mounts = "mount -t proc proc proc && mount -t tmpfs shm dev/shm && mount -t tmpfs tmp tmp"
        enter = f'{mounts} && : >dev/null && mount --bind /dev/null dev/null && exec chroot . "$@"'
        command = ["unshare", "--mount", "sh", "-c", enter, "sh", "/bin/sh", "-ec", script]
        return run(*command, cwd=self.path, **options)

    def host(self, name):
        """Built for glibc 2.28, with the library that it may have."""
        sysroot = os.environ["MALLTRACE_SYSROOT"]
        libraries = [f"-B{sysroot}/usr/lib64", f"-L{sysroot}/usr/lib64", f"-L{sysroot}/lib64"]
        program = build(name, f"--sysroot={sysroot}", *libraries, "-ldl", "-lm", "-lrt")
        shutil.copytree(program.parent, self.path / "hosts", dirs_exist_ok=True)
        return f"/hosts/{program.name}"


def test_bare_trace_has_counts_and_stacks(bare):
    host = bare.host("process/call_chain")
    done = bare.run(f"LD_PRELOAD={SHIM} {host}; {TOOL} report --json")
    found = json.loads(done.stdout[done.stdout.index("{") :])
    site = max(found["sites"], key=lambda each: each["live_bytes"])
    assert [frame["function"] for frame in site["frames"][:3]] == ["inner", "outer", "main"]
    assert found["totals"]["live_bytes"] == pytest.approx(64 * MIB, rel=0.1)
    assert found["backend"]["version"] == ("2.28" if "2.28" in bare.path.name else "2.31")
    assert done.stderr == ""


def test_bare_run_and_replay(bare):
    host = bare.host("process/call_chain")
    record = f"{TOOL} run --full --dir /tmp -- {host} >/dev/null"
    ranking = json.loads(bare.run(f"{record}; {TOOL} replay --json /tmp/*.mtrace").stdout)
    assert ranking["trusted"]


def test_bare_program_without_libpthread_or_libdl(bare):
    done = bare.run(f"LD_PRELOAD={SHIM} /bin/sh -c 'x=$(echo a)'; {TOOL} report --json")
    assert json.loads(done.stdout)["totals"]["allocations"] > 0


def test_bare_doctor_finds_nothing_in_the_way(bare):
    found = json.loads(bare.run(f"{TOOL} doctor --json /bin/sh").stdout)
    assert found["remarks"] == []


def test_bare_pages_and_licences(bare):
    share = bare.path / HOME[1:] / "share"
    for file in ["man/man1/malltrace.1", "man/man7/libmalltrace.7", "licenses/libunwind8"]:
        assert (share / file).stat().st_size > 1000


@pytest.mark.parametrize("name", sorted(set(PLAIN_HOSTS) - TOO_DEMANDING))
def test_bare_awkward_host_ends_as_it_does_untraced(bare, name):
    host = bare.host(f"awkward/{name}")
    traced = bare.run(f"cd /tmp; MALLTRACE_SAMPLE=1 LD_PRELOAD={SHIM} {host}", status=None)
    assert traced.status == 0 or traced.status == bare.run(f"cd /tmp; {host}", status=None).status
