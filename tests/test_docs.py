import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.user import CHECKOUT, code_blocks

RUNS = CHECKOUT / "docs/runs"


def leaderboards_in(markdown):
    """Each as its columns, by title."""
    for table in re.findall(r"^\| framework \|.*\n(?:\|.*\n)+", markdown, re.MULTILINE):
        titles, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines())
        yield dict(zip(titles, zip(*rows, strict=True), strict=True))


def test_the_published_figures_are_those_of_the_saved_runs(user):
    outcome = user.call("report", *RUNS.glob("*.json"), "--output", "all.md")
    assert outcome.status == 0, outcome.text
    measured = list(leaderboards_in((user.folder / "all.md").read_text(encoding="utf-8")))
    published = list(leaderboards_in((CHECKOUT / "docs/results.md").read_text(encoding="utf-8")))

    assert len(published) == 7
    for table in published:
        assert any(table.items() <= whole.items() for whole in measured), table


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


@pytest.mark.slow
def test_the_recipes_for_a_log_and_a_graph_run(tmp_path, require):
    require("originalc")
    commands = "".join(text for _, text in code_blocks("logs-and-graphs.md"))
    done = shell(commands.replace("--time-budget 30", "--time-budget 1 --rounds 1"), tmp_path)
    assert re.search("Best hit_rate.*The chart of the trials.*floors of link_auc", done.stdout, re.DOTALL)


@pytest.mark.slow
def test_the_page_for_researchers_leads_from_a_trainer_to_a_table(tmp_path, require):
    require("originalc")
    blocks = code_blocks("own-framework.md")
    code = dict(reversed(blocks))
    (tmp_path / "train.py").write_text(code["python"])
    (tmp_path / "mine.toml").write_text(code["toml"])
    commands = "".join(text for language, text in blocks if language == "sh")

    done = shell(commands, tmp_path)

    assert "mine passes" in done.stdout
    rows = re.findall(r"^([^&\n]+) & \S*\d", (tmp_path / "table.tex").read_text(), re.MULTILINE)
    assert sorted(rows) == ["Fixed window", "gensim", "word2vec (C)"]


def test_links_between_pages_lead_somewhere():
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
                ], page
