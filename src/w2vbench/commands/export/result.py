"""What an export wrote, and its text."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from w2vbench.commands.export.lists import FALLBACK_FILE, NEIGHBOURS_FILE
from w2vbench.commands.export.serving import Serving
from w2vbench.files.finding import from_here
from w2vbench.frameworks.contract import VECTORS_FILE
from w2vbench.messages import listed
from w2vbench.quality.next_item import HIT_RATE
from w2vbench.report.console import as_text, print_table, say
from w2vbench.report.findings import tables
from w2vbench.store.record import Finding, Verdict


@dataclass(frozen=True, repr=False)
class Exported:
    folder: Path
    manifest: dict[str, Any]
    prepared_text: Path  # which the script needs; it is in the cache, unless the export has it
    findings: Sequence[Finding]  # on tonight's data, against the previous export's
    examples: Mapping[str, Sequence[str]]
    serving: Serving | None
    could_have_labels: bool

    @property
    def vectors(self) -> Path:
        return self.folder / VECTORS_FILE

    @property
    def neighbours(self) -> Path:
        return self.folder / NEIGHBOURS_FILE

    def __repr__(self) -> str:
        return as_text(self._print)

    def _print(self, console: Console) -> None:
        for table in tables(self.findings):
            print_table(console, table)
            say(console, f"\n{self._on_the_night()}")
        if serving := self.serving:
            print_table(console, serving.table())
            how = (
                ""
                if self.manifest["precision"]
                else f" To write it, add --precision {serving.smallest_level}."
            )
            say(console, f"{serving.advice}{how}\nIts chart is {from_here(serving.chart)}")
        say(console, "\nSome nearest neighbours:")
        for word, neighbours in self.examples.items():
            say(console, f"  {word} → {'; '.join(neighbours)}")
        if self.could_have_labels:
            say(console, "To see names in place of ids, add --label-column COLUMN.")
        say(console, "\n".join(["", *self._sentences()]))

    def _on_the_night(self) -> str:
        verdicts = {finding.verdict for finding in self.findings}
        if Verdict.REGRESSED in verdicts:
            return "This change would have stopped the export, but --accept-change lets it pass."
        if Verdict.INCONCLUSIVE in verdicts:
            return (
                "Tonight's data passes, since nothing has regressed. "
                "Where it is inconclusive, the data is too small to show a change as small as the limit."
            )
        return "Tonight's data passes."

    def _sentences(self) -> Iterator[str]:
        manifest = self.manifest
        files = listed(sorted(path.name for path in self.folder.iterdir()))
        kind = "vectors" if self.vectors.exists() else "lists"
        yield f"Wrote {manifest['words']:,} {kind} from {manifest['framework']} to {from_here(self.folder)}: {files}."
        if (rare := manifest["words_left_out"]) and manifest.get("neighbours"):
            yield f"{rare:,} items occur under --min_count times and have no list; {FALLBACK_FILE} is for those."
        if (recall := manifest.get("neighbours", {}).get("recall") or 1) < 1:
            yield f"The neighbours are approximate: a sample of items got {recall:.0%} of their true ones."
        if (night := manifest["previous"]) and night["neighbours_changed"] is not None:
            yield f"Since the last export, {night['neighbours_changed']:.0%} of the nearest neighbours have changed."
        if self.vectors.exists() and not night:
            yield "Never mix these vectors with another training's; --previous keeps their coordinates next time."
        yield self._on_quality()
        for script in self.folder.glob("train.*"):
            command = [
                "python" if script.suffix == ".py" else "sh",
                from_here(script),
                from_here(self.prepared_text),
            ]
            how = "afresh, in other coordinates" if night and self.vectors.exists() else "them again"
            yield f"To train {how}: {shlex.join(command)}"

    def _on_quality(self) -> str:
        if not (scores := self.manifest["scores"]):
            return "An export holds no data out, so it has no test score; `w2vbench run` on the same data gives one."
        figures = ", ".join(f"{name} {score:.3f}" for name, score in scores.items())
        text = f"With a part held out, these settings scored {figures}."
        others = self.manifest["scores_of_counting"].get(HIT_RATE, {})
        if others and others[best := max(others, key=others.__getitem__)] > scores.get(HIT_RATE, 1):
            text += f" {best} had the better {HIT_RATE}, {others[best]:.3f}, so consider exporting that."
        return text
