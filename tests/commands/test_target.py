import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made_up import record
from w2vbench.commands.target import fewest_epochs, while_in_reach


@given(needed=st.integers(1, 300), most=st.integers(1, 300))
def test_it_finds_the_fewest_epochs_to_a_tenth_in_few_tries(needed, most):
    tries = []
    found = fewest_epochs(lambda epochs: tries.append(epochs) or epochs >= needed, most)
    if needed > most:
        assert (found, tries[-1]) == (None, most)
    else:
        assert needed <= found <= (needed if needed < 19 else needed / 0.9)
    assert len(tries) == len(set(tries)) <= 14
    assert max(tries) <= most


def test_overfitting_does_not_hide_a_short_training():
    assert fewest_epochs(lambda epochs: 3 <= epochs <= 6, 32) == 3


@pytest.mark.parametrize(
    ("scores", "rounds", "hopeless"), [([0.4], 3, False), ([0.4, 0.4], 3, True), ([0.4], 2, False)]
)
def test_rounds_stop_once_the_median_must_miss(scores, rounds, hopeless):
    attempt = record([1] * len(scores), score=scores, target={"wordsim353": 0.5})
    assert while_in_reach(rounds)([attempt]) == ([] if hopeless else [attempt])
