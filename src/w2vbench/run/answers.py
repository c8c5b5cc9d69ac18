"""Read what a child wrote into its folder, and hold it to its contestant's rule of validity."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from w2vbench.alternatives.adapters import Alternative
from w2vbench.alternatives.methods import protocol
from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.frameworks.contract import VECTORS_FILE, Answer
from w2vbench.frameworks.trainers.vocabulary import Vocabulary
from w2vbench.messages import InputError
from w2vbench.plan.task import Task
from w2vbench.quality.answers import Answers
from w2vbench.quality.linear import Features
from w2vbench.quality.neighbours import Search
from w2vbench.quality.vector_files import read_vectors, write_vectors
from w2vbench.quality.vectors import (
    Matrix,
    Vectors,
    explosion_problem,
    non_finite_problem,
    vocabulary_problem,
)
from w2vbench.store.export_folder import OUTPUT_MATRIX_FILE
from w2vbench.store.record import Status

# The C tool and its descendants add this word. A corpus never holds it, because it gets an alias.
_END_OF_SENTENCE = "</s>"


class TrainingError(Exception):
    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


def valid_answers(folder: Path, task: Task, kept_vectors: Path) -> Answers:
    """Read a child's answers, and move its file of vectors to where the user finds it."""
    answers = (
        _answers_of_an_alternative(folder, task) if isinstance(task.framework, Alternative) else Answers()
    )
    kinds = task.framework.answers
    # A model that embeds texts is asked for single words only if a set needs them.
    if Answer.WORD_VECTORS not in kinds or (answers.texts and not (folder / VECTORS_FILE).exists()):
        return answers
    vectors = _collect_vectors(folder / VECTORS_FILE, kept_vectors, task.corpus)
    _require_valid(vectors, task)
    return replace(answers, vectors=vectors, output_matrix=_output_matrix(folder, task, vectors))


def chosen_parameters(folder: Path, task: Task) -> dict[str, float]:
    path = folder / protocol.CHOSEN
    return json.loads(path.read_bytes()) if isinstance(task.framework, Alternative) and path.exists() else {}


def prediction_of(answers: Answers, task: Task) -> Search | None:
    """Return word2vec's own ranking of items, if its trainer saved the output matrix."""
    if not answers.vectors or answers.output_matrix is None:
        return None
    contestant = task.framework
    settings = task.setting.values
    counts = np.array([task.corpus.summary.counts[word] for word in answers.vectors.words])
    noise = counts ** (contestant.fixed_ns_exponent or settings.ns_exponent)
    if settings.sample and "sample" not in contestant.ignores:
        # It saw frequent items less often than they occur.
        noise /= Vocabulary([], counts).keep_chances(settings.sample).clip(max=1)
    return Search.by_prediction(answers.vectors, answers.output_matrix, noise)


def _answers_of_an_alternative(folder: Path, task: Task) -> Answers:
    texts = dict(zip(task.scorer.questions.texts, _text_vectors(folder), strict=False))
    pair_scores = np.load(path) if (path := folder / protocol.PAIR_SCORES).exists() else None
    if Answer.LISTS not in task.framework.answers:
        return Answers(texts=texts, pair_scores=pair_scores)
    own = task.corpus.original_words
    lists = {}
    scores = {}
    with (folder / protocol.LISTS).open("rb") as file:
        for line in map(json.loads, file):
            (item,) = own([line["item"]])
            lists[item] = own(line["neighbours"])
            scores[item] = line["scores"]
    return Answers(lists=lists, list_scores=scores)


def _text_vectors(folder: Path) -> Iterator[Features]:
    from scipy.sparse import load_npz

    for number in range(len(list(folder.glob(protocol.DENSE_TEXTS.format("*"))))):
        yield np.load(folder / protocol.DENSE_TEXTS.format(number))
    for number in range(len(list(folder.glob(protocol.SPARSE_TEXTS.format("*"))))):
        yield load_npz(folder / protocol.SPARSE_TEXTS.format(number))


def _collect_vectors(written: Path, kept: Path, corpus: PreparedCorpus) -> Vectors:
    """Read what the child wrote, and keep it for the user with every word under its own name."""
    if not written.is_file():
        raise TrainingError(Status.BAD_OUTPUT, "exited normally but wrote no vectors")
    try:
        vectors = read_vectors(written)
    except InputError as error:
        reason = str(error).replace(str(written), kept.name)
        raise TrainingError(Status.BAD_OUTPUT, f"wrote unreadable vectors: {reason}") from error
    finally:
        kept.parent.mkdir(exist_ok=True)
        written.replace(kept)
    if _END_OF_SENTENCE in vectors.words:
        vectors = vectors.in_order([word for word in vectors.words if word != _END_OF_SENTENCE])
    if corpus.summary.aliases:
        vectors = Vectors(corpus.original_words(list(vectors.words)), vectors.matrix)
        write_vectors(vectors, kept)
    return vectors


def _require_valid(vectors: Vectors, task: Task) -> None:
    contestant = task.framework
    settings = task.setting.values
    size = vectors.matrix.shape[1]
    if size != settings.size and "size" not in contestant.ignores:
        raise TrainingError(Status.BAD_OUTPUT, f"wrote vectors of size {size} in place of {settings.size}")
    if contestant.keeps_vocabulary and (problem := vocabulary_problem(vectors.words, task.scorer.vocabulary)):
        raise TrainingError(
            Status.WRONG_VOCABULARY,
            f"trained another vocabulary, {problem}; it must keep exactly the words that occur at least "
            f"{settings.min_count} times",
        )
    if not contestant.is_word2vec and (problem := non_finite_problem(vectors)):
        raise TrainingError(Status.DIVERGED, f"diverged: {problem}")
    if contestant.is_word2vec and (problem := non_finite_problem(vectors) or explosion_problem(vectors)):
        has_batches = "batch_size" in contestant.command(task.job()).details
        advice = f"try an --alpha lower than {settings.alpha:g}{', or a smaller --batch_size' if has_batches else ''}"
        raise TrainingError(Status.DIVERGED, f"diverged: {problem}; {advice}")


def _output_matrix(folder: Path, task: Task, vectors: Vectors) -> Matrix | None:
    path = folder / OUTPUT_MATRIX_FILE
    if not (task.scores_its_prediction and path.exists()):
        return None
    try:
        matrix = np.asarray(np.load(path), np.float32)
    except (ValueError, EOFError) as error:
        raise TrainingError(Status.BAD_OUTPUT, f"wrote an unreadable output matrix: {error}") from error
    if matrix.shape != vectors.matrix.shape or not np.isfinite(matrix).all():
        raise TrainingError(
            Status.BAD_OUTPUT,
            f"wrote an output matrix of shape {matrix.shape}; it needs finite numbers in {vectors.matrix.shape}",
        )
    return matrix
