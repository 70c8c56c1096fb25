"""The doctor on systemd units, judged by systemd's own parser, which needs no running systemd."""

import json
import re
import shutil
from pathlib import Path

import pytest

from rig import ROOT, SHIM, TOOL, build, report, run
from rig.doctor import diagnose
from rig.mounts import UNSHARE, can_mount

PACKAGED = Path("/lib/systemd/system")
SERVICE = "[Service]\nExecStart=/bin/true\n"


class Units:
    """Two unit directories, and the tool and the shim where every user can reach them."""

    def __init__(self, sandbox, prefix):
        self.sandbox = sandbox
        self.prefix = prefix
        self.env = {"SYSTEMD_UNIT_PATH": f"{sandbox.cwd}/etc:{sandbox.cwd}/lib"}

    def write(self, files):
        for name, content in files.items():
            path = self.sandbox.cwd / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_bytes(content.replace("{cwd}", str(self.sandbox.cwd)).encode())
        return self

    def diagnose(self, name="a.service"):
        return diagnose(self.sandbox, name, tool=self.prefix / TOOL.name, env=self.env)

    def apply(self, diagnosis):
        recipe = diagnosis["recipe"]
        name = recipe["file"].replace("/etc/systemd/system/", "etc/")
        return self.write({name: "\n".join(recipe["lines"]) + "\n"})

    def verify(self, name, level):
        env = {**self.env, "SYSTEMD_UNIT_PATH": self.env["SYSTEMD_UNIT_PATH"] + ":"}
        env["SYSTEMD_LOG_LEVEL"] = level
        process = run("systemd-analyze", "verify", "--man=no", name, env=env, status=None)
        return process.stdout + process.stderr


@pytest.fixture
def units(sandbox):
    prefix = sandbox.trace_dir  # outside the homes and /tmp, which sandboxes hide
    for file in (TOOL, SHIM):
        shutil.copy(file, prefix)
    return Units(sandbox, prefix)


def variable(value):
    return f"[Service]\nEnvironment=MALLTRACE_DIR=/{value}\n"


@pytest.mark.parametrize(
    ("name", "files", "directory"),
    [
        (
            "a",
            {
                "lib/a.service": SERVICE + variable("lib"),
                "etc/a.service": SERVICE + variable("etc"),
            },
            "/etc",
        ),
        (
            "a",
            {"lib/a.service.d/2.conf": variable("2"), "etc/a.service.d/1.conf": variable("1")},
            "/2",
        ),
        (
            "a",
            {"lib/a.service.d/1.conf": variable("lib"), "etc/a.service.d/1.conf": variable("etc")},
            "/etc",
        ),
        (
            "a",
            {
                "lib/a.service.d/1.conf": variable("lib"),
                "etc/a.service.d/1.conf": Path("/dev/null"),
            },
            None,
        ),
        (
            "a",
            {"etc/a.service.d/1.txt": variable("1"), "etc/a.service.d/.2.conf": variable("2")},
            None,
        ),
        (
            "a",
            {"etc/service.d/1.conf": variable("all"), "lib/a.service.d/1.conf": variable("own")},
            "/own",
        ),
        ("a", {"etc/service.d/1.conf": variable("all")}, "/all"),
        (
            "a",
            {"lib/b.service": Path("a.service"), "etc/b.service.d/1.conf": variable("alias")},
            "/alias",
        ),
        (
            "b",
            {"lib/b.service": Path("a.service"), "etc/a.service": SERVICE + variable("etc")},
            "/etc",
        ),
        (
            "x-y",
            {"lib/x-y.service": SERVICE, "etc/x-.service.d/1.conf": variable("family")},
            "/family",
        ),
        (
            "t@p-q",
            {"lib/t@.service": SERVICE, "etc/t@.service.d/1.conf": variable("%p/%i/%I")},
            "/t/p-q/p/q",
        ),
        ("a", {"etc/a.service.d/1.conf": variable("1") + "Environment=\n"}, None),
        ("a", {"etc/a.service.d/1.conf": "\ufeff" + variable("1").replace("\n", "\r\n")}, "/1"),
        ("a", {"etc/a.service.d/1.conf": variable("1").replace("\n", "\r")}, "/1"),
        (
            "a",
            {"etc/a.service.d/1.conf": '[Service]\nEnvironment = \\\n#\n "MALLTRACE_DIR=/a b"'},
            "/a b",
        ),
        (
            "a",
            {"etc/a.service.d/1.conf": "[Service]\nEnvironment=MALLTRACE_DIR='/a\\x41%%'\n"},
            "/aA%",
        ),
        ("a", {"etc/a.service.d/1.conf": variable("1").replace("Service", "service")}, None),
    ],
)
def test_files_are_read_as_systemd_reads_them(units, name, files, directory):
    units.write({"lib/a.service": SERVICE, **files})
    dump = units.verify(f"{name}.service", "debug")
    assert "ExecStart" in dump
    systemd_has = re.findall(r"Environment: MALLTRACE_DIR=(.*)", dump)
    assert systemd_has == ([directory] if directory else [])

    diagnosis = units.diagnose(f"{name}.service")
    complaint = diagnosis["remarks"].get("directory-unwritable")
    used = (
        re.search(r"to (.*?):", complaint["text"])[1]
        if complaint
        else diagnosis["recipe"]["directory"]
    )
    assert used == (directory or "/dev/shm")


