"""The wording of a whole report. After a change that you meant, renew it with

w2vbench report docs/runs-outside/17m-sg-hs.json --output tests/report/golden.md
"""

from pathlib import Path

from tests.report.helpers import export
from tests.user import CHECKOUT


def test_a_published_run_makes_the_same_report(tmp_path):
    report = export(str(tmp_path / "report.md"), CHECKOUT / "docs/runs-outside/17m-sg-hs.json")
    assert report == Path(__file__).with_name("golden.md").read_text(encoding="utf-8")
