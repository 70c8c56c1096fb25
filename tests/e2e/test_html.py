"""The HTML reports, in a real browser."""

import json
import re
import subprocess

import pytest
from selenium.webdriver.common.keys import Keys

from browser import chromium
from family import children, family
from puppet import Puppet
from rig import build, malltrace, report, wait_until
from shop import EVERY_BLOCK, record_shop, renamed_shop, start_shop

MARKUP = "</script><img src=x onerror=alert(1)>{{data}}"[:43]
WHITE = "rgba(255, 255, 255, 1)"
PHONE = 360
LINES_IN = """[...document.querySelectorAll('%s')].map((node) => {
    const range = new Range();
    range.selectNodeContents(node);
    return range.getClientRects().length;
})"""
SYMBOL = '<!--<script><i id="x">&amp;</script><u>'


@pytest.fixture(scope="module")
def shared_browser(module_sandbox):
    with chromium(module_sandbox.cwd / "profile") as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    yield shared_browser
    assert shared_browser.complaints() == []


def page_of(sandbox, trace, *flags):
    path = sandbox.cwd / f"{trace.stem}.html"
    malltrace("report", "--html", path, *flags, trace)
    return path


@pytest.fixture(scope="module")
def sick_trace(module_sandbox):
    """Taken while the shop runs: frees just before an exit would count as its teardown."""
    packed = module_sandbox.cwd / "sick.mtrace"
    malltrace("pack", "-o", packed, start_shop(module_sandbox, orders="sr").pid)
    return packed


@pytest.fixture(scope="module")
def sick_page(module_sandbox, sick_trace):
    return page_of(module_sandbox, sick_trace)


@pytest.fixture(scope="module")
def exact_page(module_sandbox):
    return page_of(module_sandbox, record_shop(module_sandbox, env=EVERY_BLOCK))


def frame(label):
    return f'.frame[aria-label="{label}"]'


def assert_shows(text, label, size):
    assert int(re.search(rf"{label}(\d+) MiB", text)[1]) == pytest.approx(size / 2**20, abs=0.5)


def test_the_verdict_comes_first_and_is_the_text_reports(browser, sick_page, sick_trace):
    browser.open(sick_page)
    text = " ".join(malltrace("report", sick_trace).stdout.split())
    assert re.match(r"RSS .* MiB", browser.text("main > section:first-of-type h1"))
    assert browser.text("h1") in text
    finding = report(sick_trace)["findings"][0]
    assert browser.text("#findings h3") == "1. fragmentation (warning)"
    assert browser.text("#findings .summary") == finding["summary"]
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0


def test_the_page_holds_the_public_json(browser, sick_page, sick_trace):
    embedded, public = json.loads(browser.open(sick_page).text("#data")), report(sick_trace)
    abridged = {"sites", "smaller_sites", "shared"}
    assert len(embedded["sites"]) == len(public["sites"])
    assert {name: embedded[name] for name in embedded.keys() - abridged} == {
        name: public[name] for name in public.keys() - abridged
    }


def test_the_ledger(browser, sick_page, sick_trace):
    rss = report(sick_trace)["rss"]
    browser.open(sick_page)
    assert len(browser.all("#ledger .band")) == len(rss["ledger"])
    assert browser.text("#ledger .mark") == "doors open"
    browser.all("#ledger .choice button")[-2].click()
    assert_shows(browser.text("#ledger tbody tr:last-child"), "RSS", rss["ledger_rss_bytes"])
    # The bands, stacked, reach the line of RSS.
    band_top, line_top = (
        browser.evaluate(
            f"Math.min(...[...document.querySelectorAll('#ledger {kind}')].map(e => e.getBBox().y))"
        )
        for kind in [".band", ".trace"]
    )
    assert abs(band_top - line_top) < 10

    assert re.search(r"RSS\s+[\d.]+ MiB", browser.tooltip("#ledger .target"))
    whole = browser.text("#ledger svg")
    browser.reach(browser.one("#ledger .target")).click_and_hold().move_by_offset(
        60, 0
    ).release().perform()
    assert browser.text("#ledger svg") != whole
    browser.press("Whole run")
    assert browser.text("#ledger svg") == whole


