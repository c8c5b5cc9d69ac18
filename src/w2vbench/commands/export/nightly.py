"""`--previous`: judge tonight's data by fresh trainings, and carry the last night's vectors on.

Tonight's vectors are mostly the last night's, moved a step toward the fresh ones after those are rotated into the same
coordinates. Unlike a warm start of the trainer, that works for every framework, and learns a new item in full at once.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from w2vbench.commands.export.fresh import FIT, NEAREST, Fresh, watched_neighbours, with_own_lists
from w2vbench.commands.export.manifest import exported_name
from w2vbench.corpus.seen import Seen
from w2vbench.files.finding import from_here
from w2vbench.messages import InputError, Progress, listed
from w2vbench.plan.task import Task
from w2vbench.quality.models import Model, share_of_use, shares_kept
from w2vbench.quality.vectors import Case, Matrix, Vectors
from w2vbench.report.console import as_text
from w2vbench.report.findings import print_findings
from w2vbench.stats.metric import NEIGHBOURS_KEPT, TOKENS_TRAINED, VOCABULARY_KEPT, Limits
from w2vbench.stats.models import judge_exactly, judge_neighbours, judge_nights, paired_scores
from w2vbench.store.export_folder import Baseline, ExportFolder
from w2vbench.store.record import Finding, Verdict

_STEP = 0.15  # docs/retrain.md has a trial of this value


class ChangeError(InputError):
    """Tonight's data has moved far beyond what a new seed does, so nothing was exported."""

    def __init__(self, findings: Sequence[Finding], other_changes: Sequence[str] = ()) -> None:
        what, advice = "the data has", "Check tonight's data."
        if other_changes:
            what, advice = "the model has", f"The cause may be the data, or the new {listed(other_changes)}."
        super().__init__(
            f"nothing was exported, since {what} changed far more than noise explains\n\n"
            + as_text(lambda console: print_findings(console, findings))
            + f"\n{advice} If the change is meant, add --accept-change."
        )
        self.findings = findings


