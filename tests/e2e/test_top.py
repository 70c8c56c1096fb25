"""`top` in a real terminal: a tmux server of the test's own."""

import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from family import children, family
from rig import TOOL, build, malltrace, report, run, wait_until
from shop import EVERY_BLOCK, renamed_shop, start_shop


class Terminal:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.socket = sandbox.cwd / "tmux"
        # In the foreground, so that it ends with the sandbox.
        self.server = sandbox.start(*self.command("-D"), traced=False, env={"LANG": "C.UTF-8"})
        wait_until(self.socket.exists, "tmux")

    def command(self, *arguments):
        return ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments]

    def tmux(self, *arguments):
        return run(*self.command(*arguments)).stdout

    def top(self, target, columns=100, rows=36, env="LC_ALL=C.UTF-8"):
        top = shlex.join([str(TOOL), "top", "--interval=0.1", str(target)])
        script = f'trap : INT; env {env} {top}; echo "status $?"; stty -a; cat'
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "sh", "-c", script)
        return self

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def shows(self, pattern):
        """Waits for a screen that matches, and returns it."""
        try:
            return wait_until(lambda: re.search(pattern, self.screen(), re.M), pattern, 30).string
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{self.screen()}") from None

    def press(self, key):
        self.tmux("send-keys", key)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def top_pid(self):
        shell = int(self.tmux("display-message", "-p", "#{pane_pid}"))
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text())


@pytest.fixture
def terminal(sandbox):
    return Terminal(sandbox)


def test_shows_memory_callers_and_kernel_calls(sandbox, terminal):
    shop = start_shop(sandbox, orders="r", env=EVERY_BLOCK)
    screen = terminal.top(shop.pid).shows("q quit")
    assert re.search(r"RSS [\d.]+ MiB +allocated 3\.9 MiB", screen)
    assert re.search(r"3\.8 MiB +3\.8 MiB +stock_shelves\n.*78 KiB +hire_staff", screen)
    assert "FINDINGS  none" in screen
    assert "█" in screen
    terminal.shows(r"^madvise +0 .* 200 ")
    terminal.press("s")
    terminal.shows(r"stock_shelves\n.*serve_customers")


def test_follows_the_process(sandbox, terminal):
    shop = start_shop(sandbox)
    terminal.top(shop.pid).shows("allocations/s 0 ")
    shop.send("s")
    terminal.shows(r"^fragmentation .*\n(  .*\n)*  try: ")
    terminal.shows(r"^RSS 1\d\d MiB")
    shop.send("b")
    terminal.shows(r"allocations/s \d+,\d\d\d")


def test_pause(sandbox, terminal):
    shop = start_shop(sandbox)
    terminal.top(shop.pid).shows("p pause")
    terminal.press("p")
    frozen = terminal.shows("PAUSED")
    shop.send("s")
    shop.wait_for("done s")
    assert terminal.screen() == frozen
    terminal.press("p")
    terminal.shows(r"^RSS 1\d\d MiB")


def test_every_size_has_its_own_layout(sandbox, terminal):
    stale = "LC_ALL=C.UTF-8 COLUMNS=80 LINES=24"
    terminal.top(start_shop(sandbox, env=EVERY_BLOCK).pid, env=stale).shows("q quit")
    for columns, rows, pattern in [
        (40, 12, r"^allocated  CALLERS\n +3\.8 MiB  stock_shelves"),
        (14, 4, r"^RSS [\d.]+ MiB$"),
        (6, 1, r"\Aq quit"),
        (200, 60, r"█{150}"),
    ]:
        terminal.resize(columns, rows)
        terminal.shows(rf"(?s)\A(?=(.*\n){{0}}(?:[^\n]*\n){{{rows - 1}}}q quit).*?{pattern}")


@pytest.mark.parametrize(("ending", "words"), [("x", "exited with status 7"), (None, "killed")])
def test_keeps_the_last_screen_when_the_process_ends(sandbox, terminal, ending, words):
    shop = start_shop(sandbox, env=EVERY_BLOCK)
    terminal.top(shop.pid).shows("stock_shelves")
    sandbox.trace_of(shop.pid).unlink()
    if ending:
        shop.send(ending)
    else:
        shop.signal(signal.SIGKILL)
    assert "stock_shelves" in terminal.shows(f"q quit  {words}")
    terminal.press("q")
    terminal.shows("status 0")


def test_follows_an_exec(sandbox, terminal):
    shop = start_shop(sandbox, orders="s")
    terminal.top(shop.pid).shows(r"^RSS 1\d\d MiB")
    shop.send("e")
    terminal.shows(r"(?s)^RSS [\d.]{1,3} MiB +allocated 3\.9 MiB.*p pause")


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_gives_the_terminal_back(sandbox, terminal, key):
    terminal.top(start_shop(sandbox).pid).shows("q quit")
    terminal.press(key)
    screen = terminal.shows(r"(?s)status \d.* icanon .* echo ")
    assert "FINDINGS" not in screen


