"""Whether a training's scores tell it from random vectors. If they do not, it is not chosen and passes no gate."""

from w2vbench.corpus.checks import text_needed
from w2vbench.messages import InputError
from w2vbench.quality.links import LINK_AUC
from w2vbench.quality.next_item import HIT_RATE, NDCG
from w2vbench.store.record import Record, Round

_MARGINS_ABOVE_CHANCE = 1.5  # of a 95% interval: three standard errors, since any of many scores may show it


def require_learning(record: Record) -> None:
    """Refuse to let a gate pass a valid training that is not known to learn."""
    if record.is_valid and not (record.is_learning_waived or is_known_to_learn(record)):
        corpus = record.corpus
        raise InputError(
            f"on {corpus.name}, no score tells {record.framework} from random vectors, so it passes no gate; "
            f"{text_needed(corpus.tokens or 0, corpus.holdout)}; --min-quality heldout=0 waives this check"
        )


def is_known_to_learn(record: Record) -> bool:
    """Tell whether a valid record passed a threshold above chance, or had a score clearly above it in every round."""

    def beats_chance(finished: Round) -> bool:
        return any(
            score - _MARGINS_ABOVE_CHANCE * (score - low) > _chance(record, name)
            for name, (low, _) in finished.intervals.items()
            if (score := finished.quality.get(name)) is not None
        )

    passed = [*record.thresholds.items(), *(record.target.items() if record.reaches_target else ())]
    return (
        record.is_from_2017  # that tool saved neither thresholds nor intervals
        or any(least > _chance(record, name) for name, least in passed)
        or all(map(beats_chance, record.rounds))
    )


def _chance(record: Record, score: str) -> float:
    """Return what a score may be without any knowledge of which words belong together."""
    guesses = record.scoring.top_k if score in (HIT_RATE, NDCG) else 1
    by_luck = 0.5 if score in ("heldout", LINK_AUC) else guesses / (record.corpus.vocabulary or 1)
    return max(by_luck, record.chance.get(score, 0))
