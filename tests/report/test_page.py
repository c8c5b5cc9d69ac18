"""The page in a real browser, with no network."""

import json
import os
import re
import shutil
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.made_up import raced, record, run
from tests.report.helpers import overview
from tests.user import CHECKOUT, QUICK
from w2vbench import Bench
from w2vbench.cli import main
from w2vbench.report.drawing import frontier_line, line_chart
from w2vbench.report.exports import write_report
from w2vbench.report.page import chart_page
from w2vbench.store.record import Status

pytestmark = pytest.mark.slow

SCRIPT = "<script>alert(1)</script>"


def on_platform(name, price):
    """Return a race in which one of three crashed."""
    records = raced(record([10, 11, 12]), record([8 * price, 9 * price], score=0.6, framework="originalc"))
    for one in records:
        one.rounds[-1].memory_over_time_mib = [10, 100, 90]
    crash = record([], framework="crash", status=Status.CRASHED, message="crash exited with status 1")
    return run(*records, crash, platform=name, price_per_hour=price)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        (pytest.fail if os.environ.get("W2VBENCH_REQUIRE_FRAMEWORKS") else pytest.skip)("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def visit(browser, path, **options):
    page, trouble = browser.new_page(offline=True, **options), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.dismiss())
    page.on(
        "request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request.url)
    )
    page.goto(path.as_uri())
    return page, trouble


def unfold_charts(page):
    for fold in page.locator("details:not([open]):has(.chart) > summary").element_handles():
        fold.click()
    page.wait_for_function("!document.querySelector('.chart:not(:has(.xtitle))')")


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "both.html"
    write_report(overview(on_platform(SCRIPT, 0.5), on_platform("../large", 8)), path)
    page, trouble = visit(browser, path)
    unfold_charts(page)
    return page, trouble


@pytest.fixture(scope="module")
def published_report(tmp_path_factory):
    path = tmp_path_factory.mktemp("published") / "all.html"
    folders = [str(CHECKOUT / "docs" / name) for name in ("runs", "machines")]
    assert main(["report", *folders, "--output", str(path)]) == 0
    return path


@pytest.fixture
def phone(browser, published_report):
    """The published runs on a small screen."""
    page, trouble = visit(browser, published_report, viewport={"width": 360, "height": 700})
    yield page
    page.close()
    assert trouble == []


def test_every_chart_is_drawn_and_the_console_is_clean(opened):
    page, trouble = opened
    assert page.locator("#charts h3").all_inner_texts() == [
        "Gaps to the leader", "Quality against time", "Machines side by side", "Time by phase", "Memory", "Quality",
    ]  # fmt: skip
    for chart in page.locator(".chart").all():
        assert chart.locator(".trace path").count()
        assert chart.locator(".xtitle").text_content()
    assert trouble == []


def test_both_platforms_meet_in_one_table_and_their_names_are_text(opened):
    page, _ = opened
    labels = {
        f"{name} on {platform}" for name in ("gensim", "originalc") for platform in (SCRIPT, "../large")
    }
    assert set(page.locator("table").first.locator("td:first-child").all_inner_texts()) == labels
    assert SCRIPT in page.locator(".chart .ytick").all_text_contents()
    assert "Cheapest: " in page.locator("article").inner_text()
    assert f"crash on {SCRIPT}" in page.locator(".failure").first.inner_text()


def test_a_heading_sorts_by_figure_both_ways(opened):
    page, _ = opened
    column = page.locator("th").all_inner_texts().index("words/s") + 1
    for descending in (False, True):
        page.get_by_role("button", name="words/s").click()
        shown = [
            int(text.replace(",", ""))
            for text in page.locator("table").first.locator(f"td:nth-child({column})").all_inner_texts()
        ]
        assert shown == sorted(shown, reverse=descending)


def test_it_fits_a_phone_in_the_dark(opened):
    page, trouble = opened
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("document.documentElement.scrollWidth <= 360")
    page.wait_for_function(
        "document.querySelector('.xtitle').style.fill == getComputedStyle(document.body).color"
    )
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    assert trouble == []


def test_a_saved_chart_has_its_title_and_is_named_after_it(opened):
    page, _ = opened
    figure = page.locator("figure").first
    with page.expect_download() as saved:
        figure.get_by_role("button", name="Save as SVG").click()
    title = figure.locator("figcaption").inner_text()
    assert saved.value.suggested_filename.endswith("-time-against-the-leader-the-band-is-level.svg")
    assert f">{title}</text>" in saved.value.path().read_text()


