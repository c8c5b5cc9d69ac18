import numpy as np
import pytest

import w2vbench
from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.scorer import Scorer
from w2vbench.quality.vector_files import write_vectors
from w2vbench.quality.vectors import Case, Vectors


@pytest.mark.parametrize(
    ("case", "rows"),
    [
        (Case.IGNORED, [0, 0, 0, 2, 2, -1]),
        (Case.EXACT_FIRST, [0, 1, 1, 3, 2, 4]),
        (Case.EXACT, [0, 1, -1, 3, -1, -1]),
    ],
)
def test_each_rule_finds_its_vectors(case, rows):
    row_of = Vectors(["masse", "maße", "k0a", "k0A", "istanbul"], np.eye(5, dtype=np.float32)).row_of(case)
    assert [row_of[word] for word in ("masse", "maße", "Maße", "k0A", "K0A", "İstanbul")] == rows


def test_ids_that_differ_only_in_case_keep_their_own_vectors(tmp_path):
    ids = [f"k{n}{letter}" for n in range(100) for letter in "aA"]
    write_vectors(Vectors(ids, np.tile(np.eye(2, dtype=np.float32), (100, 1))), tmp_path / "vectors")
    (tmp_path / "exact").write_text("".join(f"{one}\t{one.islower()}\n" for one in ids))
    (tmp_path / "other").write_text("".join(f"K{n}A\t{n % 2}\n" for n in range(100)))

    def scores(*names, **keywords):
        files = [tmp_path / name for name in names]
        return w2vbench.evaluate(tmp_path / "vectors", classify=files, progress=False, **keywords)

    folded = scores("exact", "other")
    assert folded["exact"].score == scores("exact", keep_case=True)["exact"].score == 1
    assert folded["other"].coverage == 1
    with pytest.raises(InputError, match="has 0 of the 24 words of other"):
        scores("other", keep_case=True)


def test_an_analogy_may_turn_on_case_alone(tmp_path):
    (path := tmp_path / "mine").write_text("a A b B\n")
    matrix = np.float32([[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [1, 1, 0]])
    scores = Evaluation(9).with_files(Options(analogies=[path])).score(Vectors(list("aAbBc"), matrix))
    assert scores["mine"].value == 1


def test_a_set_stays_comparable_with_earlier_runs_unless_case_now_changes_its_score(tmp_path):
    (path := tmp_path / "mine").write_text("Sun moon 6\n")
    evaluation = Evaluation(9).with_files(Options(word_pairs=[path]))
    released = {"mine": "21d2fcba8792"}
    assert Scorer(evaluation, {"sun": 2, "moon": 1}, []).fingerprints == released
    assert Scorer(evaluation, {"sun": 2, "Sun": 1}, []).fingerprints != released
    assert Evaluation(9).with_files(Options(word_pairs=[path], keep_case=True)).fingerprints != released
