"""Forecasts from trials whose costs follow a known law, and the growth of a vocabulary whose law is known."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.made_up import SETTINGS, record
from w2vbench.corpus.miniature import MIN_COUNT, Growth, miniature
from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.reading import Reading
from w2vbench.messages import silent
from w2vbench.run.checks import size_warning
from w2vbench.stats.scaling import Scaling, Size, Trial

BARE, LONG, SMALL = Size(2e5, 2e5, 50_000), Size(2e6, 4e6, 50_000), Size(5e4, 5e4, 12_500)
JOB = Size(1e9, 5e9, 400_000)


def phases(size):
    training = 1 + size.updates / 1e6
    return {"startup": 3, "vocabulary": size.tokens / 5e6, "training": training, "saving": size.words / 2e4}


def trial(size, mib_per_token=0.0, tells_phases=True, **changes):
    made = record(
        [sum(phases(size).values())], 100 + size.words / 500 + size.tokens * mib_per_token, **changes
    )
    made.rounds[0].phases_s = phases(size) if tells_phases else {}
    return Trial(size, made)


def scaling(**how):
    return Scaling(*(trial(size, **how) for size in (BARE, LONG, SMALL)))


def test_each_phase_grows_with_its_own_work():
    assert scaling().phases_s(JOB) == pytest.approx(phases(JOB))
    assert scaling().peak_mib(JOB).value == pytest.approx(900)


def test_a_trainer_that_tells_no_phases_keeps_its_fixed_costs_fixed():
    job = JOB._replace(words=LONG.words)
    _, low, high = scaling(tells_phases=False).time_s(job)
    assert 0.7 * high < sum(phases(job).values()) < 1.4 * low


def test_a_trainer_that_holds_its_corpus_needs_memory_for_it():
    assert scaling(mib_per_token=1e-5).peak_mib(JOB).value == pytest.approx(10_900, rel=0.01)


def test_a_jvm_may_fill_its_heap():
    assert scaling(details={"heap": "2g"}).peak_mib(JOB).high > 900 + 2048


def test_the_garbage_of_many_epochs_is_bounded_by_the_heap():
    few, many, endless = (
        replace(scaling(details={"heap": "400m"}), garbage_mib=mib).peak_mib(JOB) for mib in (0, 300, 30_000)
    )
    assert (many.value, many.high - few.high) == pytest.approx((900 + 300, 300))
    assert (endless.value, endless.high - few.high) == pytest.approx((900 + 400, 400))


def test_a_size_beyond_the_file_widens_both_intervals():
    for forecast in scaling().time_s, scaling().peak_mib:
        near, far = forecast(JOB), forecast(JOB, beyond_the_file=100)
        assert far.low < near.low < near.value == far.value < near.high < far.high


@pytest.fixture(scope="module")
def zipf(tmp_path_factory):
    """The first tenth of two million tokens, and the counts of them all."""
    tokens = np.random.default_rng(0).zipf(1.4, (20_000, 100))
    path = tmp_path_factory.mktemp("zipf") / "tenth.txt"
    np.savetxt(path, tokens[:2_000], "w%d")
    return prepare(path, "tenth", 0, silent, Reading(plain_text=True)), np.unique(tokens, return_counts=True)[
        1
    ]


def test_the_vocabulary_of_the_whole_is_estimated_from_a_tenth(zipf):
    tenth, counts = zipf
    assert Growth(tenth, 5).words(200_000) == len(tenth.vocabulary(5))
    assert Growth(tenth, 5).words(2_000_000) == pytest.approx((counts >= 5).sum(), rel=0.15)


def test_the_work_of_an_epoch_is_the_tokens_that_are_kept(zipf):
    growth, kept = Growth(zipf[0], 5), sum(one for one in zipf[0].summary.counts.values() if one >= 5)
    assert growth.updates(200_000, SETTINGS) == kept
    assert growth.updates(200_000, SETTINGS.model_copy(update={"sample": 1e-3})) < kept / 2


@pytest.mark.parametrize(("words", "share"), [(100, 0.1), (5_000, 0.1), (5_000, 2.5)])
def test_a_miniature_has_the_size_and_the_vocabulary_that_are_asked_for(zipf, words, share):
    counts = Counter(miniature(zipf[0], words, 30, int(200_000 * share), silent).path.read_text().split())
    assert sum(one >= MIN_COUNT for one in counts.values()) == words
    assert len(counts) == words + 30
    assert counts["w1"] == pytest.approx(zipf[0].summary.counts["w1"] * share, rel=0.1)


@pytest.mark.parametrize(
    ("elapsed_s", "share_done", "mib", "text"),
    [
        (180, 0.04, 100, "will take about 3.0 hours"),
        (2400, 0, 100, "will take over 2.0 hours"),
        (180, 0.5, 100, None),
        (5, 0.001, 100, None),
        (5, 0.5, 1e9, "may not fit"),
    ],
)
def test_a_run_that_is_too_large_says_so_early(elapsed_s, share_done, mib, text):
    note = size_warning(elapsed_s, share_done, 3, mib)
    assert (text in str(note) and "w2vbench forecast" in str(note)) if text else note is None