def moment_in_table(browser):
    rss = re.search(r"[\d.]+ [KM]iB", browser.text("#ledger tbody tr:last-child"))[0]
    return browser.text("#ledger th"), rss


def moment_in_tooltip(browser):
    return browser.text("#tooltip b"), browser.text("#tooltip dd")


def test_the_tooltip_and_the_table_are_of_one_moment(browser, sick_page):
    target = browser.open(sick_page).one("#ledger .target")
    seen, half = set(), int(target.rect["width"] / 2) - 2
    for across in [*range(-half, half, half // 3), half]:
        browser.reach(target).move_by_offset(across, 0).perform()
        assert moment_in_tooltip(browser) == moment_in_table(browser)
        seen.add(moment_in_table(browser))
    assert len(seen) > 1


@pytest.mark.parametrize("pointer", ["mouse", "finger"])
def test_a_moment_is_pinned_and_stays_within_the_zoom(browser, sick_page, pointer):
    target = browser.open(sick_page).one("#ledger .target")
    judged, edge = moment_in_table(browser), int(target.rect["width"] / 2) - 2
    if pointer == "mouse":
        browser.reach(target).move_by_offset(-edge, 0).click().perform()
    else:
        browser.tap(target, -edge)
    first = moment_in_tooltip(browser)
    browser.reach(browser.one("h1")).perform()
    assert moment_in_table(browser) == first != judged
    assert browser.all("#ledger [aria-pressed=true]") == []

    browser.reach(target).click_and_hold().move_by_offset(edge, 0).release().perform()
    browser.reach(browser.one("h1")).perform()
    assert moment_in_table(browser) != first
    left, cursor = browser.one("#ledger .target").rect["x"], browser.one("#ledger .cursor")
    assert left - 1 <= cursor.rect["x"] <= left + 2 * edge + 6


def test_the_end_says_when_it_is_before_a_teardown(browser, sandbox, sick_page):
    assert browser.open(sick_page).all("#ledger .choice button")[-1].text == "Now"

    def trace_with_teardown():
        """A shop that is kept from the processor while it frees seems to be at work."""
        trace = sandbox.trace_of(start_shop(sandbox, orders="t").wait().pid)
        return report(trace)["window"]["teardown_ns"] and trace

    browser.open(page_of(sandbox, wait_until(trace_with_teardown, "a teardown")))
    assert browser.all("#ledger .choice button")[-1].text == "Before the teardown"
    browser.focus("#ledger svg")
    browser.keys(Keys.END)
    assert browser.text("#ledger th").endswith("during the teardown")


def test_every_chart_can_be_read_by_keyboard(browser, sick_page):
    browser.open(sick_page)
    charts = browser.evaluate("document.querySelectorAll('.chart > svg').length")
    read = {}
    browser.focus("#theme")
    while not browser.all("#flame :focus"):
        browser.keys(Keys.TAB)
        if browser.all("svg:focus"):
            browser.keys(Keys.HOME)
            first = browser.one("#tooltip").text
            browser.keys(Keys.END)
            read[browser.one("svg:focus").get_attribute("aria-label")] = (
                first,
                browser.one("#tooltip").text,
            )
    assert len(read) == charts == 5
    assert all(re.search(r"\d", first) for first, _ in read.values())
    assert [label for label, (first, last) in read.items() if first == last] == ["Arenas"]

    browser.focus("#ledger svg")
    whole = browser.text("#ledger svg")
    browser.keys("+", Keys.ARROW_LEFT)
    assert browser.text("#ledger svg:focus") != whole
    assert moment_in_tooltip(browser) == moment_in_table(browser)


def test_sampled_figures_show_their_margin_and_bounds_say_so(browser, sandbox, sick_page):
    browser.open(sick_page)
    assert re.search(r"in use~[\d.]+ MiB ± [\d.]+ [KM]iB", browser.text("#ledger table"))
    assert re.search(r"scatter~[\d.]+ MiB ± ", browser.text("#callers"))
    assert re.search(r"in use\s+~\d+ MiB ± ", browser.tooltip("#arenas .lit"))
    assert browser.text("#flame [aria-pressed=true]") == "At peak RSS"
    assert browser.one("#ledger .band").get_attribute("class") == "band"

    # Its heap is too small for the census to tell what is resident.
    browser.open(page_of(sandbox, sandbox.record("/bin/ls")))
    assert re.search(r"in blocks from mallocup to [\d.]+ K?i?B", browser.text("#ledger table"))
    assert browser.one("#ledger .band").get_attribute("class") == "band bound"


def test_the_cures_and_their_copy_buttons(browser, sandbox):
    host, trace = Puppet(sandbox, program=build("verdict/moods")), sandbox.cwd / "idle.mtrace"
    malltrace("pack", "-o", trace, host.do("burst", "rest").pid)
    browser.open(page_of(sandbox, trace))
    shown = [code.text.removeprefix("Avoid: ") for code in browser.all("#cures .cure code")]
    assert shown == [cure["setting"] for cure in report(trace)["cures"]]
    browser.evaluate(
        "(window.said = [], new MutationObserver(([{target}]) => said.push(target.textContent))"
        ".observe(document.querySelector('.copy'), {childList: true}))"
    )
    browser.press("Copy")
    wait_until(lambda: browser.evaluate("said") == ["Copied", "Copy"], "the button to reset")


def test_sizes_lifetimes_arenas_and_kernel_calls(browser, sick_page, sick_trace):
    browser.open(sick_page)
    tallest = browser.evaluate(
        "[...document.querySelectorAll('#blocks .bar')]"
        ".sort((a, b) => b.getBBox().height - a.getBBox().height)[0].nextSibling"
    )
    browser.reach(tallest).perform()
    assert re.search(
        r"225 to 256 bytes\s+ever allocated\s+393,2\d\d blocks", browser.one("#tooltip").text
    )
    assert re.search(r"aged .*\s.*\s~[\d,]+ block", browser.tooltip("#blocks .cell"))
    resident = report(sick_trace)["arenas"][0]["resident_bytes"]
    assert_shows(browser.tooltip("#arenas .lit"), "main arena\nresident\n", resident)
    assert "MADV_DONTNEED200" in browser.text("#kernel table")
    repeats = browser.all("#kernel .dots")[1].get_attribute("d")
    heights = [float(y) for y in re.findall(r" ([\d.]+)h", repeats)]
    assert len(heights) == 198
    assert heights == sorted(set(heights), reverse=True), "the calls should draw a ramp"


def test_flame_graph_zooms_and_searches(browser, exact_page):
    browser.open(exact_page).press("Still allocated", "#flame")

    def share(label):
        return browser.one(frame(label)).rect["width"] / browser.one(frame("all")).rect["width"]

    assert share("hire_staff") == pytest.approx(80_080 / 4_080_880, abs=0.002)
    assert re.search(r"78 KiB, 2% of all(.|\n)*shop\.c:\d+", browser.tooltip(frame("hire_staff")))
    browser.reach(browser.one(frame("hire_staff"))).click().perform()
    assert (share("hire_staff"), browser.all(frame("stock_shelves"))) == (1, [])
    browser.press("Zoom out")

    browser.one("#flame input").send_keys("HIRE")
    assert [found.get_attribute("aria-label") for found in browser.all(".match")] == ["hire_staff"]
    assert browser.text(".found") == "78 KiB match, 2%"

    browser.press("Ever allocated")
    assert share("serve_customers") == pytest.approx(1_000_000 / 5_080_880, abs=0.002)
    browser.press("From malloc")
    assert browser.one(frame("hire_staff")).rect["y"] < browser.one(frame("main")).rect["y"]
    browser.press("stock_shelves", "#callers")
    assert browser.text(".found").startswith("3.8 MiB match")


def test_the_flame_graph_keeps_the_focus_and_searches_within_its_zoom(browser, exact_page):
    def focused():
        return browser.one(":focus").get_attribute("aria-label")

    browser.open(exact_page).press("Ever allocated")
    browser.reach(browser.one(frame("open_shop"))).click().perform()
    assert (focused(), browser.all(frame("serve_customers"))) == ("open_shop", [])
    browser.keys(Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
    assert (focused(), browser.text("#tooltip b")) == ("hire_staff", "hire_staff")
    browser.keys(Keys.ESCAPE)
    assert (focused(), len(browser.all(frame("serve_customers")))) == ("all", 1)

    browser.one("#flame input").send_keys("open_shop")
    assert browser.text(".matches li") == "open_shop in main: 3.9 MiB"
    browser.one(".matches button").click()
    assert focused() == "open_shop"
    assert browser.text(".found") == "3.9 MiB match, 100% of open_shop"
    browser.one("#flame input").send_keys(Keys.CONTROL, "a", Keys.NULL, "serve_cu")
    assert browser.text(".found") == "no match within open_shop"


def test_light_and_dark(browser, sick_page):
    def is_dark():
        background = browser.one("body").value_of_css_property("background-color")
        return int(re.search(r"\d+", background)[0]) < 64

    browser.open(sick_page, scheme="light")
    assert not is_dark()
    browser.open(sick_page, scheme="dark")
    assert is_dark()
    browser.press("Light")
    assert not is_dark()
    browser.press("Dark")
    browser.emulate("print", "dark")
    assert not is_dark()
    assert browser.one("#ledger").value_of_css_property("background-color") == WHITE


def test_charts_follow_a_narrow_window(browser, sick_page):
    browser.open(sick_page).resize(390, 800)
    browser.settle()
    assert browser.evaluate("document.documentElement.scrollWidth") == 390
    assert 250 < browser.one("#ledger svg").rect["width"] < 390
    assert browser.cut_off("td") == []
    assert "MiB" in browser.one("#callers td[data-heading]").text


def assert_nothing_became_markup(browser):
    assert browser.all("img, i, u, #x") == []
    assert len(browser.all("script")) == 2


def test_markup_stays_text(browser, sandbox):
    program = renamed_shop(sandbox.cwd / "<u>'\"&lt;", SYMBOL)
    page = page_of(sandbox, record_shop(sandbox, MARKUP, program=program, env=EVERY_BLOCK))
    browser.open(page)
    assert browser.text("#ledger .mark") == MARKUP
    assert f"{program} {MARKUP}" in browser.text("#process")
    assert MARKUP[:15] in browser.tooltip("#arenas .lit")
    assert browser.text("#callers button.link") == SYMBOL
    browser.press("Still allocated", "#flame")
    assert SYMBOL in browser.tooltip(".frame[aria-label^='<!--']")
    assert program.name in browser.driver.title
    assert_nothing_became_markup(browser)
    assert not re.search("<(img|u>|i )", page.read_text())


def test_invisible_characters_are_spelt_out(browser, sandbox):
    browser.open(page_of(sandbox, sandbox.record("/bin/true", "a\u202eb\x1b[2J\n")))
    assert r"a\xe2\x80\xaeb\x1b[2J\x0a" in browser.text("#process")


@pytest.mark.parametrize(
    ("env", "section"),
    [({"MALLTRACE_SAMPLE": "0"}, "#flame"), ({"MALLTRACE_WITHOUT": "redirect"}, "#kernel")],
)
def test_a_blind_spot_says_so(browser, sandbox, env, section):
    browser.open(page_of(sandbox, record_shop(sandbox, env=env)))
    assert "Not observed" in browser.text(section)
    assert not re.search("NaN|undefined|null", browser.text("main"))


def test_a_program_that_does_nothing(browser, sandbox):
    browser.open(page_of(sandbox, sandbox.record("/bin/true")))
    assert "/bin/true" in browser.text("#process")
    assert not re.search("NaN|undefined|null", browser.one("main").get_property("innerHTML"))


def test_a_full_site_table_still_makes_a_small_page(browser, sandbox):
    trace = sandbox.record(build("outputs/thicket"), env=EVERY_BLOCK)
    page = page_of(sandbox, trace)
    assert page.stat().st_size < 2_000_000
    browser.open(page).press("Own peaks")
    assert browser.text(frame("all")) == "all: 7.8 MiB"
    assert "smaller stacks" in browser.text(".flame")


def test_compare(browser, sandbox):
    page = sandbox.cwd / "compare.html"
    backends = ["--backend=glibc", "--backend=jemalloc:NOTE=<u>"]
    sandbox.malltrace(
        "compare", "--html", page, "--runs=2", *backends, "--", build("outputs/shop"), MARKUP
    )
    browser.open(page)
    assert MARKUP in browser.text(".headline")
    assert {name.text for name in browser.all("#podium code")} == {"glibc", "jemalloc:NOTE=<u>"}
    assert "baseline" in browser.text("#podium")
    assert len(re.findall(r"[\d.]+ MiB", browser.text("#podium"))) >= 2
    assert_nothing_became_markup(browser)


def test_replay(browser, sandbox):
    page = sandbox.cwd / "replay.html"
    sandbox.malltrace("run", "--full", "--", "sh", "-c", f"echo s | {build('outputs/shop')}")
    (trace,) = sandbox.cwd.glob("shop.*.mtrace")
    sandbox.malltrace("replay", "--html", page, "--backend=jemalloc", trace)
    browser.open(page)
    assert re.search(r"glibc~1\d\d MiBas recorded", browser.text("#podium"))
    assert len(browser.all("#history .trace")) == 2
    assert "jemalloc" in browser.tooltip("#history .target")

    browser.press("jemalloc")
    assert len(browser.all("#history .trace")) == 1
    assert "jemalloc" not in browser.tooltip("#history .target")
    browser.press("jemalloc")
    browser.focus("#history svg")
    browser.keys(Keys.ARROW_RIGHT)
    assert re.search(r"jemalloc\s+~[\d.]+ [KM]?i?B", browser.one("#tooltip").text)

    browser.open(page, width=PHONE)
    assert browser.cut_off("td") == []
    browser.tooltip("#history .target")
    assert browser.evaluate(LINES_IN % "#tooltip dd") == [1, 1]
    assert browser.cut_off("#tooltip dd") == []


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_of_a_service(browser, sandbox, width):
    parent = family(sandbox, "hoard").pid
    guilty, page = children(parent)[1], sandbox.cwd / "service.html"
    malltrace("report", "--html", page, "--tree", parent)
    service = json.loads(browser.open(page, width=width).text("#data"))["service"]
    assert f"pid {guilty} (family: <b>worker</b> 1" in browser.text("h1")
    assert_shows(browser.text(".tiles"), r"In all \(PSS\)", service["pss_bytes"])
    assert browser.text("#findings h3") == "1. stands-out (warning)"
    rows = browser.all("#processes tbody tr")
    assert len(rows) == 6
    assert re.search(rf"(?s)<b>worker</b> 1.*{guilty}.*4\d MiB", rows[0].text)
    assert browser.all("#processes b") == []
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert browser.cut_off("td") == []


@pytest.mark.parametrize("backend", ["glibc", "jemalloc"])
def test_the_page_of_an_untraced_process(browser, sandbox, backend):
    options = {"traced": False, "backend": backend, "stdin": subprocess.PIPE}
    host = sandbox.start(build("untraced/objects"), **options).wait_for("ready")
    malltrace("report", "--types", "--html", sandbox.cwd / "page.html", host.pid)
    text = browser.open(sandbox.cwd / "page.html").text("main")
    assert browser.text("h1").startswith("RSS is ")
    assert not re.search("NaN|undefined|null", text)
    assert ("shop::Cache" in text) == ("</script><img src=x>" in text) == (backend == "glibc")
    assert ("not observed" in browser.text("#ledger")) == (backend != "glibc")
    assert browser.all("img") == []