def test_ends_when_its_terminal_does_although_it_ignores_the_signal(sandbox, terminal):
    terminal.top(start_shop(sandbox).pid, env="--ignore-signal=HUP").shows("q quit")
    status = Path(f"/proc/{terminal.top_pid()}/cmdline")
    terminal.server.signal(signal.SIGKILL)
    wait_until(lambda: not run("cat", status, status=None).stdout, "top to end")


def test_names_stay_text_and_plain_terminals_get_plain_output(sandbox, terminal):
    program = renamed_shop(sandbox.cwd / "shop", "a\x1b[2J\x1b]0;title\x07\nzé")
    shop = start_shop(sandbox, program=program, env=EVERY_BLOCK)
    screen = terminal.top(shop.pid, env="LC_ALL=C NO_COLOR=1").shows("q quit")
    assert r"a\x1b[2J\x1b]0;title\x07\x0az?" in screen
    assert screen.isascii()
    assert "####" in screen
    assert not re.search(r"\x1b\[3[1-7]m", terminal.screen("-e"))


@pytest.mark.parametrize("kind", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_be_drawn_on(sandbox, terminal, kind):
    terminal.top(start_shop(sandbox).pid, env=f"TERM={kind}")
    terminal.shows(f"(?s)cannot draw with TERM={kind}.*status 1")


def test_a_service_leads_with_the_process_that_stands_out(sandbox, terminal):
    parent = family(sandbox, "hoard")
    guilty = children(parent.pid)[1]
    screen = terminal.top(f"--tree={parent.pid}").shows("q quit")
    assert re.search(r"^problem +shared 1[23]\d MiB", screen, re.M)
    assert re.search(r"^stands-out ", screen, re.M)
    assert re.search(rf"TITLE\n +{guilty} +4\d MiB .*family: <b>worker</b> 1.*\\x1b", screen)
    terminal.press("q")
    terminal.shows("status 0")


@pytest.mark.parametrize("columns", [31, 47, 80])
def test_no_word_is_cut_in_half(sandbox, terminal, columns):
    shop = start_shop(sandbox, orders="s")
    result = report(shop.pid)
    finding = result["findings"][0]
    screen = terminal.top(shop.pid, columns=columns).shows("q quit")
    headline, *_, status = screen.splitlines()
    story = re.search(r"(?s)^fragmentation \(warning\)(.*?)^  try:(.*?)$", screen, re.M)
    for shown, whole in [
        (headline, result["headline"]),
        (story[1], finding["summary"]),
        (story[2], finding["cures"][0]["setting"]),
        (status, "q quit p pause s sort by ever allocated w whole run"),
    ]:
        assert set(re.findall(r"[A-Za-z]{3,}", shown)) <= set(re.findall(r"[A-Za-z]+", whole))


def test_a_long_name_loses_its_outer_scopes(sandbox, terminal):
    program = renamed_shop(
        sandbox.cwd / "shop", "a_namespace::a_class_with_a_long_name::shop::stock"
    )
    shop = start_shop(sandbox, program=program, env=EVERY_BLOCK)
    terminal.top(shop.pid, columns=40).shows(r"^ +3\.8 MiB  \.\.\.::shop::stock$")


def test_batch_mode_prints_plain_frames_until_the_process_ends(sandbox):
    shop = start_shop(sandbox, env=EVERY_BLOCK)
    frames = malltrace("top", "--interval=0.1", "-n", 2, shop.pid).stdout.split("\n\n")
    assert frames[2:] == [""]
    for text in frames[:2]:
        assert re.match(rf"shop on .*, pid {shop.pid}, .*\nRSS .* allocated 3\.9 MiB", text)
        assert re.search(r"3\.8 MiB  stock_shelves$", text, re.M)
        assert not re.search("\x1b|q quit", text)

    top = sandbox.start(TOOL, "top", "--batch", "--interval=0.1", shop.pid, traced=False)
    top.wait_for("stock_shelves")
    shop.send("x")
    assert "exited with status 7" in top.wait().stdout.split("\n\n")[-2]
    assert "--count" in malltrace("top", "-n", -1, shop.pid, status=2).stderr


def test_batch_mode_for_a_service(sandbox):
    parent = family(sandbox, "hoard").pid
    text = malltrace("top", "-n", 1, "--tree", parent).stdout
    assert re.search(rf"TITLE\n +{children(parent)[1]} +4\d MiB", text)


def test_no_terminal(sandbox):
    pid = start_shop(sandbox).pid
    result = malltrace("top", pid, status=1)
    assert result.stdout == ""
    assert "needs a terminal, or else --batch" in result.stderr
    assert f"malltrace report {pid}" in result.stderr


def test_follows_an_untraced_process_to_its_end(sandbox, terminal):
    command = build("untraced/shaped_heap"), "stranded"
    host = sandbox.start(*command, traced=False, stdin=subprocess.PIPE).wait_for("ready")
    screen = terminal.top(host.pid).shows(r"^allocator-retention \(warning\)")
    assert re.search(r"freed but resident (79|80) MiB", screen)
    host.send()
    terminal.shows(r"allocated 20 MiB")
    host.wait()
    terminal.shows("q quit +ended")
