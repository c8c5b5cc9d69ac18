"""Runs on a user's own corpus and sets."""

import gzip
import json
import random

import pytest

pytestmark = pytest.mark.slow

GROUPS, GROUP_SIZE = 30, 20
SETTING = ("--settings", "sg-hs", "--size", "16", "--epochs", "3", "--rounds", "1")


@pytest.fixture
def baskets(user):
    """Product ids that are bought in groups, with three that some framework would mistake."""
    draw = random.Random(1)
    ids = ["</s>", "__label__x", "é" * 60, *(f"ID{number}" for number in range(3, GROUPS * GROUP_SIZE))]
    groups = [ids[start : start + GROUP_SIZE] for start in range(0, len(ids), GROUP_SIZE)]
    rows = (f"{number},{' '.join(draw.sample(draw.choice(groups), 6))}\r\n" for number in range(12_000))
    (user.folder / "корзины 1.csv.gz").write_bytes(
        gzip.compress("".join(["order,items\r\n", *rows]).encode())
    )
    (user.folder / "same.csv").write_text(
        "".join(f"ID{n};ID{n + 1};1,0\nID{n};ID{n + 99};0,0\n" for n in range(20, 200, 4))
    )
    (user.folder / "aisle.tsv").write_text("".join(f"ID{n}\t{n // GROUP_SIZE % 2}\n" for n in range(20, 180)))
    return "--fname", "корзины 1.csv.gz", "--text-column", "items"


def test_ids_are_ranked_by_heldout_and_random_vectors_fail(user, baskets):
    outcome = user.run(*baskets, *SETTING, "--frameworks", "simd", *user.actor("random"))
    records = user.records()
    assert outcome.status == 1
    assert records["random"]["status"] == "below_threshold"
    quality = records["simd"]["rounds"][0]["quality"]
    assert quality["heldout"] > 0.9
    assert quality["wordsim353"] is None
    user.call("report", "--output", "r.md")
    assert "Best heldout: simd" in (user.folder / "r.md").read_text()
    vectors = next(user.folder.glob("persistent/vectors/simd*")).read_text("utf-8")
    assert {"</s>", "__label__x", "é" * 60} < {line.split()[0] for line in vectors.splitlines()}


@pytest.mark.heavy
def test_a_users_sets_are_scores_like_any_other(user, baskets):
    flags = (
        *baskets,
        *SETTING,
        "--frameworks",
        "simd",
        "--word-pairs",
        "same.csv",
        "--classify",
        "aisle.tsv",
    )
    outcome = user.run(
        *flags, "--min-quality", "aisle=0.9", "same=0.8", "--verbose", "--alternatives", "none"
    )
    record = user.records()["simd"]
    assert outcome.status == 0, outcome.text
    assert "same: 90 pairs" in outcome.out
    assert record["chance"]["aisle"] < 0.75
    low, high = record["rounds"][0]["intervals"]["same"]
    assert low < record["rounds"][0]["quality"]["same"] < high

    with (user.folder / "same.csv").open("a") as edited:
        edited.write("ID20;ID22;1\n")
    user.run(*flags)
    verdicts = {one["metric"]: one["verdict"] for one in json.loads(user.call("compare", 1, 2, "--json").out)}
    assert verdicts["same"] == "not_comparable"
    assert "not_comparable" not in (verdicts["aisle"], verdicts["aisle_macro_f1"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tag", "aisle.tsv"], "aisle.tsv, line 1: '1' is not O, B-TYPE or I-TYPE"),
        (["--fname", "."], "is inside the corpus"),
    ],
)
def test_bad_input_is_refused_before_anything_trains(user, baskets, flags, message):
    outcome = user.run(*baskets, *SETTING, "--frameworks", "simd", *flags)
    assert outcome.status == 4
    assert message in outcome.err
    assert not user.saved_paths()
