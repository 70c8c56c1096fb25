"""Health, severities and --check: no false alarm, and no false all-clear."""

import json
import re
import subprocess

import pytest

from puppet import Puppet
from rig import build, malltrace, report, wait_until

MIB = 1 << 20
EAGER = {"MALLOC_MMAP_THRESHOLD_": 131072}


def moods(sandbox, *orders, **options):
    return Puppet(sandbox, program=build("verdict/moods"), **options).do(*orders)


def severities(target, *flags):
    return {finding["id"]: finding["severity"] for finding in report(target, *flags)["findings"]}


def check(target, *flags):
    return malltrace("report", "--check", *flags, target, status=None).status


def metrics(target):
    return malltrace("export", "--format=prometheus", target).stdout


@pytest.fixture(scope="module")
def pool(module_sandbox):
    command = [build("memory/own_pool"), 96, 8, 0, 0, 0, "wait"]
    return module_sandbox.start(*command, stdin=subprocess.PIPE).wait_for("rss").pid


@pytest.fixture(scope="module")
def bloated(module_sandbox):
    return moods(module_sandbox, "burst").pid


def test_a_full_pool_is_memory_in_use(pool):
    result = report(pool)
    assert (result["health"], severities(pool)) == ("healthy", {"not-malloc": "note"})
    in_use = re.match(r"Nothing to fix\. RSS is \d+ MiB for (\d+) MiB in use", result["verdict"][0])
    assert int(in_use[1]) == pytest.approx(104, abs=3)
    assert "WHAT TO DO" not in malltrace("report", "--check", pool).stdout


def test_a_note_has_no_series_to_alert_on(pool, bloated):
    assert "malltrace_finding_ratio" not in metrics(pool)
    assert re.search(r"^malltrace_findings\S+ 0$", metrics(pool), re.M)
    assert re.search(r'^malltrace_health\S+health="healthy"} 1$', metrics(pool), re.M)
    assert re.search(r'^malltrace_finding_ratio\S+finding="past-peak"} 0.9', metrics(bloated), re.M)


@pytest.mark.parametrize(
    ("flags", "on_a_note", "on_a_warning"),
    [
        ([], 0, 3),
        (["--fail-on", "note"], 3, 3),
        (["--fail-on= Warning "], 0, 3),
        (["--fail-on", "critical"], 0, 0),
        (["--ignore", "past-peak"], 0, 0),
        (["--ignore", "fragmentation"], 0, 3),
        (["--fail-on=note", "--ignore", "PAST_PEAK", "--ignore", "lazy-free"], 3, 0),
        (["--fail-on=note", "--ignore", "past-peak, not-malloc,"], 0, 0),
    ],
)
def test_what_fails_a_check(pool, bloated, flags, on_a_note, on_a_warning):
    assert (check(pool, *flags), check(bloated, *flags)) == (on_a_note, on_a_warning)


def test_fail_on_needs_no_check_and_ignore_hides_nothing(bloated):
    malltrace("report", "--fail-on=warning", bloated, status=3)
    assert severities(bloated, "--check", "--ignore=past-peak") == {"past-peak": "warning"}


@pytest.mark.parametrize(("flag", "choice"), [("--fail-on", "critical"), ("--ignore", "past-peak")])
def test_a_wrong_name_is_told_the_right_ones(bloated, flag, choice):
    said = malltrace("report", flag, "pastpeak", bloated, status=2).stderr
    assert "'pastpeak'" in said
    assert choice in said


def test_half_of_a_large_process_is_critical(sandbox):
    host = moods(sandbox, "flood")
    assert severities(host.pid) == {"past-peak": "critical"}
    assert check(host.pid, "--fail-on=critical") == 3


def test_memory_that_has_gone_back_is_a_note(sandbox):
    host = moods(sandbox, "burst", "rest")
    before = sandbox.cwd / "before.mtrace"
    malltrace("pack", "-o", before, host.pid)
    host.do("trim")
    result = report(host.pid, "--check")
    (finding,) = result["findings"]
    assert (result["health"], finding["severity"], finding["over"]) == ("healthy", "note", True)
    assert finding["summary"].startswith("Over now.")
    assert re.match(r"Nothing to fix\. RSS is \d(\.\d)? MiB \(peak \d\d", result["verdict"][0])

    difference = json.loads(malltrace("diff", "--json", before, host.pid).stdout)
    assert (difference["a"]["health"], difference["b"]["health"]) == ("problem", "healthy")
    assert "Gone: past-peak. The verdict went from problem to healthy." in difference["verdict"]


def test_churn_is_a_warning_while_it_lasts_and_then_a_note(sandbox):
    host = moods(sandbox, "churn", env=EAGER)
    wait_until(lambda: severities(host.pid) == {"refault-churn": "warning"}, "the warning")
    host.do("calm")
    wait_until(lambda: severities(host.pid) == {"refault-churn": "note"}, "it to be over")
    assert check(host.pid) == 0


@pytest.mark.slow
def test_churn_that_has_just_begun_is_not_lost_in_a_long_run(sandbox):
    host = moods(sandbox, "compute", "churn", env=EAGER)
    (finding,) = wait_until(lambda: report(host.pid)["findings"], "the churn")
    assert (finding["id"], finding["severity"]) == ("refault-churn", "warning")
    assert finding["ns_at_stake"] / finding["share"] < 5e9  # of the 6 s and more that it has taken


def test_a_peak_that_no_survey_saw_leaves_the_verdict_open(sandbox):
    host = moods(sandbox)
    assert report(host.pid)["health"] == "healthy"
    host.do("spike").process.send("exit\n")
    host.end()
    result = report(sandbox.trace_of(host.pid), "--check")
    assert (result["health"], result["doubts"][0]["name"]) == ("inconclusive", "missed_peak")
    assert re.match(r"Inconclusive: RSS reached 20\d MiB", result["verdict"][0])
    assert result["verdict"][-1] == result["doubts"][0]["next_step"]


def test_so_does_memory_that_nothing_explains(sandbox):
    result = report(moods(sandbox, "hide").pid)
    assert [doubt["name"] for doubt in result["doubts"]] == ["unexplained"]
    assert "Nothing to fix" not in " ".join(result["verdict"])


def test_bytes_in_use_never_passed_what_the_report_itself_shows(sandbox):
    result = report(sandbox.record(build("memory/stranded")))
    most = float(re.search(r"never passed ([\d.]+) MiB", " ".join(result["verdict"]))[1]) * MIB
    shown = [
        result["totals"]["peak_live_bytes"],
        *(tick["used_bytes"] for tick in result["timeline"]),
    ]
    assert max(shown) <= most + MIB / 2
