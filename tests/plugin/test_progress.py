"""What a run of several races says while it goes on, and how it ends."""

import re

import pytest

from tests.user import ANY_QUALITY, CHECKOUT
from w2vbench.report.progress import rough_duration


@pytest.mark.slow
@pytest.mark.heavy
def test_each_leaderboard_comes_as_its_race_ends_and_the_choice_comes_last(user, require):
    require("originalc")
    outcome = user.call(
        "-qq", "--corpus", "planted:20k", "--settings", "sg-ns", "sg-hs", "--size", "8", "--rounds", "1",
        "-m", "gensim or originalc", *ANY_QUALITY, "--output-dir", user.folder / "new",
        "--trace-config", module="pytest", cwd=CHECKOUT,
    )  # fmt: skip
    assert outcome.status == 0, outcome.text
    early, end = outcome.out.split("[4/4]")
    assert re.search(
        r"\nsg-ns\S* on planted:20k: .*fastest.*\nUse .*\n1 race to go, about \d", early, re.DOTALL
    )
    assert "to go" not in end
    assert re.findall(r"The choice for (\w+-\w+)", end) == ["sg-ns", "sg-hs"]
    assert re.search(r"\nUse .*\nTo train it on everything: w2vbench export .*\n$", end)
    assert "tests/conftest.py" not in outcome.out, "it needs packages that `make bench` does not install"


@pytest.mark.parametrize(
    ("seconds", "words"), [(-3, "10 seconds"), (64, "60 seconds"), (86, "2 minutes"), (11_000, "3 hours")]
)
def test_an_estimate_is_rough(seconds, words):
    assert rough_duration(seconds) == f"about {words}"