class Night:
    def __init__(self, previous: Path, task: Task, fitted: Collection[str], progress: Progress) -> None:
        """Read the last export, so that an unusable one is refused before the training.

        `fitted` are the settings that follow the data, and so are no change of the user's.
        """
        if not (export := ExportFolder.at(previous)):
            raise InputError(
                f"--previous {previous} is not an export: it has no manifest.json; name the last one's folder"
            )
        progress(f"reading {previous.name}")
        self._export = export
        self._old = export.model()
        self._task = task
        self._fitted = fitted
        self._progress = progress
        self.findings: list[Finding] = []
        self.seen_before: Seen | None = None  # by the vectors that are carried on
        self.neighbours_changed: float | None = None  # from the last night's model to the one that is shipped
        old = self._old.answers.vectors
        size = task.setting.values.size
        if old and "size" not in task.framework.ignores and old.matrix.shape[1] != size:
            raise InputError(
                f"{previous} has vectors of size {old.matrix.shape[1]}, so those of size {size} cannot share their "
                f"coordinates; give --size {old.matrix.shape[1]}, or start again without --previous"
            )

    @property
    def has_changed(self) -> bool:
        return any(finding.verdict is Verdict.REGRESSED for finding in self.findings)

    def judge(self, fresh: Fresh, second: Fresh) -> Baseline:
        """Compare a fresh training with the last night's fresh one. Return the baseline for the next night."""
        limits = Limits.parse(self._task.plan.options.limit)
        limits.require_known([*fresh.scores, FIT, VOCABULARY_KEPT, NEIGHBOURS_KEPT, TOKENS_TRAINED])
        title = f"tonight's data against {from_here(self._export.path)}"
        before = self._export.baseline or Baseline(
            counts=dict(self._old.counts), scores={}, neighbours=self._watched
        )
        now = fresh.baseline
        by_a_new_seed = fmean(shares_kept(now.neighbours, second.baseline.neighbours).values() or [1])
        kept = shares_kept(
            before.neighbours, fresh.model.nearest(list(before.neighbours), NEAREST, self._progress)
        )
        seeds = {
            name: paired_scores(one, second.scores[name])
            for name, one in fresh.scores.items()
            if name in second.scores
        }
        lost = share_of_use(before.counts.keys() - now.counts.keys(), before.counts)
        tokens = self._task.corpus.summary.tokens / self._export.manifest["corpus"]["tokens"]
        self.findings = [
            *judge_nights(title, before.scores, now.scores, seeds, limits),
            # Bad data is noisier too, so tonight's seeds must not excuse more than the last night's did.
            judge_neighbours(
                title, list(kept.values()), max(by_a_new_seed, before.kept_by_a_new_seed or 0), limits
            ),
            judge_exactly(title, limits.metric(VOCABULARY_KEPT), 1 - lost),
            judge_exactly(title, limits.metric(TOKENS_TRAINED), tokens),
        ]
        if self.has_changed and not self._task.plan.options.accept_change:
            fresh.delete_file()
            raise ChangeError(self.findings, list(self._changes_of_the_training(fresh)))
        return now.model_copy(update={"kept_by_a_new_seed": by_a_new_seed})

    def carried_on(self, fresh: Model, second: Model) -> Model:
        """Return the model to ship. After a change that was accepted, only the old coordinates stay."""
        model = fresh
        old = self._old.answers.vectors
        new = fresh.answers.vectors
        if old and new and old.matrix.shape[1] == new.matrix.shape[1]:
            model = with_own_lists(self._blended(new.words, [fresh, second]), self._task, self._progress)
            self.seen_before = None if self.has_changed else self._export.seen
        before = self._watched
        kept = shares_kept(before, model.nearest(list(before), NEAREST, self._progress))
        self.neighbours_changed = 1 - fmean(kept.values()) if kept else None
        return model

    def as_json(self) -> dict[str, Any]:
        findings = [finding.model_dump(mode="json", exclude={"benchmark"}) for finding in self.findings]
        return {
            "findings": findings,
            "accepted_change": self.has_changed,
            "neighbours_changed": self.neighbours_changed,
        }

    def _changes_of_the_training(self, fresh: Fresh) -> Iterator[str]:
        task, manifest = self._task, self._export.manifest
        before = (
            manifest.get("settings", {})
            | manifest.get("neighbours", {})
            | {"framework": manifest["framework"]}
        )
        now: dict[str, object] = {
            "framework": exported_name(task),
            **dict(fresh.record.settings.learning),
            "top_k": task.plan.options.top_k,
        }
        for name, value in now.items():
            if before.get(name, value) != value and name not in self._fitted:
                yield f"{name} ({value}, was {before[name]})"

    @cached_property
    def _watched(self) -> dict[str, list[str]]:
        return watched_neighbours(self._old, self._progress)

    def _blended(self, words: Sequence[str], trained: Sequence[Model]) -> Model:
        self._progress("carrying the last vectors on")
        fresh = trained[0]
        has_outputs = fresh.answers.output_matrix is not None
        last = _matrices(self._old, words, has_outputs)
        target = np.mean([_rotated(_matrices(one, words, has_outputs), last[0]) for one in trained], axis=0)
        is_old = last[0].any(axis=1)
        # Another framework may have vectors of another length.
        last *= np.linalg.norm(target[0][is_old]) / (np.linalg.norm(last[0]) or 1)
        steps = np.where(last[-1].any(axis=1), self._steps(words, fresh), 1).astype(np.float32)[:, None]
        matrices = last + steps * (target - last)
        answers = replace(
            fresh.answers,
            vectors=Vectors(words, matrices[0]),
            output_matrix=matrices[1] if has_outputs else None,
        )
        return replace(fresh, answers=answers)

    def _steps(self, words: Sequence[str], fresh: Model) -> Matrix:
        """Return how far each word moves: the usual step, and further by the share of its occurrences that is new."""
        if self.has_changed:
            return np.ones(len(words), np.float32)
        known = self._export.baseline.counts if self._export.baseline else fresh.counts
        shares_new = np.array([1 - known.get(word, 0) / fresh.counts[word] for word in words], np.float32)
        return np.asarray((_STEP + shares_new.clip(0)).clip(max=1), np.float32)


def _matrices(model: Model, words: Sequence[str], with_outputs: bool) -> Matrix:
    """Stack its vectors and perhaps its output matrix, with a row for each of these words, or zeros."""
    vectors = model.answers.vectors
    assert vectors
    outputs = model.answers.output_matrix
    others = [np.zeros_like(vectors.matrix) if outputs is None else outputs] if with_outputs else []
    return np.stack(
        [Vectors(vectors.words, one).of_words(words, Case.EXACT).matrix for one in (vectors.matrix, *others)]
    )


def _rotated(matrices: Matrix, onto: Matrix) -> Matrix:
    """Rotate them so that the first lies as near as it can to the other matrix (orthogonal Procrustes)."""
    from scipy.linalg import orthogonal_procrustes

    return np.asarray(matrices @ orthogonal_procrustes(matrices[0], onto)[0], np.float32)
