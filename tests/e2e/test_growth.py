"""Growth of any kind, at any age; the end of a run; and windows into old history."""

import platform
import re
import signal

import pytest

from rig import build, malltrace, report

MIB = 1 << 20
DAY_NS = 86400e9

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the hosts skip time by patching x86-64 code"
)


def record(sandbox, command, status=0):
    name, *words = command.split()
    return sandbox.record(build(f"diagnosis/{name}"), *words, status=status)


def growths(result):
    return {found["id"]: found for found in result["findings"] if found["id"].endswith("-growth")}


def old_server(sandbox, arguments):
    return report(record(sandbox, f"old_server {arguments}", status=-signal.SIGKILL))


def mappings_by_function(result):
    return {
        entry["frames"][0]["function"]: entry for entry in result["mappings"] if entry["frames"]
    }


@pytest.mark.parametrize(("quiet", "days", "mib"), [(0, 150, 1), (30, 3, 60), (30, 14, 15)])
def test_a_leak_is_found_in_an_old_server(sandbox, quiet, days, mib):
    result = old_server(sandbox, f"{quiet} {days} {mib}")
    ((name, finding),) = growths(result).items()
    assert (name, finding["severity"], result["health"]) == ("live-growth", "warning", "problem")
    assert finding["bytes_at_stake"] == pytest.approx(days * mib * MIB, rel=0.15)
    assert finding["measures"]["growth_ns"] == pytest.approx(days * DAY_NS, rel=0.15)
    assert "Start at slow_leak." in finding["advice"]
    assert "refresh_cache" not in finding["evidence"]


def test_a_step_does_not_hide_a_leak_and_is_no_part_of_it(sandbox):
    finding = growths(old_server(sandbox, "30 60 2 enlarged"))["live-growth"]
    assert finding["bytes_at_stake"] == pytest.approx(120 * MIB, rel=0.15)
    assert "Start at slow_leak." in finding["advice"]
    assert "enlarge_pool" not in finding["evidence"]


@pytest.mark.parametrize(
    "arguments", ["150 0 0", "30 60 0 enlarged", "30 14 60 nightly", "30 14 5 mended"]
)
def test_an_old_server_that_does_not_leak_now_is_quiet(sandbox, arguments):
    result = old_server(sandbox, arguments)
    assert growths(result) == {}
    if "nightly" not in arguments:
        assert result["growth"]["heap"]["state"] == "level"
        assert result["growth"]["heap"]["duration_ns"] > 6 * DAY_NS


def test_idle_time_does_not_show_that_a_leak_has_stopped(sandbox):
    result = old_server(sandbox, "30 14 5 idle")
    assert (result["health"], result["growth"]["heap"]["doubt"]) == ("inconclusive", "idle")


def test_threads_that_are_never_joined(checked):
    result = report(record(checked, "unjoined_threads"))
    finding = growths(result)["mapping-growth"]
    assert finding["bytes_at_stake"] == pytest.approx(60 * MIB, rel=0.15)
    assert 560 <= finding["measures"]["unjoined_threads"] <= 600
    assert "never joined" in finding["evidence"]
    assert "start_player" in finding["evidence"]
    assert "fewer threads" not in str(result["findings"])
    assert "harmless" not in result["checked"]["VSZ"]


def test_threads_that_never_end_are_not_called_unjoined(sandbox):
    result = report(record(sandbox, "unjoined_threads stay"))
    assert "start_player" in growths(result)["mapping-growth"]["evidence"]
    assert "never joined" not in str(result)


def test_detached_threads_leave_nothing(sandbox):
    result = report(record(sandbox, "unjoined_threads detach"))
    assert growths(result) == {}
    assert result["rss"]["peak_bytes"] < 16 * MIB
    assert "never joined" not in str(result)


@pytest.mark.parametrize("kind", ["private", "shared"])
def test_mappings_that_grow_are_told_from_a_pool_that_warms_up(checked, kind):
    trace = record(checked, f"growing_mappings {kind}")
    result = report(trace)
    ((name, finding),) = growths(result).items()
    assert name == "mapping-growth"
    assert finding["bytes_at_stake"] == pytest.approx(48 * MIB, rel=0.15)
    assert "open_segment" in finding["evidence"]
    assert "create_pool" not in finding["evidence"]
    mappings = mappings_by_function(result)
    assert mappings["create_pool"]["resident_bytes"] == 64 * MIB
    assert mappings["open_segment"]["mapped_bytes"] == 48 * MIB
    assert mappings["open_segment"]["kind"] == kind
    assert re.search(r"WHO MAPPED IT.*\n  create_pool.* 64 MiB", malltrace("report", trace).stdout)


@pytest.mark.parametrize("option", ["unmap", "untouched"])
def test_a_pool_that_warms_up_is_only_named(sandbox, option):
    (finding,) = report(record(sandbox, f"growing_mappings {option}"))["findings"]
    assert (finding["id"], finding["severity"]) == ("not-malloc", "note")
    assert "create_pool" in finding["evidence"]


def test_a_quiet_last_phase_is_judged(sandbox):
    result = report(record(sandbox, "quiet_end"))
    assert result["window"]["teardown_ns"] is None
    assert result["findings"][0]["bytes_at_stake"] == pytest.approx(64 * MIB, rel=0.1)


def test_freeing_to_exit_is_not(sandbox):
    result = report(record(sandbox, "quiet_end prompt"))
    assert result["window"]["teardown_ns"] is not None
    assert result["findings"] == []


@pytest.fixture(scope="module")
def sixty_days(module_sandbox):
    return record(module_sandbox, "old_window")


def test_an_old_window_has_its_own_peak(sixty_days):
    result = report(sixty_days, "--from", "incident", "--to", "over")
    assert result["rss"]["peak_bytes"] == pytest.approx(142 * MIB, rel=0.03)


def test_a_window_that_is_no_longer_kept_says_so(sixty_days):
    result = report(sixty_days, "--from", "lesser", "--to", "done")
    assert result["health"] == "inconclusive"
    assert "no longer kept" in result["verdict"][0]
    assert not result["rss"]["peak_bytes"]
    assert result["findings"] == []


def test_a_recent_window_is_whole(sixty_days):
    result = report(sixty_days, "--from", "-1d")
    assert result["not_observed"] == []
    assert result["rss"]["peak_bytes"] == pytest.approx(42 * MIB, rel=0.1)


def test_a_low_is_a_round_only_if_the_program_was_as_idle_before(sandbox):
    in_rounds, after_a_burst = (report(record(sandbox, f"rounds {word}")) for word in ("", "busy"))
    assert (in_rounds["health"], in_rounds["findings"]) == ("healthy", [])
    assert "wanted again" in in_rounds["checked"]["cycle"]
    assert [found["id"] for found in after_a_burst["findings"]] == ["past-peak"]
