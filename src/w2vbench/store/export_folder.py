"""The files of an export that a later command reads: `evaluate`, `diff`, or the next night's export."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from w2vbench.corpus.seen import Seen
from w2vbench.frameworks.contract import VECTORS_FILE
from w2vbench.messages import InputError
from w2vbench.quality.answers import Answers
from w2vbench.quality.models import Model
from w2vbench.quality.vector_files import read_vectors
from w2vbench.store.record import Fraction, Saved

MANIFEST_FILE = "manifest.json"
BASELINE_FILE = "baseline.json"
SEEN_FILE = "seen.npy"
IDS_FILE = "ids.json"
EXACT_NEIGHBOURS_FILE = "neighbours.jsonl"
OUTPUT_MATRIX_FILE = "output-matrix.npy"
BY_COSINE = "cosine"


class ScoreOfANight(Saved):
    value: Fraction
    margin: Fraction  # half of its 95% interval
    questions: str  # their hash


class Baseline(Saved):
    """What the next night is judged against. It describes a fresh training, even if other vectors were shipped."""

    counts: dict[str, PositiveFloat] = Field(min_length=1)
    scores: dict[str, ScoreOfANight]
    neighbours: dict[str, list[str]]  # of a sample of the words
    kept_by_a_new_seed: Fraction | None = None  # the share of those neighbours


@dataclass(frozen=True)
class ExportFolder:
    path: Path

    @classmethod
    def at(cls, path: Path) -> "ExportFolder | None":
        return cls(path) if (path / MANIFEST_FILE).is_file() else None

    @cached_property
    def manifest(self) -> dict[str, Any]:
        with self._reading(MANIFEST_FILE) as path:
            manifest: dict[str, Any] = json.loads(path.read_bytes())
            _ = manifest["framework"], int(manifest["corpus"]["tokens"])
            return manifest

    @cached_property
    def baseline(self) -> Baseline | None:
        with self._reading(BASELINE_FILE) as path:
            return Baseline.model_validate_json(path.read_bytes()) if path.exists() else None

    @cached_property
    def seen(self) -> Seen | None:
        with self._reading(SEEN_FILE) as path:
            return Seen(np.load(path).astype(np.uint8, casting="no")) if path.exists() else None

    def model(self) -> Model:
        """Read what it serves."""
        has_own_lists = self.manifest.get("neighbours", {}).get("by", BY_COSINE) != BY_COSINE
        if has_own_lists and not (self.path / VECTORS_FILE).exists():
            answers = Answers()
        else:
            answers = Answers(read_vectors(self.path / VECTORS_FILE))
        with self._reading(OUTPUT_MATRIX_FILE) as path:
            if answers.vectors and path.exists():
                answers = replace(answers, output_matrix=np.load(path).reshape(answers.vectors.matrix.shape))
        answers = replace(answers, lists=self._lists()) if has_own_lists else answers
        if self.baseline and answers.vectors:  # of which the user may have deleted some
            counts = self.baseline.counts
            return Model({word: counts.get(word, 1) for word in answers.vectors.words}, answers)
        if self.baseline:
            return Model(self.baseline.counts, answers)
        if not answers.vectors:
            raise InputError(
                f"{self.path} has neither {VECTORS_FILE} nor {BASELINE_FILE}; name a whole export"
            )
        return Model.without_counts(answers.vectors)

    def _lists(self) -> dict[str, list[str]]:
        with self._reading(IDS_FILE) as path:
            ids = json.loads(path.read_bytes()) if path.exists() else {}
        words = self.baseline.counts if self.baseline else {}
        token_of = {own: token for token, own in ids.items() if token in words}
        with self._reading(EXACT_NEIGHBOURS_FILE) as path, path.open("rb") as file:
            return {
                token_of.get(line["item"], line["item"]): [
                    token_of.get(one, one) for one in line["neighbours"]
                ]
                for line in map(json.loads, file)
            }

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.path / name
        except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged, or is not from w2vbench"
            raise InputError(f"cannot read {self.path / name} ({cause}); name a whole export") from error
