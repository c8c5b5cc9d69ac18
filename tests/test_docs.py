import os
import re
import subprocess
import sys
from pathlib import Path

from tests.user import CHECKOUT


def test_the_page_for_researchers_leads_from_a_trainer_to_a_table(tmp_path, require):
    require("originalc")
    blocks = re.findall(r"```(\w+)\n(.*?)```", (CHECKOUT / "docs/own-framework.md").read_text(), re.DOTALL)
    code = dict(reversed(blocks))
    (tmp_path / "train.py").write_text(code["python"])
    (tmp_path / "mine.toml").write_text(code["toml"])
    commands = "".join(text for language, text in blocks if language == "sh")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"

    done = subprocess.run(
        ["sh", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "mine passes" in done.stdout
    rows = re.findall(r"^(\w+) & \d", (tmp_path / "table.tex").read_text(), re.MULTILINE)
    assert sorted(rows) == ["gensim", "mine", "originalc"]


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
