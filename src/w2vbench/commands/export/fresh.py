"""One training from scratch on all the data, and what is known of it without holding anything out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

from w2vbench.commands.export.lists import as_words
from w2vbench.commands.train import race_alone
from w2vbench.frameworks.contract import WITH_OUTPUT
from w2vbench.messages import InputError, Progress
from w2vbench.plan.task import Task
from w2vbench.quality.answers import Answers
from w2vbench.quality.approximate import all_nearest
from w2vbench.quality.heldout import learning_problem
from w2vbench.quality.models import Model, sample_of
from w2vbench.quality.next_item import HIT_RATE, NDCG, NextItems
from w2vbench.quality.score import Score
from w2vbench.quality.scorer import HELDOUT_FLOOR, Scorer
from w2vbench.quality.vectors import Case, Vectors
from w2vbench.run.answers import prediction_of
from w2vbench.run.run import Run
from w2vbench.stats.metric import Limits, Metric, main_score
from w2vbench.store.export_folder import Baseline, ScoreOfANight
from w2vbench.store.record import Record

FIT = "fit"  # the heldout score, on text that was trained on
NEAREST = 10  # the neighbours that are judged, whatever --top-k ships
_TOKENS_TO_JUDGE_BY = 50_000
_TOKENS_OF_SESSIONS = 300_000
_MOST_SESSIONS_ASKED = 25_000
_WORDS_WATCHED = 2_000


class OwnQuestions:
    """The sets, and questions from the training data itself. Those flatter a model, but every model alike."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.limits = Limits.parse(task.plan.options.limit).between_models()

    @cached_property
    def counts(self) -> dict[str, int]:
        return self.task.corpus.vocabulary(self.task.setting.values.min_count)

    @cached_property
    def passages(self) -> list[list[str]]:
        return self.task.corpus.sample_of_lines(_TOKENS_TO_JUDGE_BY)

    @cached_property
    def scorer(self) -> Scorer:
        plan = self.task.plan
        evaluation = plan.data.evaluation
        sessions = self.task.corpus.sample_of_lines(_TOKENS_OF_SESSIONS) if plan.source.reading.is_log else []
        pairs = [(line[-2], line[-1]) for line in sessions if line[1:] and line[-2] != line[-1]]
        if pairs := pairs[:: 1 + len(pairs) // _MOST_SESSIONS_ASKED]:
            evaluation = evaluation.with_held_out(NextItems(pairs, list(self.counts), NEAREST), NDCG)
        return Scorer(evaluation, self.counts, self.passages)

    def scores(self, answers: Answers) -> dict[str, Score]:
        """Return the scores that apply and can be compared."""
        scores = self.scorer.score_answers(answers, keeps_vocabulary=False)
        return {
            FIT if name == "heldout" else name: score for name, score in scores.items() if score.influences
        }

    def main_score(self, scores: Mapping[str, Score]) -> Metric | None:
        evaluation = self.scorer.evaluation
        metric = main_score(list(scores), evaluation.added_sets, evaluation.probes, self.limits)
        return metric or (self.limits.metric(FIT) if FIT in scores else None)

    def to_save(self, name: str, score: Score) -> ScoreOfANight:
        is_from_the_data = name in (FIT, HIT_RATE)
        sets = self.scorer.fingerprints
        questions = next((sets[one] for one in sets if name.startswith(one)), "standard")
        margin = ((score.high or 0) - (score.low or 0)) / 2
        asked = self.task.corpus.summary.sha256 if is_from_the_data else questions
        return ScoreOfANight(value=score.value or 0, margin=margin, questions=asked)


@dataclass(frozen=True)
class Fresh:
    record: Record
    model: Model
    file: Path | None  # of its vectors
    is_as_written: bool  # that file has the model's rows, in their order
    scores: Mapping[str, Score]
    baseline: Baseline

    def delete_file(self) -> None:
        if self.file:
            self.file.unlink(missing_ok=True)


def train_fresh(run: Run, task: Task, questions: OwnQuestions) -> Fresh:
    training = race_alone(run, task, 1, file_stem=f"export-{run.folder.path.name}-seed{task.first_seed}")
    if not (training.record.is_valid and (answers := training.answers)):
        raise InputError(f"nothing was exported: {training.explain_failure()}")
    if task.meets_other_methods and answers.output_matrix is None:
        raise InputError(
            f"{task.framework.name}{WITH_OUTPUT} needs a log, negative sampling, and a trainer that saves its output "
            f"matrix, as gensim and simd do; export {task.framework.name} itself"
        )
    model = with_own_lists(_within(answers, questions.counts), task, run.progress.show)
    run.progress.show("scoring the model on its own data")
    scores = questions.scores(model.answers)
    baseline = Baseline(
        counts=dict(model.counts),
        scores={name: questions.to_save(name, score) for name, score in scores.items() if name != NDCG},
        neighbours=watched_neighbours(model, run.progress.show),
    )
    return Fresh(
        training.record, model, training.vectors, model.answers.vectors is answers.vectors, scores, baseline
    )


def watched_neighbours(model: Model, progress: Progress) -> dict[str, list[str]]:
    """Return the neighbours of a seeded sample of its words, by which one night is compared with the next."""
    return model.nearest(sample_of(list(model.counts), _WORDS_WATCHED), NEAREST, progress)


def require_learning(fresh: Fresh, questions: OwnQuestions, least: float | None) -> None:
    """Refuse vectors that know no more than random ones, even of the text that they were trained on."""
    least = HELDOUT_FLOOR if least is None else least
    vectors = fresh.model.answers.vectors
    if least <= 0 or not (vectors and questions.task.framework.must_learn):
        return
    counts = questions.counts
    if problem := learning_problem(
        vectors.of_words(list(counts), Case.EXACT), questions.passages, counts, least
    ):
        raise InputError(
            f"nothing was exported, since {fresh.record.framework} is not shown to have learned: {problem}; try more "
            f"--epochs or another --alpha, or waive this check with --min-quality heldout=0. The vectors are in "
            f"{fresh.file}"
        )


def with_own_lists(model: Model, task: Task, progress: Progress) -> Model:
    """Give a model that has an output matrix the lists of its own prediction."""
    if not (search := prediction_of(model.answers, task)):
        return model
    nearest, _ = all_nearest(search, task.plan.options.top_k, progress)
    lists, scores = {}, {}
    for word, neighbours, figures in as_words(search.vectors.words, nearest):
        lists[word], scores[word] = neighbours, figures
    return replace(model, answers=replace(model.answers, lists=lists, list_scores=scores))


def _within(answers: Answers, counts: Mapping[str, int]) -> Model:
    """Keep only the vocabulary's words, commonest first. Of equals, the trainer's order stays."""
    if not answers.vectors:
        return Model(counts, _lists_within(answers, counts))
    words = answers.vectors.words
    rows = sorted(
        (row for row, word in enumerate(words) if word in counts), key=lambda row: -counts[words[row]]
    )
    kept = {words[row]: counts[words[row]] for row in rows}
    if rows != list(range(len(words))):
        outputs = None if answers.output_matrix is None else answers.output_matrix[rows]
        answers = replace(
            answers, vectors=Vectors(list(kept), answers.vectors.matrix[rows]), output_matrix=outputs
        )
    return Model(kept, answers)


def _lists_within(answers: Answers, counts: Mapping[str, int]) -> Answers:
    lists, scores = {}, {}
    for item, others in (answers.lists or {}).items():
        if item in counts:
            is_kept = [other in counts for other in others]
            lists[item] = list(compress(others, is_kept))
            scores[item] = list(compress(answers.list_scores[item], is_kept))
    return replace(answers, lists=lists, list_scores=scores)
