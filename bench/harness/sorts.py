"""The load that bloats MariaDB and MySQL: a pool of connections, each of which sorts a table once.

Each query takes buffers of many MiB. Under glibc the first that is freed raises the mmap threshold,
so the later ones come from the arenas, and stay resident there when the pool goes idle.
"""

import contextlib
import itertools
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import datasets, mariadb

CONNECTIONS = 24
ROWS = 100_000
POOL_MIB = 128

_FILL = f"""
CREATE DATABASE shop; USE shop;
CREATE TABLE digits (d INT); INSERT digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE TABLE orders (id INT PRIMARY KEY, customer INT, item CHAR(32), remark VARCHAR(120))
    CHARACTER SET latin1;
INSERT orders SELECT n, n * 7919 % {ROWS // 5}, LEFT(SHA2(n, 224), 32),
        LEFT(SHA2(n, 512), 60 + n % 60)
    FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d AS n
          FROM digits a, digits b, digits c, digits d, digits e) numbers ORDER BY n;
ANALYZE TABLE orders;
"""
_SORT = "SELECT id FROM orders ORDER BY remark"
_QUERIES = (
    "SELECT MAX(remark) FROM orders GROUP BY customer ORDER BY COUNT(*), 1 LIMIT 1",
    "SELECT LENGTH(GROUP_CONCAT(item)) FROM orders",
)
_JSON_QUERY = "SELECT JSON_LENGTH(JSON_ARRAYAGG(remark)) FROM orders"


def engine(*, mysql: bool) -> mariadb.Engine:
    innodb = mariadb.innodb(POOL_MIB)
    options = (
        f"--sort-buffer-size={32 if mysql else 16}M",
        "--tmp-table-size=64M",
        "--max-heap-table-size=64M",
        "--group-concat-max-len=16M",
    )
    program = mariadb.mysqld() if mysql else None
    return mariadb.Engine(innodb.name, innodb.cache_bytes, (*innodb.options, *options), program)


def dataset(
    datadir: Path, server_engine: mariadb.Engine
) -> contextlib.AbstractContextManager[None]:
    def fill(staging: Path) -> None:
        mariadb.install(staging, server_engine)
        with mariadb.running(staging, server_engine) as server:
            server.sql(_FILL)
            server.stop()

    return datasets.borrowed(datadir, f"{ROWS} orders", fill)


@contextlib.contextmanager
def load(server: mariadb.Server, *, json: bool) -> Iterator[None]:
    """All connections run each query at once. Yields when they are idle, and still open.

    No sorted rows are read until all have some, so the sorts overlap however busy the machine is.
    """
    with contextlib.ExitStack() as stack:
        command, pipe = server.client("--unbuffered", "--quick", "shop"), subprocess.PIPE
        clients = [
            stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe))
            for _ in range(CONNECTIONS)
        ]
        pipes = [(c.stdin, c.stdout) for c in clients if c.stdin and c.stdout]
        for query in (_SORT, *_QUERIES, *([_JSON_QUERY] if json else [])):
            for questions, _ in pipes:
                questions.write(f"{query};\n".encode())
                questions.flush()
            if not all(answers.readline() for _, answers in pipes):
                raise server.failure(f"{query} failed")
            for _, answers in pipes if query == _SORT else []:
                list(itertools.islice(answers, ROWS - 1))
        yield
