"""Embed texts and words with a pretrained sentence-transformers or model2vec model."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from .protocol import DENSE_TEXTS, argument_parser, asked, asked_words, start_phase, write_vectors

_TEXTS_AT_ONCE = 2_048


def embed(model: SentenceTransformer, texts: Sequence[str]) -> NDArray[Any]:
    """Embed each different text once."""
    places = {text: at for at, text in enumerate(sorted(set(texts), key=lambda text: (len(text), text)))}
    distinct = list(places)
    parts = []
    for start in range(0, len(distinct), _TEXTS_AT_ONCE):
        print(f"w2vbench: progress {start / len(distinct):.0%}", flush=True)
        parts.append(model.encode(distinct[start : start + _TEXTS_AT_ONCE], show_progress_bar=False))
    return np.concatenate(parts, dtype=np.float32)[[places[text] for text in texts]]


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--model", required=True)
    parser.add_argument("--fetch", action="store_true", help="only download the model, and see that it loads")
    job = parser.parse_args()
    try:
        model = SentenceTransformer(
            job.model, device="cpu", trust_remote_code=False, local_files_only=not job.fetch
        )
    except (OSError, ValueError) as error:
        sys.exit(f"cannot load {job.model}: {error}")
    if job.fetch:
        return
    start_phase("training")
    for number, parts in enumerate(asked("texts") or []):
        np.save(DENSE_TEXTS.format(number), embed(model, [*parts["training"], *parts["test"]]))
    if words := asked_words("needed-words"):
        write_vectors(words, embed(model, [word.replace("_", " ") for word in words]))


if __name__ == "__main__":
    main()
