import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.transcripts import PAGES, commands_of, failures, run_all
from tests.user import CHECKOUT, code_blocks

RUNS = CHECKOUT / "docs/runs"
WITH_TRANSCRIPTS = [page for page in PAGES if commands_of(page.read_text("utf-8"))]
IN_CI = {"ship", "retrain"}  # the other pages take minutes


def tables_in(markdown):
    return re.findall(r"^\| (?:framework|method) \|.*\n(?:\|.*\n)+", markdown, re.MULTILINE)


@pytest.mark.parametrize(
    ("runs", "page", "count"), [("runs", "results.md", 10), ("runs-outside", "outside-frameworks.md", 9)]
)
def test_the_published_figures_are_those_of_the_saved_runs(runs, page, count):
    measured = tables_in(shell(f"python scripts/published_tables.py docs/{runs}", CHECKOUT).stdout)
    published = tables_in((CHECKOUT / "docs" / page).read_text(encoding="utf-8"))
    assert len(published) == count
    assert set(published) <= set(measured)


def test_the_results_quote_the_choices_of_the_saved_runs(user):
    assert user.call("report", RUNS, "--output", "all.md").status == 0
    quoted = re.findall(r"^> (.*)", (CHECKOUT / "docs/results.md").read_text("utf-8"), re.MULTILINE)
    assert quoted
    assert set(quoted) <= set((user.folder / "all.md").read_text("utf-8").splitlines())


@pytest.mark.parametrize("ending", ["html", "csv", "tex"])
def test_the_published_runs_make_a_report_in_every_other_format(user, ending):
    outcome = user.call("report", RUNS, "--output", f"all.{ending}")
    assert (outcome.status, outcome.text) == (0, f"wrote all.{ending}\n")
    assert "wiki-17m.txt" in (user.folder / f"all.{ending}").read_text(encoding="utf-8")


def shell(commands, folder):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.mark.parametrize("page", WITH_TRANSCRIPTS, ids=lambda page: page.name)
def test_each_command_of_a_transcript_has_known_flags_and_shows_its_output(page):
    text = page.read_text("utf-8")
    ours = [command for command in commands_of(text) if command.startswith("w2vbench ")]
    flags = set(re.findall(r"--[\w-]+", (CHECKOUT / "docs/flags.md").read_text("utf-8")))
    assert ours
    for command in ours:
        assert set(re.findall(r" (--[\w-]+)", command)) <= flags
        assert not text.partition(f"{command}\n")[2].startswith(("$ ", "```"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=pytest.mark.heavy if page.stem in IN_CI else pytest.mark.extended)
        for page in WITH_TRANSCRIPTS
    ],
    ids=lambda page: page.name,
)
def test_the_commands_of_a_transcript_run_and_exit_as_it_shows(page, tmp_path):
    text = page.read_text("utf-8")
    printed = run_all(commands_of(text), tmp_path)
    assert failures(printed) == []
    statuses = [one.output.strip() for one in printed if one.command == "echo $?"]
    assert statuses == re.findall(r"^\$ echo \$\?\n(\d+)", text, re.MULTILINE)


def test_the_recipes_for_select_give_the_lines_that_the_page_says(tmp_path):
    shell("".join(text for _, text in code_blocks("inputs.md")), tmp_path)
    written = [(tmp_path / f"{name}.txt").read_text() for name in ("days", "events", "users")]
    assert written == ["mug cup\npot pan\n", "mug cup\n", "mug cup\npot pan\n"]


def test_the_page_of_flags_is_what_the_code_gives():
    assert shell("python scripts/flags_page.py", CHECKOUT).stdout == (CHECKOUT / "docs/flags.md").read_text(
        "utf-8"
    )


def test_links_between_pages_lead_somewhere():
    for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
                ], page
