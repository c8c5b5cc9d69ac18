"""The alternatives that we know by name, and which of them a run gets."""

from collections.abc import Sequence
from pathlib import Path

from w2vbench.alternatives.adapters import (
    Als,
    Alternative,
    Cooccurrence,
    Degrees,
    Ease,
    Encoder,
    FastRp,
    Popularity,
    PpmiSvd,
    Pretrained,
    PretrainedVectors,
    RandomVectors,
    Successors,
    Tfidf,
)
from w2vbench.frameworks.contract import AdapterOptions, Answer
from w2vbench.frameworks.registry import require_available
from w2vbench.messages import InputError, unknown_name
from w2vbench.options import Options

ALTERNATIVES: dict[str, type[Alternative]] = {
    adapter.name: adapter
    for adapter in (
        *(Tfidf, PpmiSvd, Cooccurrence, Successors, Ease, Als, FastRp),
        *(PretrainedVectors, Encoder),
        *(RandomVectors, Popularity, Degrees),
    )
}
_NONE = "none"
_FLAGS_THAT_ASK = {
    Answer.TEXT_VECTORS: "--classify or --tag",
    Answer.LISTS: "--next-item",
    Answer.PAIR_SCORES: "--edges",
}


def is_alternative(name: str) -> bool:
    return name in ALTERNATIVES or name.startswith((f"{PretrainedVectors.name}:", f"{Encoder.name}:"))


def is_floor(method: str) -> bool:
    return method in ALTERNATIVES and ALTERNATIVES[method].is_floor


def has_noise_of_seeds(method: str) -> bool:
    return method not in ALTERNATIVES or ALTERNATIVES[method].is_random


def named_alternatives(options: Options) -> list[Alternative]:
    """Return those of --alternatives. Each must be able to run, and to answer a question of this run."""
    if _NONE in options.alternatives and set(options.alternatives) != {_NONE}:
        raise InputError("--alternatives none turns them all off; give it alone, or leave it out")
    names = [name for name in dict.fromkeys(options.alternatives) if name != _NONE]
    chosen = [alternative(name, AdapterOptions.of(options)) for name in names]
    for one in chosen:
        if not one.answers & _answers_wanted(options):
            (answer,) = one.answers
            raise InputError(
                f"{one.name} answers only the questions of {_FLAGS_THAT_ASK[answer]}; add that, or leave {one.name} out"
            )
    return chosen


def default_alternatives(options: Options, is_log: bool) -> list[Alternative]:
    """Return the alternatives and the floors for the user's own task. Without such a task there are none."""
    has_probes = Answer.TEXT_VECTORS in _answers_wanted(options)
    adapters: list[type[Alternative]] = []
    if options.edges:
        adapters += FastRp, PpmiSvd, Degrees
    elif options.next_item:
        adapters += Cooccurrence, Ease, *([] if options.baskets else [Successors]), Popularity
    elif options.word_pairs or options.analogies or (has_probes and is_log):
        adapters.append(PpmiSvd)
    if has_probes and not options.next_item:
        adapters += *([] if is_log else [Tfidf]), RandomVectors
    return [adapter(AdapterOptions.of(options)) for adapter in adapters]


def alternative(name: str, options: AdapterOptions) -> Alternative:
    kind, colon, source = name.partition(":")
    adapter = ALTERNATIVES.get(kind)
    if not adapter or issubclass(adapter, Pretrained) != bool(colon) or (colon and not source):
        raise unknown_name("alternative", name, [*_spellings(), _NONE])
    if issubclass(adapter, Pretrained):
        is_local = adapter is PretrainedVectors or Path(source).expanduser().exists()
        return require_available(
            adapter(options, str(Path(source).expanduser().absolute()) if is_local else source)
        )
    return require_available(adapter(options))


def _spellings() -> Sequence[str]:
    return [
        f"{name}:{adapter.placeholder}" if issubclass(adapter, Pretrained) else name
        for name, adapter in ALTERNATIVES.items()
    ]


def _answers_wanted(options: Options) -> set[Answer]:
    has_probes = options.classify or options.classify_split or options.tag or options.tag_split
    wanted = {
        Answer.TEXT_VECTORS: has_probes,
        Answer.LISTS: options.next_item,
        Answer.PAIR_SCORES: options.edges,
    }
    return {Answer.WORD_VECTORS, *(answer for answer, is_wanted in wanted.items() if is_wanted)}
