"""What a colleague reads: the heading, the brief report, one figure for one moment, and `diff`."""

import json
import re
import socket
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from family import children, family
from puppet import Puppet
from rig import build, malltrace, report
from shop import record_shop, renamed_shop, start_shop

FIGURE = r"[\d.]+ [KMG]?i?B"


@pytest.fixture(scope="module")
def sick(module_sandbox):
    packed = module_sandbox.cwd / "sick.mtrace"
    malltrace("pack", "-o", packed, start_shop(module_sandbox, orders="sr").pid)
    return packed


def brief(*operands):
    """Its words, once it is known to fit a screen together with the next command and a prompt."""
    done = malltrace("report", "--brief", *operands)
    lines = done.stdout.splitlines()
    assert len(lines) + 3 <= 24
    assert max(map(len, lines)) <= 80
    assert done.stderr.startswith("Next: malltrace report ")
    return " ".join(done.stdout.split())


def test_the_heading_has_the_host_and_the_date_of_the_last_reading(sandbox, sick):
    process = report(sick)["process"]
    assert process["host"] == socket.gethostname()
    seconds = (process["start_unix_ns"] + process["duration_ns"]) // 10**9
    date = datetime.fromtimestamp(seconds, timezone(timedelta(hours=9)))
    text = sandbox.malltrace("report", sick, env={"TZ": "JST-9"}).stdout
    assert " ".join(text.split()).startswith(
        f"shop on {process['host']}, pid {process['pid']}, {date:%F %R} JST, running for "
    )


def test_brief_has_the_answer_the_cause_and_the_cure(sick):
    result, text = report(sick), brief(sick)
    assert result["verdict"][0] in text
    assert "fragmentation (warning): " + result["findings"][0]["summary"] in text
    assert result["cures"][0]["setting"] in text.partition("WHAT TO DO")[2]
    assert "--brief" in malltrace("report", sick).stdout.splitlines()[-1]
    assert "--brief" in malltrace("report", "--brief", "--json", sick, status=2).stderr
    malltrace("report", "--brief", "--check", sick, status=3)


def test_brief_fits_whatever_the_names(sandbox):
    program = renamed_shop(sandbox.cwd / ("\x1b" * 60), "very::long" * 30)
    text = brief(start_shop(sandbox, program=program, orders="s").pid)
    assert re.search(r"RSS is 1\d\d MiB .* WHAT TO DO", text)
    assert "\x1b" not in text


def test_brief_of_an_untraced_process(sandbox):
    command = build("untraced/shaped_heap"), "stranded"
    host = sandbox.start(*command, traced=False, stdin=subprocess.PIPE).wait_for("ready")
    text = brief(host.pid)
    assert f"on {socket.gethostname()}, pid {host.pid}, " in text
    assert re.search(rf"allocator-retention \(warning\).* malltrace trim {host.pid} ", text)


def test_brief_of_a_service(sandbox):
    parent = family(sandbox, "hoard").pid
    text = brief("--tree", parent)
    assert re.match(rf"family on {re.escape(socket.gethostname())}, \d{{4}}-.*, 6 processes", text)
    assert re.search(rf"stands-out .*PROCESSES private {children(parent)[1]} family", text)


def test_the_verdicts_figures_are_rows_of_the_table(sandbox, sick):
    ended = sandbox.trace_of(start_shop(sandbox, orders="s").pid)
    for trace in [sick, ended, record_shop(sandbox)]:
        text = malltrace("report", trace).stdout
        said = re.search(
            rf"RSS (?:is|was|peaked at) ({FIGURE}).*? for (?:at most )?({FIGURE}) in use",
            " ".join(text.split()),
        )
        rows = [re.search(rf"^  {row}  +[~<]?({FIGURE})", text, re.M) for row in ["RSS", "in use"]]
        assert said.groups() == tuple(row[1] for row in rows)


def test_the_arenas_agree_with_the_ledger(sandbox):
    """A few samples stand for all of an arena's blocks, and the census is far closer than that."""
    shop = start_shop(sandbox, orders="s", env={"MALLTRACE_SAMPLE": str(4 << 20)})
    result = report(shop.pid)
    (arena,), peak = result["arenas"], result["rss"]["ledger_details"]
    assert arena["used_bytes"] + arena["free_bytes"] == pytest.approx(
        arena["resident_bytes"], abs=1
    )
    assert arena["free_bytes"] <= peak["held_bytes"] + peak["held_bytes_error"] + 1


def test_times_say_which_clock_they_are_by(sick):
    text = " ".join(malltrace("report", sick).stdout.split())
    assert re.search(r"calls took [\d.]+ \w+ of wall time.* of the process's CPU time", text)


def diff_after(sandbox, order):
    host = Puppet(sandbox, program=build("verdict/moods")).do("burst", "rest")
    before = sandbox.cwd / "before.mtrace"
    malltrace("pack", "-o", before, host.pid)
    host.do(order)
    return json.loads(malltrace("diff", "--json", before, host.pid).stdout)


def test_diff_does_not_call_a_finding_gone_while_rss_stays(sandbox):
    diff = diff_after(sandbox, "refill")
    assert re.match(
        r'The row "in use, in blocks from malloc" rose by ~?(8|9|10)\d MiB', diff["verdict"]
    )
    assert "RSS has not fallen to match: past-peak." in diff["verdict"]
    assert "Gone" not in diff["verdict"]
    assert {"id": "past-peak", "change": "gone"} not in diff["findings"]


def test_diff_leads_with_the_end_when_the_peak_is_the_same(sandbox):
    diff = diff_after(sandbox, "trim")
    assert re.match(r"RSS fell by 9\d MiB.* Peak RSS is about the same.* Gone: ", diff["verdict"])
    changes = {row["name"]: row["change"] for row in diff["ledger_at_end"]}
    assert changes["retained"] == pytest.approx(-96 << 20, rel=0.15)