@pytest.mark.parametrize(
    ("settings", "problems"),
    [
        ("ProtectSystem=strict\nPrivateTmp=yes\nPrivateDevices=yes\nProtectHome=yes", []),
        ("RemoveIPC=yes", []),
        ("RemoveIPC=yes\nUser=nobody", ["trace-removed"]),
        (
            "RemoveIPC=yes\nRemoveIPC=no # not a comment\nUser=nobody",
            ["trace-removed"],
        ),
        ("DynamicUser=yes", ["trace-removed"]),
        ("RuntimeDirectory=t\nEnvironment=MALLTRACE_DIR=/run/t", ["trace-removed"]),
        ("StateDirectory=t\nProtectSystem=strict\nEnvironment=MALLTRACE_DIR=/var/lib/t", []),
        ("PrivateTmp=yes\nEnvironment=MALLTRACE_DIR=/var/tmp", ["directory-sandboxed"]),
        ("ProtectHome=yes\nEnvironment=MALLTRACE_DIR=/home", ["directory-sandboxed"]),
        (
            "ProtectHome=yes\nReadWritePaths=/home\nEnvironment=MALLTRACE_DIR=/home",
            ["directory-sandboxed"],
        ),
        ("ProtectSystem=yes\nEnvironment=MALLTRACE_DIR=/etc", []),
        ("ProtectSystem=full\nEnvironment=MALLTRACE_DIR=/etc", ["directory-sandboxed"]),
        (
            "ProtectSystem=strict\nReadWritePaths=/var/lo\nEnvironment=MALLTRACE_DIR=/var/log",
            ["directory-sandboxed"],
        ),
        (
            "ProtectSystem=strict\nReadWriteDirectories=-/var/run\nEnvironment=MALLTRACE_DIR=/run",
            [],
        ),
        ("User=nobody\nEnvironment=MALLTRACE_DIR=/var/log", ["directory-unwritable"]),
        ("NoExecPaths=/\nExecPaths=/usr", ["shim-not-executable"]),
        ("LimitFSIZE=10M", ["file-size-limit"]),
        ("SystemCallFilter=~@chown @mount", []),
        ("SystemCallFilter=~@file-system:EPERM", ["system-call-filter"]),
        ("SystemCallFilter=@system-service\nSystemCallFilter=~ftruncate", ["system-call-filter"]),
        ("Environment=MALLTRACE_ONLY=false", ["excluded"]),
    ],
)
def test_the_drop_in_cures_what_the_unit_would_do(units, settings, problems):
    before = units.write({"lib/a.service": SERVICE + settings}).diagnose()
    assert before["problems"] == set(problems)
    assert before["recipe"]["cures_all"]
    assert units.apply(before).diagnose()["problems"] == set()
    assert "malltrace.conf" not in units.verify("a.service", "warning")