def test_a_saved_chart_lacks_the_series_that_the_reader_hid(opened):
    page, _ = opened
    figure = page.locator("figure", has_text="time by phase")
    figure.locator(".traces", has_text="startup").locator(".legendtoggle").click()
    expect(figure.locator(".trace.bars")).to_have_count(3)
    with page.expect_download() as saved:
        figure.get_by_role("button", name="Save as SVG").click()
    svg = saved.value.path().read_text()
    assert (">startup<" in svg, ">saving<" in svg) == (False, True)


def test_sorting_verdicts_keeps_each_metric_together(opened):
    page, _ = opened
    page.locator("summary", has_text=re.compile("verdicts$")).click()
    table = page.locator("table.grouped").first
    before = table.locator("td:first-child").all_inner_texts()
    for _ in range(2):
        table.get_by_role("button", name="interval").click()
        assert table.locator("td:first-child").all_inner_texts() == before
    lows = table.locator("td:last-child").evaluate_all("cells => cells.map(one => +one.dataset.value)")[:3]
    assert lows == sorted(lows, reverse=True)


def test_a_legends_entry_hides_its_points_and_a_saved_chart_lacks_them(browser, published_report):
    page, trouble = visit(browser, published_report)
    page.locator("summary", has_text="Quality against time").click()
    figure = page.locator("figure", has_text="mean_score against time on wiki-sample").first
    points = figure.locator(".scatterlayer .point")
    expect(points.first).to_be_attached(timeout=30_000)
    everything = points.count()

    def click(name):
        figure.locator(".traces", has_text=name).first.locator(".legendtoggle").click()
        page.wait_for_timeout(450)  # Plotly waits for a double click
        return points.count()

    without_a_setting = click("cbow-ns")
    without_both = click("gensim")
    assert everything > without_a_setting > without_both
    with page.expect_download() as saved:
        figure.get_by_role("button", name="Save as SVG").click()
    svg = saved.value.path().read_text()
    assert ("cbow-ns" in svg, ">gensim<" in svg, svg.count('class="point"')) == (False, False, without_both)
    assert click("gensim") == without_a_setting
    assert trouble == []
    page.close()


def test_a_fresh_page_prints_its_main_tables_and_charts_without_overlaps(phone):
    table = phone.locator("#leaderboard table").first
    expect(table).to_be_hidden()
    phone.emulate_media(media="print")
    phone.evaluate("onbeforeprint()")
    assert phone.locator(".chart:visible .xtitle").count() >= 3
    gaps = phone.locator("#leaderboard tbody tr:visible").evaluate_all(
        "rows => rows.map(({cells: [a, b]}) => b.getBoundingClientRect().left - a.getBoundingClientRect().right)"
    )
    assert min(gaps) > -1
    assert (
        phone.locator("td:first-child").first.evaluate("cell => getComputedStyle(cell).position") == "static"
    )
    phone.evaluate("onafterprint()")
    phone.emulate_media(media="screen")
    expect(table).to_be_hidden()


def test_cards_name_their_data_and_share_their_titles_only_with_their_tables(phone):
    titles = phone.locator("article h3").all_inner_texts()
    assert {title.partition(":")[0] for title in titles} == {"Text", "Baskets", "Graph"}
    assert len(set(titles)) == len(titles)
    assert phone.locator("#leaderboard .printed > summary").all_text_contents() == titles


def test_back_returns_to_the_card(phone):
    link = phone.locator("article a").nth(4)
    link.scroll_into_view_if_needed()
    link.click()
    expect(link).not_to_be_in_viewport()
    phone.go_back()
    expect(link).to_be_in_viewport()


def test_a_long_report_starts_with_its_answers_and_draws_only_what_is_unfolded(phone):
    assert phone.locator("nav").bounding_box()["y"] < 150
    expect(phone.locator(".choice").first).to_be_in_viewport(ratio=1)
    assert phone.evaluate("document.documentElement.scrollHeight") < 800 * phone.locator("article").count()
    assert phone.evaluate("typeof Plotly") == "undefined"
    phone.locator("summary", has_text="Quality against time").press("Enter")
    expect(phone.locator(".js-plotly-plot")).to_have_count(
        phone.locator("#charts details[open] .chart").count(), timeout=30_000
    )


def test_a_card_leads_to_its_table_and_a_row_to_its_command(phone):
    card = phone.locator("article", has_text="cbow-ns on ").first
    assert re.search(r"CBOW with .*: 20 epochs of [\d,]+ tokens, .* \d+ round", card.inner_text())
    card.get_by_role("link").click()
    phone.locator(":target").get_by_role("link", name="originalc").click()
    expect(phone.locator(":target dl")).to_be_in_viewport()
    entry = phone.locator(":target").inner_text()
    assert re.match("originalc.*: cbow-ns on ", entry)
    for words in "--frameworks originalc", "seed", "SHA-256 of the prepared text":
        assert words in entry
    labels = phone.locator("#reproduce details details summary").all_text_contents()
    assert len(set(labels)) == len(labels)


