"""Servers that Debian lacks, or builds in another way. Each skips the test if it is not there."""

import os
from pathlib import Path

import pytest


def server(variable, what):
    path = os.environ.get(variable)
    if not path:
        pytest.skip(f"needs {what}: set {variable}, or install micromamba and use tests/run")
    return Path(path)


def mysqld():
    return server("MYSQLD", "MySQL's own mysqld")


def redis_server():
    return server("UPSTREAM_REDIS", "a redis-server with jemalloc built in")
