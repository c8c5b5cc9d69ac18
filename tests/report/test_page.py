"""Real runs, and their report in a real browser with no network."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.made_up import record, run
from tests.report.test_answer import overview
from tests.user import CHECKOUT, QUICK, User
from w2vbench.cli import main
from w2vbench.report.exports import write_report

pytestmark = pytest.mark.slow

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def engineer(tmp_path_factory, require):
    """A user who has run the same benchmarks under two platforms and prices."""
    require("originalc")
    user = User(tmp_path_factory.mktemp("report"))
    flags = (*QUICK, "--epochs", "2", "--frameworks", "gensim", "originalc", *user.actor("crash"))
    for platform, price in (SCRIPT, "0.5"), ("../large", "8"):
        assert user.run(*flags, "--platform", platform, "--price-per-hour", price).status == 1
    assert user.call("report", "persistent", "--output", "both.html").status == 0
    return user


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
def opened(browser, engineer):
    page, trouble = visit(browser, engineer.folder / "both.html")
    unfold_charts(page)
    return page, trouble


@pytest.fixture(scope="module")
def published_report(tmp_path_factory):
    path = tmp_path_factory.mktemp("published") / "all.html"
    assert main(["report", str(CHECKOUT / "docs/runs"), "--output", str(path)]) == 0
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
    assert (
        f"not ranked (crashed): crash on {SCRIPT} exited with status 1"
        in page.locator(".failure").all_inner_texts()
    )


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
    figure.hover()
    with page.expect_download() as saved:
        figure.locator("[data-title='Download as SVG']").click()
    title = figure.locator("figcaption").inner_text()
    assert saved.value.suggested_filename.endswith("-time-the-band-is-level.svg")
    assert f">{title}</text>" in saved.value.path().read_text()


def test_a_long_report_starts_with_its_answers_and_draws_only_what_is_unfolded(phone):
    assert phone.locator("nav").bounding_box()["y"] < 150
    assert phone.evaluate("document.documentElement.scrollHeight") < 800 * phone.locator("article").count()
    assert phone.evaluate("typeof Plotly") == "undefined"
    phone.locator("summary", has_text="Quality against time").press("Enter")
    expect(phone.locator(".js-plotly-plot")).to_have_count(
        phone.locator("#section2 .chart").count(), timeout=30_000
    )


def test_a_card_leads_to_its_table_and_a_row_to_its_command(phone):
    card = phone.locator("article", has=phone.get_by_role("link", name="classic on ")).first
    assert re.search(
        r"Skip-gram with negative sampling: 4 epochs of [\d,]+ tokens, .* \d+ round", card.inner_text()
    )
    card.get_by_role("link").click()
    phone.locator(":target").get_by_role("link", name="dl4j").click()
    expect(phone.locator(":target dl")).to_be_in_viewport()
    entry = phone.locator(":target").inner_text()
    assert entry.startswith("dl4j: classic on ")
    for words in ("--frameworks dl4j", "its --window 3 is window 5", "SHA-256 of the prepared text"):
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


def test_each_run_writes_its_own_page_and_a_2017_report_inside_the_output_folder(engineer):
    output = engineer.folder / "persistent"
    assert sorted(path.name for path in engineer.folder.rglob("*-report.json")) == [
        "large-report.json",
        "script_alert_1_script-report.json",
    ]
    assert "../large" in (output / "report.html").read_text()
    report, (finished,) = (
        json.loads((output / "large-report.json").read_text()),
        engineer.records()["gensim"]["rounds"],
    )
    assert (report["frameworks"], report["trainingparams"]["epochs"]) == (["gensim", "originalc"], 2)
    assert report["time"]["gensim"] == round(finished["wall_s"], 2)
    assert report["wordpairs"]["gensim"] == [
        ["planted_similarity.txt", finished["quality"]["planted_similarity"]]
    ]
