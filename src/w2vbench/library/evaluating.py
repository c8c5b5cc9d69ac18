"""Score any vector file."""

from pathlib import Path

from w2vbench.library.outcomes import Scores
from w2vbench.messages import InputError
from w2vbench.options import ScoringOptions, known_keywords
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.vector_files import read_vectors
from w2vbench.quality.vectors import non_finite_fault
from w2vbench.report.console import status_on_stderr, warn


def evaluate(vectors: str | Path, *, progress: bool = True, **keywords: object) -> Scores:
    """Score a vector file on the standard sets, and on those of `word_pairs`, `analogies`, `classify` and `tag`."""
    if vectors is None:
        raise InputError("there are no vectors to score; if they are a training's, its message says why")
    options, path = ScoringOptions.read(known_keywords(keywords, ScoringOptions)), Path(vectors).expanduser()
    with status_on_stderr(progress) as status:
        evaluation = Evaluation.standard(options.analogy_limit).with_files(options.set_files, status.show)
        for account in evaluation.accounts:
            status.say(account)
        status.show(f"reading {path.name}")
        loaded = read_vectors(path, options.encoding, warn)
        if fault := non_finite_fault(loaded):
            raise InputError(f"{path}: {fault}; train again with a lower learning rate")
        status.show(f"scoring {len(loaded.words):,} vectors")
        return Scores(evaluation.score(loaded))
