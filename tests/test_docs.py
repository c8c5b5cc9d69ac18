import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.user import CHECKOUT, code_blocks

RUNS = CHECKOUT / "docs/runs"


def tables_in(markdown):
    return re.findall(r"^\| framework \|.*\n(?:\|.*\n)+", markdown, re.MULTILINE)


@pytest.mark.parametrize(("runs", "page", "count"), [("runs", "results.md", 9), ("runs-simd", "simd.md", 7)])
def test_the_published_figures_are_those_of_the_saved_runs(runs, page, count):
    measured = tables_in(shell(f"python scripts/published_tables.py docs/{runs}", CHECKOUT).stdout)
    assert len(measured) == count
    assert sorted(tables_in((CHECKOUT / "docs" / page).read_text(encoding="utf-8"))) == sorted(measured)


@pytest.mark.parametrize(
    ("run", "page"), [("runs/wiki-sample.json", "README.md"), ("runs-simd/17m-classic.json", "docs/simd.md")]
)
def test_a_page_quotes_the_choice_of_a_saved_run(user, run, page):
    assert user.call("report", CHECKOUT / "docs" / run, "--output", "all.md").status == 0
    quoted = re.findall(r"^> (.*)", (CHECKOUT / page).read_text(encoding="utf-8"), re.MULTILINE)
    assert " ".join(quoted) in re.findall(
        r"^Use .*", (user.folder / "all.md").read_text("utf-8"), re.MULTILINE
    )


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
@pytest.mark.extended
def test_the_recipes_for_a_log_and_a_graph_run(tmp_path, require):
    require("originalc")
    commands = "".join(text for _, text in code_blocks("logs-and-graphs.md"))
    done = shell(commands.replace("--time-budget 180", "--time-budget 1 --rounds 1"), tmp_path)
    assert re.search(
        "successors get hit_rate.*The chart of the trials.*degrees get link_auc", done.stdout, re.DOTALL
    )


@pytest.mark.slow
@pytest.mark.extended
def test_the_page_for_researchers_leads_from_a_trainer_to_a_table(tmp_path):
    blocks = code_blocks("add-a-trainer.md")
    code = dict(reversed(blocks))
    (tmp_path / "train.py").write_text(code["python"])
    (tmp_path / "floret.toml").write_text(code["toml"])
    commands = "".join(text for language, text in blocks if language == "sh")

    done = shell(commands, tmp_path)

    assert "floret passes" in done.stdout
    rows = re.findall(r"^([^&\n]+) & \S*\d", (tmp_path / "table.tex").read_text(), re.MULTILINE)
    assert sorted(rows) == ["floret", "gensim"]


def test_the_recipes_for_select_give_the_lines_that_the_page_says(tmp_path):
    shell("".join(text for _, text in code_blocks("inputs.md")), tmp_path)
    written = [(tmp_path / f"{name}.txt").read_text() for name in ("days", "events", "users")]
    assert written == ["mug cup\npot pan\n", "mug cup\n", "mug cup\npot pan\n"]


def test_the_page_of_flags_is_what_the_code_gives():
    assert shell("python scripts/flags_page.py", CHECKOUT).stdout == (CHECKOUT / "docs/flags.md").read_text(
        "utf-8"
    )


def test_the_page_counts_the_unknown_verdicts(user):
    assert user.call("report", RUNS, "--output", "all.json").status == 0
    verdicts = [one["verdict"] for one in json.loads((user.folder / "all.json").read_text())]
    count = f"Of {len(verdicts)} verdicts, {verdicts.count('unknown')} are unknown."
    assert count in (CHECKOUT / "docs/results.md").read_text(encoding="utf-8")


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
