import json
import random
from importlib.util import find_spec

import pytest

import w2vbench

MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not find_spec("sentence_transformers"), reason="sentence-transformers is not installed"
    ),
]
_ANIMALS = ["dog", "cat", "horse", "cow", "sheep", "rabbit", "lion", "tiger", "wolf", "fox", "bear", "deer"]
_DISHES = [
    "pizza",
    "pasta",
    "soup",
    "salad",
    "bread",
    "cake",
    "sandwich",
    "rice",
    "stew",
    "pie",
    "burger",
    "omelette",
]


@pytest.fixture
def bench(tmp_path):
    """No word that tells the two topics apart in the test is in the training part, or in the corpus."""
    draw = random.Random(0)
    for name, part in ("train", slice(8)), ("topic", slice(8, None)):
        rows = (
            f"{draw.choice(['I like the', 'Look at that', 'Here is a'])} {word}\t{label}\n"
            for label, words in (("animal", _ANIMALS), ("dish", _DISHES))
            for word in words[part] * 5
        )
        (tmp_path / f"{name}.tsv").write_text("".join(rows))
    split = [tmp_path / "train.tsv", tmp_path / "topic.tsv"]
    return w2vbench.Bench(
        "planted:100k", classify_split=split, output_dir=tmp_path / "out", rounds=1, progress=False
    )


def test_a_model_from_the_hub_runs_for_real(bench):
    try:
        result = bench.train(f"encoder:{MINI_LM}", "sg-ns")
    except w2vbench.InputError as error:
        assert "fetching encoder" in str(error)  # noqa: PT017
        pytest.skip(f"{MINI_LM} cannot be had: {str(error).splitlines()[-1]}")
    assert result.scores["topic"] >= 0.95
    assert result.peak_mib > 200


@pytest.mark.extended
def test_the_code_in_a_models_folder_is_never_run(bench, tmp_path):
    (folder := tmp_path / "model").mkdir()
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Module: pass\n")
    (folder / "modules.json").write_text(
        json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Module"}])
    )
    with pytest.raises(w2vbench.InputError, match="cannot load"):
        bench.train(f"encoder:{folder}", "sg-ns")
    assert not (tmp_path / "ran").exists()
