"""Real runs, and their report in a real browser with no network."""

import json
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.user import QUICK, User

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
def opened(engineer):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        (pytest.fail if os.environ.get("W2VBENCH_REQUIRE_FRAMEWORKS") else pytest.skip)("needs Chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        trouble = []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
        page.goto((engineer.folder / "both.html").as_uri())
        page.locator(".chart").last.locator(".main-svg").first.wait_for()
        yield page, trouble


def test_every_chart_is_drawn_and_the_console_is_clean(opened):
    page, trouble = opened
    assert page.locator("h2").all_inner_texts() == [
        "Leaderboard", "Gaps to the leader", "Quality against time", "Machines side by side", "Time by phase",
        "Memory", "Quality", "Reproduce",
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