@pytest.mark.parametrize(
    ("settings", "remark", "words"),
    [
        ("InaccessiblePaths=/dev/shm", "shim-sandboxed", "a.service:3"),
        ("UnsetEnvironment=TZ LD_PRELOAD", "preload-unset", "a.service:3"),
        (
            "EnvironmentFile=-{cwd}/allocator",
            "environment-file",
            "libmalltrace.so:libjemalloc.so.2",
        ),
        ("EnvironmentFile={cwd}/exported", "line-ignored", "no export"),
        ("LD_PRELOAD=libmalltrace.so", "line-ignored", "variables go in Environment="),
        ("Environment=LD_PRELOAD=libjemalloc.so.2 libmalltrace.so", "line-ignored", "needs quotes"),
        (
            "[Install]\nEnvironment=LD_PRELOAD=libmalltrace.so",
            "line-ignored",
            "not under [Service]",
        ),
        ("MemoryDenyWriteExecute=yes", "memory-deny-write-execute", "not observed"),
        ("RootDirectory=/srv", "own-root", "not checked"),
    ],
)
def test_what_the_operator_has_to_mend(units, settings, remark, words):
    files = {
        "lib/a.service": SERVICE + settings,
        "allocator": '# tuned\r\nLD_PRELOAD = "libjemalloc.so.2"\r\n',
        "exported": "export LD_PRELOAD=libmalltrace.so\n",
    }
    assert words in json.dumps(units.write(files).diagnose()["remarks"][remark])


def test_every_call_that_the_shim_makes_is_checked(units):
    source = "".join(path.read_text() for path in (ROOT / "src/shim").rglob("*.c"))
    made = set(re.findall(r"(?<!\w)system_call\((\w+)", source)) - {"mincore", "process_vm_writev"}
    units.write({"lib/a.service": SERVICE + "SystemCallFilter=~@known"})
    assert set(re.split("[= ]", units.diagnose()["recipe"]["lines"][-1])) >= made > {"ftruncate"}


def test_a_preloaded_allocator_is_kept(units):
    units.write({"lib/a.service": SERVICE + "Environment=LD_PRELOAD=libjemalloc.so.2"})
    line = f"Environment=LD_PRELOAD={units.prefix / SHIM.name}:libjemalloc.so.2"
    assert line in units.diagnose()["recipe"]["lines"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (Path("/dev/null"), "is masked"),
        ("[Service]\nExecStart=/bin/true\nExecStart=\n", "has no ExecStart="),
        ("\0".join(SERVICE), "save it as UTF-8"),
    ],
)
def test_a_unit_that_cannot_start(units, content, message):
    units.write({"lib/a.service": content})
    assert message in units.sandbox.malltrace("doctor", "a.service", env=units.env, status=1).stderr


def test_debians_mariadb(units):
    links = {
        "lib/mariadb.service": (PACKAGED / "mariadb.service").read_text(),
        "lib/mysql.service": Path("mariadb.service"),
    }
    diagnosis = units.write(links).diagnose("mysql.service")
    assert (diagnosis["unit"], diagnosis["user"]) == ("mariadb.service", "mysql")
    assert (diagnosis["program"], diagnosis["problems"]) == ("/usr/sbin/mariadbd", set())
    assert "Environment=MALLTRACE_ONLY=mariadbd" in diagnosis["recipe"]["lines"]


def test_debians_redis(units):
    units.write({"lib/redis-server.service": (PACKAGED / "redis-server.service").read_text()})
    before = units.diagnose("redis-server.service")
    assert before["problems"] == {"trace-removed", "shim-not-executable"}
    assert list(units.apply(before).diagnose("redis-server.service")["remarks"]) == [
        "linked-allocator"
    ]


