"""`diff`: compare two files of vectors, or two exports, in their scores, their words and their neighbours."""

from pathlib import Path
from statistics import fmean, median

from w2vbench.commands.diff.result import Difference, Move
from w2vbench.files.finding import from_here
from w2vbench.options import Options, require_known
from w2vbench.plan.questions import Examination
from w2vbench.quality.coverage import require_frequency_order
from w2vbench.quality.models import Model, cosines_with_themselves, sample_of, share_of_use, shares_kept
from w2vbench.quality.published_vectors import is_spark_model
from w2vbench.report.console import status_on_stderr, warn
from w2vbench.stats.metric import VOCABULARY_KEPT, Limits
from w2vbench.stats.models import judge_exactly, judge_scores

_MOST_PAIRS_SEARCHED = 2_000_000_000  # of a word and a candidate, in each model
_FEWEST_WORDS_SEARCHED = 1_000
_COMMON_WORDS = 500  # among which those that moved most are sought, since rare words always move
_MOVES_SHOWN = 5


def diff(old: str | Path, new: str | Path, *, progress: bool = True, **keywords: object) -> Difference:
    """Judge the new model against the old one. The keywords are those of `evaluate`, and `limit`."""
    require_known("diff", keywords)
    options = Options.read(keywords)
    given_limits = Limits.parse(options.limit)
    limits = given_limits.between_models()
    paths = [Path(one).expanduser() for one in (old, new)]
    title = f"{from_here(paths[1].absolute())} against {from_here(paths[0].absolute())}"
    with status_on_stderr(progress) as status:
        examination = Examination(paths, options, status.show, warn)
        for summary in examination.evaluation.summaries:
            status.say(summary)
        before = examination.model(paths[0], options.old_words)
        after = examination.model(paths[1], options.new_words)
        if before.answers.vectors:  # its order decides among which words analogies are answered
            require_frequency_order(
                paths[0], before.answers.vectors, examination.evaluation, is_spark_model(paths[0])
            )
        shared = [word for word in before.counts if word in after.counts]
        old_scores, new_scores = (examination.scores(one, shared) for one in (before, after))
        if not after.answers.vectors:  # lists have not lost the scores that only vectors can have
            old_scores = {name: score for name, score in old_scores.items() if name in new_scores}
        given_limits.require_known([*old_scores, VOCABULARY_KEPT])
        sample = sample_of(shared, max(_FEWEST_WORDS_SEARCHED, _MOST_PAIRS_SEARCHED // len(before.counts)))
        words = list(dict.fromkeys([*shared[:_COMMON_WORDS], *sample]))
        old_lists, new_lists = (one.nearest(words, options.top_k, status.show) for one in (before, after))
    kept = shares_kept(old_lists, new_lists)
    changes = [1 - kept[word] for word in sample if word in kept]
    moved = sorted((word for word in shared[:_COMMON_WORDS] if kept.get(word, 1) < 1), key=kept.__getitem__)
    lost = [word for word in before.counts if word not in after.counts]
    added = [word for word in after.counts if word not in before.counts]
    lost_share = share_of_use(lost, before.counts)
    return Difference(
        title=title,
        options=options,
        findings=[
            *judge_scores(title, old_scores, new_scores, limits),
            judge_exactly(title, limits.metric(VOCABULARY_KEPT), 1 - lost_share),
        ],
        scores={
            name: (score.value, new_scores[name].value)
            for name, score in old_scores.items()
            if name in new_scores
        },
        lost_words=lost,
        added_words=added,
        lost_share=lost_share,
        added_share=share_of_use(added, after.counts),
        neighbours_changed=fmean(changes) if changes else None,
        changes_by_word=changes,
        moved=[Move(word, 1 - kept[word], old_lists[word], new_lists[word]) for word in moved[:_MOVES_SHOWN]],
        cosine_with_itself=_cosine_with_itself(before, after, sample),
    )


def _cosine_with_itself(before: Model, after: Model, words: list[str]) -> float | None:
    old = before.answers.vectors
    new = after.answers.vectors
    if not (words and old and new and old.matrix.shape[1] == new.matrix.shape[1]):
        return None
    return float(median(cosines_with_themselves(old, new, words).tolist()))
