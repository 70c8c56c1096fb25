"""What `meson install` lays down, used from a prefix that has been moved since."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from rig import BUILD, ROOT, malltrace, run

VERBS = re.findall(r"^ +X\((\w+),", (ROOT / "tools/verbs.h").read_text(), re.MULTILINE)

# Types a line into an interactive shell, presses the key that lists completions, and prints them.
TYPIST = r"""
zmodload zsh/zpty
zpty shell $1
zpty -w shell "$2; echo REA''DY"
zpty -r shell _ '*READY*'
zpty -wn shell "$3"$'\e=\C-a\C-k'"echo DO''NE"$'\n'
zpty -r shell output '*DONE*'
print -r -- "$output"
"""


@pytest.fixture(scope="module")
def prefix(module_sandbox):
    stage = module_sandbox.cwd / "stage"
    run("meson", "install", "--no-rebuild", "-C", BUILD, env={"DESTDIR": stage})
    (tool,) = stage.glob("**/bin/malltrace")
    return tool.parents[1].rename(module_sandbox.cwd / "moved")


def flags_of(verb):
    options = malltrace(verb, "--help").stdout.partition("Examples:")[0]
    return set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", options, re.MULTILINE))


def completions(shell, prefix, line, cwd=None):
    share = prefix / "share"
    command, setup = {
        "bash": (
            "bash --norc",
            f"XDG_DATA_DIRS={share}; bind 'set page-completions off';"
            "bind 'set completion-query-items -1'; . /usr/share/bash-completion/bash_completion",
        ),
        "zsh": (
            "zsh -f",
            f"fpath=({share}/zsh/site-functions $fpath); autoload compinit; compinit -uD;"
            "LISTMAX=9999; bindkey -e; bindkey '\\e=' list-choices",
        ),
    }[shell]
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "TERM": "dumb", "HISTFILE": "/dev/null"}
    arguments = [command, setup, f"malltrace {line}"]
    output = run("zsh", "-fc", TYPIST, "typist", *arguments, env=env, cwd=cwd).stdout
    return set(re.sub(r"\x1b\[[0-9;?]*\w", " ", output).replace("=", " ").split())


def test_the_tool_finds_its_shim_and_its_worker(prefix, sandbox):
    tool = prefix / "bin/malltrace"
    (shim,) = prefix.glob("**/libmalltrace.so")
    maps = sandbox.run(tool, "run", "--full", "cat", "/proc/self/maps", traced=False).stdout
    assert str(shim) in maps
    (trace,) = sandbox.cwd.glob("*.mtrace")
    replay = sandbox.run(tool, "replay", "--json", "--backend", "glibc", trace, traced=False)
    assert json.loads(replay.stdout)["results"][0]["peak_rss_bytes"] > 0


def test_a_link_to_the_tool_finds_the_shim(prefix, sandbox):
    (sandbox.cwd / "link").symlink_to(prefix / "bin/malltrace")
    output = sandbox.run("./link", "doctor", "--json", "true", traced=False).stdout
    assert Path(json.loads(output)["shim"]).is_relative_to(prefix)


def test_pkg_config_leads_to_the_header_and_the_shim(prefix, sandbox):
    (file,) = prefix.glob("**/malltrace.pc")
    query = ["pkg-config", f"--define-variable=prefix={prefix}", file]
    (sandbox.cwd / "mark.c").write_text(
        '#include <malltrace/malltrace.h>\nint main(void) { malltrace_mark("installed"); }\n'
    )
    flags = shlex.split(run(*query, "--cflags", "--libs").stdout)
    run("gcc", "mark.c", *flags, cwd=sandbox.cwd)
    shim = run(*query, "--variable=shim").stdout.strip()
    assert (
        "installed" in malltrace("dump", sandbox.record("./a.out", env={"LD_PRELOAD": shim})).stdout
    )


def test_the_alert_rules_are_installed(prefix):
    assert "alert:" in (prefix / "share/malltrace/malltrace.rules.yml").read_text()


def test_a_directory_that_the_loader_does_not_search_is_pointed_out(prefix):
    output = run(ROOT / "packaging/register-shim", prefix / "lib").stdout
    assert f"LD_PRELOAD={prefix}/lib/libmalltrace.so" in output


def page(prefix, name):
    text = (prefix / f"share/man/man{name[-1]}/{name}").read_text()
    return re.sub(r"\\f[BIRP]|\\&|\\", "", text)


@pytest.mark.parametrize("verb", VERBS)
def test_a_verbs_page_has_its_flags_and_no_others(prefix, verb):
    text = page(prefix, f"malltrace-{verb}.1")
    options = re.search(r"^\.SH OPTIONS$(.*?)(^\.SH|\Z)", text, re.MULTILINE | re.DOTALL)
    entries = re.findall(r"^(-.*)\n\.RS", options[1] if options else "", re.MULTILINE)
    documented = set(re.findall(r"--[a-z-]+", " ".join(entries)))
    assert documented - {"--help"} == flags_of(verb) - {"--help"}


def test_the_main_page_lists_the_verbs(prefix):
    assert re.findall(r"^malltrace-(\w+)\(1\)$", page(prefix, "malltrace.1"), re.MULTILINE) == VERBS


def test_the_shims_page_and_the_doctor_know_its_variables(prefix, sandbox):
    source = (ROOT / "src/shim/base/settings.c").read_text()
    variables = set(re.findall(r'"(MALLTRACE_[A-Z_]+)"', source))
    text = page(prefix, "libmalltrace.7")
    assert set(re.findall(r"^MALLTRACE_\w+$", text, re.MULTILINE)) == variables
    doctor = sandbox.malltrace("doctor", "true", env=dict.fromkeys(variables, ""))
    assert "bad-variable" not in doctor.stdout


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion_offers_verbs_and_values(prefix, sandbox, shell):
    (sandbox.cwd / "a.1.mtrace").touch()
    (sandbox.cwd / "a.2.mtrace").touch()
    (sandbox.cwd / "a.3.txt").touch()
    assert completions(shell, prefix, "") >= set(VERBS)
    assert completions(shell, prefix, "run --backend ") >= {"glibc", "jemalloc", "mimalloc"}
    assert completions(shell, prefix, "export --format=") >= {"pprof", "csv", "prometheus"}
    assert "mariadb.service" in completions(shell, prefix, "doctor mari")
    assert "malltrace" in completions(shell, prefix, "run -- ma")
    for verb in ("report", "diff"):
        files = completions(shell, prefix, f"{verb} a.", sandbox.cwd)
        assert files & {"a.1.mtrace", "a.2.mtrace", "a.3.txt"} == {"a.1.mtrace", "a.2.mtrace"}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize("verb", VERBS)
def test_completion_offers_a_verbs_flags(prefix, shell, verb):
    assert completions(shell, prefix, f"{verb} --") >= flags_of(verb)


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")
def test_the_package_and_a_clone_each_trace_mariadbd_in_a_clean_debian(tmp_path):
    run(ROOT / "tests/install/run", tmp_path, timeout=3600)
    for tree, libdir in (("package", "usr/lib"), ("clone", "usr/local")):
        assert list((tmp_path / tree / libdir).glob("**/libmalltrace.so"))
        report = json.loads((tmp_path / tree / "report.json").read_text())
        assert (report["process"]["name"], report["process"]["state"]) == ("mysqld", "unfinished")
        assert report["totals"]["allocations"] > 10_000
        assert "mysqld" in (tmp_path / tree / "report.html").read_text()
    shutil.rmtree(tmp_path)