def test_a_wide_table_says_that_it_goes_on_and_shows_no_half_of_a_figure(phone):
    phone.locator("article a").last.click()
    frame = phone.locator(":target .frame").first
    expect(frame.get_by_text("more columns")).to_be_visible()
    frame.locator(".scrolls").evaluate("scroller => scroller.scrollTo(9999, 0)")
    expect(frame.get_by_text("more columns")).to_be_hidden()
    name, *figures = frame.locator("tbody tr").first.locator("td").all()
    edge = name.bounding_box()["width"] + name.bounding_box()["x"]
    under_the_name = [cell for cell in figures if cell.bounding_box()["x"] < edge - 4]
    assert 0 < len(under_the_name) < len(figures)
    for cell in under_the_name:
        expect(cell).to_have_css("color", "rgba(0, 0, 0, 0)")


def test_the_history_names_runs_of_one_day_and_marks_their_step(browser, tmp_path):
    runs = [run(record([10 if minute < 3 else 15]), day=minute / 1_440) for minute in range(6)]
    write_report(overview(*runs), tmp_path / "history.html")
    page, trouble = visit(browser, tmp_path / "history.html")
    unfold_charts(page)
    chart = page.locator("#history .chart").first
    assert chart.locator(".xtick").all_text_contents() == [f"run{number}2026-01-01" for number in range(6)]
    assert chart.locator(".textpoint").all_text_contents() == ["+50.0%"]
    assert "time +50.0% at run3" in page.locator("#answers").inner_text()
    assert trouble == []


def test_a_history_of_twelve_real_runs_names_the_run_of_its_step(browser, user):
    """The trainer holds 200 MiB more from the seventh run on, which evenly spaced ticks would not name."""
    ballast = "import os, sys; held = b'x' * (int(open(sys.argv[1]).read()) << 20); os.execv(sys.argv[2], sys.argv[2:])"
    _, toml = user.actor("random")
    start = json.dumps([sys.executable, "-c", ballast, str(user.folder / "mib")])[:-1]
    toml.write_text(toml.read_text().replace("command = [", f"command = {start}, "))
    bench = Bench(
        "planted:20k", output_dir=user.folder / "persistent", progress=False, min_quality="heldout=0"
    )
    for number in range(1, 13):
        (user.folder / "mib").write_text("300" if number >= 7 else "100")
        assert bench.train(toml, "sg-hs", size=8, rounds=1).ok
        bench.save()
    assert user.call("report", "--output", "history.html").status == 0
    page, trouble = visit(browser, user.folder / "history.html")
    unfold_charts(page)
    assert re.search(r"memory \+\d+.\d% at 0007_local", page.locator("#history").inner_text())
    ticks = page.locator("#history figure", has_text=": memory").locator(".xtick").all_text_contents()
    assert any(tick.startswith("0007_local") for tick in ticks)
    assert trouble == []


def test_a_page_of_one_chart_draws_it_and_cannot_upload_it(browser, tmp_path):
    chart = line_chart("Trials", [frontier_line("best", [(1, 0.2), (2, 0.4)])], "seconds", "score")
    (tmp_path / "chart.html").write_text(chart_page([chart], [SCRIPT]), encoding="utf-8")
    page, trouble = visit(browser, tmp_path / "chart.html")
    unfold_charts(page)
    assert page.locator("body > p").inner_text() == SCRIPT
    buttons = [button.get_attribute("data-title") for button in page.locator(".modebar-btn").all()]
    assert buttons == ["Reset axes"]
    assert trouble == []


def test_a_real_run_writes_its_page_and_a_2017_report_inside_the_output_folder(user, require):
    require("originalc")
    flags = "--epochs", "2", "--frameworks", "originalc", *user.actor("crash"), "--platform", f"../{SCRIPT}"
    assert user.run(*QUICK, *flags).status == 1
    (path,) = user.folder.rglob("*-report.json")
    assert path == user.folder / "persistent/script_alert_1_script-report.json"
    assert "../&lt;script&gt;" in path.with_name("report.html").read_text()
    report, (finished,) = json.loads(path.read_text()), user.records()["originalc"]["rounds"]
    assert (report["frameworks"], report["trainingparams"]["epochs"]) == (["originalc"], 2)
    assert report["time"]["originalc"] == round(finished["wall_s"], 2)
    similarity = finished["quality"]["planted_similarity"]
    assert report["wordpairs"]["originalc"] == [["planted_similarity.txt", similarity]]