@pytest.mark.parametrize(
    ("flags", "problem"), [([], "not-restarted"), (["-DOVERWRITE_ENVIRONMENT"], "not-loaded")]
)
def test_a_service_that_was_not_restarted(units, flags, problem):
    if not can_mount():
        pytest.skip("this system does not let a user make a mount namespace")
    program = build("untraced/waits", *flags)
    units.write({"lib/a.service": f"[Service]\nExecStart={program}\n", "cgroup": "0::/a.service\n"})
    units.apply(units.diagnose())
    script = f"""mkfifo input output; {program} <input >output & exec 3>input; read _ <output
        mount --bind cgroup /proc/$!/cgroup && "$@" $!"""
    prefix = [*UNSHARE, "sh", "-c", script, "sh"]
    assert diagnose(units.sandbox, prefix=prefix, env=units.env)["problems"] == {problem}


def traced_service(units, files):
    """A bloated service that doctor's drop-in traces, and the report of it while it runs."""
    if not can_mount():
        pytest.skip("this system does not let a user make a mount namespace")
    program = build("memory/stranded")
    units.write({"lib/a.service": f"[Service]\nExecStart={program}\n", **files})
    units.write({"cgroup": "0::/a.service\n"}).apply(units.diagnose())
    script = f"""mkfifo input output
        env LD_PRELOAD={units.prefix / SHIM.name} {program} wait <input >output &
        exec 3>input 4<output; read _ <&4
        mount --bind cgroup /proc/$!/cgroup && {TOOL} report --json $!"""
    process = units.sandbox.run(*UNSHARE, "sh", "-c", script, traced=False, env=units.env)
    (recipe,) = json.loads(process.stdout)["restart"]["recipes"]
    return program, recipe


def test_the_cure_goes_where_no_drop_in_overrides_it(units):
    override = {"etc/a.service.d/override.conf": "[Service]\nEnvironment=MALLOC_CONF=narenas:1\n"}
    program, recipe = traced_service(units, override)
    assert recipe["file"] == units.diagnose()["recipe"]["file"]
    assert recipe["then"] == "systemctl daemon-reload && systemctl restart a.service"
    with (units.sandbox.cwd / "etc/a.service.d/zz-malltrace.conf").open("a") as file:
        file.write("\n".join(recipe["lines"]) + "\n")

    diagnosis = units.diagnose()
    preload = f"LD_PRELOAD={units.prefix / SHIM.name}:libjemalloc.so.2"
    assert diagnosis["problems"] == set()
    assert f"Environment={preload}" in diagnosis["recipe"]["lines"]

    found = re.findall(r"Environment: (\w+)=(.*)", units.verify("a.service", "debug"))
    after = report(units.sandbox.record(program, traced=False, env=dict(found)))
    assert after["backend"]["name"] == "jemalloc"
    assert "MALLOC_CONF=background_thread:true" in after["process"]["settings"]


def test_the_cure_goes_in_an_environment_file_that_would_override_it(units):
    files = {
        "etc/a.service.d/1.conf": "[Service]\nEnvironmentFile={cwd}/one\n",
        "etc/a.service.d/2.conf": "[Service]\nEnvironmentFile={cwd}/two\n",
        "one": "MALLOC_CONF=narenas:1\n",
        "two": "TZ=UTC\n",
    }
    _, recipe = traced_service(units, files)
    assert (recipe["kind"], recipe["file"]) == ("environment-file", f"{units.sandbox.cwd}/one")
    assert "MALLOC_CONF=background_thread:true" in recipe["lines"]
    units.write({"one": files["one"] + "\n".join(recipe["lines"]) + "\n"})
    diagnosis = units.diagnose()
    assert diagnosis["problems"] == set()
    assert any(line.endswith(":libjemalloc.so.2") for line in diagnosis["recipe"]["lines"])
