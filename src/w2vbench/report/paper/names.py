"""What a paper calls the frameworks, corpora, objectives and scores."""

from collections.abc import Iterable

from w2vbench.quality.next_item import TOP
from w2vbench.report.overview import Board
from w2vbench.report.rows import Row

_FRAMEWORKS = {
    "gensim-iter": "gensim (iterator)",
    "originalc": "word2vec (C)",
    "spark": "Spark ML",
    "dl4j": "Deeplearning4j",
    "fasttext": "fastText",
    "tensorflow": "TensorFlow",
    "pytorch": "PyTorch",
    "paddle": "PaddlePaddle",
}
_FRAMEWORKS |= {f"{name}-gpu": f"{_FRAMEWORKS[name]} (GPU)" for name in ("tensorflow", "pytorch", "paddle")}
_SCORES = {
    "wordsim353": "WS-353",
    "simlex999": "SimLex-999",
    "analogy": "Analogy",
    "heldout": "Held-out",
    "mean_score": "Mean",
    "hit_rate": f"Hit rate@{TOP}",
    "ndcg": f"NDCG@{TOP}",
    "link_auc": "Link AUC",
    "planted_similarity": "Planted similarity",
    "planted_analogy": "Planted analogy",
}
_CORPORA = {"wiki-sample": "a sample of English Wikipedia", "planted": "a synthetic corpus"}


class Names:
    """Ours, with the user's NAME=TEXT words laid over them."""

    def __init__(self, renamings: Iterable[str]) -> None:
        self.given = {name: text for name, _, text in (word.partition("=") for word in renamings)}

    def of(self, name: str, usual: str) -> str:
        return self.given.get(name, usual)

    def framework(self, name: str) -> str:
        return self.of(name, _FRAMEWORKS.get(name, name))

    def row(self, board: Board, row: Row, without: str = "") -> str:
        """A label starts with the framework, and goes on with what tells its rows apart."""
        label = board.label(row, without)
        return self.of(label, self.framework(row.framework) + label.removeprefix(row.framework))

    def score(self, name: str) -> str:
        return self.of(name, _SCORES.get(name, name))

    def corpus(self, name: str) -> str:
        return self.of(name, _CORPORA.get(name.partition(":")[0], name))
