"""Everyday programs give the same output and exit status traced as untraced."""

import re

import pytest

from rig import BACKENDS, SHIM, report
from rig.programs import SOURCES

PYTHON = """
import hashlib, json, multiprocessing, subprocess, sys, threading
def digest(n):
    return hashlib.sha256(json.dumps([list(range(i)) for i in range(n)]).encode()).hexdigest()
threads = [threading.Thread(target=digest, args=(300,)) for _ in range(4)]
[thread.start() for thread in threads]; [thread.join() for thread in threads]
with multiprocessing.Pool(2) as pool: print(pool.map(digest, range(100, 110)), flush=True)
sys.exit(subprocess.run(["sh", "-c", "echo child; exit 5"]).returncode)
"""
GIT = f"""
export GIT_CONFIG_GLOBAL=/dev/null
export GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z
cd "$(mktemp -d)" && cp -r '{SOURCES}' . && git init -q -b main && git add . &&
git -c user.name=t -c user.email=t@example.org commit -qm first && git gc -q &&
git log --stat && git grep -c malloc && git fsck
"""
REDIS = """
redis-server --port 0 --unixsocket socket --save '' --logfile log & server=$!
until redis-cli -s socket ping >/dev/null 2>&1; do sleep 0.05; done
redis-cli -s socket eval "for i = 1, 20000 do redis.call('set', i, string.rep('x', i % 999)) end" 0
redis-cli -s socket eval "return redis.sha1hex(table.concat(redis.call('mget', 1, 500, 20000)))" 0
redis-cli -s socket info keyspace
redis-cli -s socket shutdown; wait $server
"""
DB_BENCH = """
db_bench --db="$(mktemp -d)" --benchmarks=fillrandom,readrandom --num=20000 --seed=1 --threads=1 \\
    >out 2>/dev/null && grep -o '([0-9]* of [0-9]* found)' out
"""
COMPILE = ["-std=c++17", "-O1", "-S", "-o-", f"-I{SOURCES}", SOURCES / "awkward/cxx_new.cpp"]

# name of the traced program: command, exit status
PROGRAMS = {
    "sh": (["sh", "-c", "x=$(seq 1000 | sort -r | md5sum); (echo $x >&2); echo $x; exit 3"], 3),
    "python3": (["/usr/bin/python3", "-c", PYTHON], 5),
    "git": (["sh", "-c", GIT], 0),
    "cc1plus": (["g++", *COMPILE], 0),
    "redis-server": (["sh", "-c", REDIS], 0),
    "db_bench": (["sh", "-c", DB_BENCH], 0),
}


# Redis links jemalloc and calls its own interface.
CASES = [
    (name, backend)
    for name in PROGRAMS
    for backend in (["glibc", "jemalloc"] if name == "redis-server" else BACKENDS)
]


@pytest.mark.parametrize(("name", "backend"), CASES)
def test_same_output_and_status(sandbox, name, backend):
    command, status = PROGRAMS[name]
    untraced = sandbox.run(*command, backend=backend, traced=False, status=status)
    traced = sandbox.run(*command, backend=backend, status=status)
    assert untraced.stdout
    assert (traced.stdout, traced.stderr) == (untraced.stdout, untraced.stderr)
    assert (
        max(report(trace)["totals"]["allocations"] for trace in sandbox.traces(f"{name}.*")[:3]) > 0
    )


def results_of(output):
    """Each test's verdict in the output of CPython's test runner."""
    verdicts = re.findall(
        r"^(\w+ \([\w.]+\))(?:\n.*)? \.\.\. (ok|skipped|FAIL|ERROR)", output, re.M
    )
    return sorted(verdicts)


@pytest.mark.parametrize(
    "suite",
    [
        "test_mmap",
        pytest.param("test_fork1", marks=pytest.mark.slow),
        pytest.param("test_threading", marks=pytest.mark.slow),
        pytest.param("test_subprocess", marks=pytest.mark.slow),
    ],
)
def test_cpython_suite_has_the_same_results(sandbox, suite):
    command = ["/usr/bin/python3", "-m", "test", "--verbose", suite]
    # The suite runs children as other users, and every object comes from malloc.
    env = {"PYTHONMALLOC": "malloc", "LD_PRELOAD": sandbox.public_copy(SHIM)}
    untraced = sandbox.run(*command, env={**env, "LD_PRELOAD": None}, status=None, timeout=600)
    traced = sandbox.run(*command, env=env, status=untraced.status, timeout=600)
    assert results_of(untraced.stdout)
    assert results_of(traced.stdout) == results_of(untraced.stdout)
    assert report(sandbox.trace_of(traced.pid))["totals"]["allocations"] > 100_000
