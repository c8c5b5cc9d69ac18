"""What an export wrote, and its text."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from w2vbench.commands.export.lists import NEIGHBOURS_FILE
from w2vbench.commands.export.serving import Serving
from w2vbench.files.finding import from_here
from w2vbench.frameworks.contract import VECTORS_FILE
from w2vbench.messages import listed
from w2vbench.quality.next_item import HIT_RATE
from w2vbench.report.console import as_text, print_table, say
from w2vbench.report.findings import print_findings
from w2vbench.store.record import Finding


@dataclass(frozen=True, repr=False)
class Exported:
    folder: Path
    manifest: dict[str, Any]
    prepared_text: Path  # which the script needs; it is in the cache, unless the export has it
    findings: Sequence[Finding]  # on tonight's data, against the previous export's
    examples: Mapping[str, Sequence[str]]
    serving: Serving | None

    @property
    def vectors(self) -> Path:
        return self.folder / VECTORS_FILE

    @property
    def neighbours(self) -> Path:
        return self.folder / NEIGHBOURS_FILE

    def __repr__(self) -> str:
        return as_text(self._print)

    def _print(self, console: Console) -> None:
        if self.findings:
            print_findings(console, self.findings)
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
        say(console, "\n".join(["", *self._sentences()]))

    def _sentences(self) -> Iterator[str]:
        manifest = self.manifest
        files = listed(sorted(path.name for path in self.folder.iterdir()))
        kind = "vectors" if self.vectors.exists() else "lists"
        yield f"Wrote {manifest['words']:,} {kind} from {manifest['framework']} to {from_here(self.folder)}: {files}."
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
            yield f"To train {'afresh, in other coordinates' if night else 'them again'}: {shlex.join(command)}"

    def _on_quality(self) -> str:
        if not (scores := self.manifest["scores"]):
            return "No run in --output-dir has scored this code with these settings on this data; `w2vbench run` would."
        figures = ", ".join(f"{name} {score:.3f}" for name, score in scores.items())
        text = f"With a part held out, these settings scored {figures}."
        others = self.manifest["scores_of_counting"].get(HIT_RATE, {})
        if others and others[best := max(others, key=others.__getitem__)] > scores.get(HIT_RATE, 1):
            text += f" {best} had the better {HIT_RATE}, {others[best]:.3f}, so consider exporting that."
        return text
