"""A report as a file, in the format that its name asks for."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from w2vbench.files.writing import atomic_write
from w2vbench.frameworks.contract import PHASES
from w2vbench.messages import InputError
from w2vbench.options import PaperOptions
from w2vbench.report.answer import answers
from w2vbench.report.escaping import as_csv_text, as_markdown_text
from w2vbench.report.html.page import as_html
from w2vbench.report.latex import as_latex
from w2vbench.report.notes import skips_and_warnings
from w2vbench.report.overview import Board, Overview
from w2vbench.report.rows import Row
from w2vbench.report.steps import steps_as_markdown
from w2vbench.report.tables import all_tables
from w2vbench.store.record import MEMORY, TIME

_JSON_FIELDS = ("benchmark", "metric", "leader", "other", "change", "low", "high", "verdict", "note")


def renderer_for(path: Path, paper: PaperOptions | None = None) -> Callable[[Overview], str]:
    renderers = {".html": as_html, ".md": as_markdown, ".csv": as_csv, ".tex": as_latex, ".json": as_json}
    if path.suffix.lower() not in renderers:
        raise InputError(f"cannot tell the format of {path}; end its name in {', '.join(renderers)}")
    if paper and paper.model_fields_set:
        if path.suffix.lower() != ".tex":
            raise InputError(
                f"--{min(paper.model_fields_set)} shapes LaTeX tables only; end the name of {path} in .tex"
            )
        return partial(as_latex, options=paper)
    return renderers[path.suffix.lower()]


def write_report(overview: Overview, path: Path, paper: PaperOptions | None = None) -> None:
    text = renderer_for(path, paper)(overview)
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))


def as_markdown(overview: Overview) -> str:
    def bullets(lines: Iterable[str]) -> str:
        return "\n".join(f"- {as_markdown_text(line)}" for line in lines)

    blocks = ["## word2vec benchmark"]
    for answer in answers(overview):
        blocks += [
            f"**{as_markdown_text(answer.title)}**",
            as_markdown_text(answer.choice or ""),
            bullets(answer.sentences),
        ]
    for table in all_tables(overview):
        lines = [
            list(map(as_markdown_text, table.columns)),
            ["--:" if is_numeric else "---" for is_numeric in table.numeric],
            *([as_markdown_text(cell.text) for cell in row] for row in table.rows),
        ]
        drawn = "\n".join(f"| {' | '.join(line)} |" for line in lines) if table.rows else ""
        blocks += [
            f"### {as_markdown_text(table.title)}",
            table.caption and as_markdown_text(table.caption),
            drawn,
        ]
        blocks.append(bullets(table.failures + table.notes + table.provenance))
    blocks += steps_as_markdown(overview)
    skips, warnings = skips_and_warnings(overview)
    if skips or warnings:
        blocks += ["### Skips and warnings", bullets(skips + warnings)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_json(overview: Overview) -> str:
    leads = (asdict(lead) for ranking in overview.rankings for lead in ranking.verdicts)
    return json.dumps([{name: lead[name] for name in _JSON_FIELDS} for lead in leads], indent=2) + "\n"


def as_csv(overview: Overview) -> str:
    rows = fields_with_verdicts(overview)
    names = list(dict.fromkeys(name for row in rows for name in row))
    names.sort(key=lambda name: name == "ns_exponent")  # last, so that the released columns keep their places
    text = io.StringIO()
    lines: list[Iterable[object]] = [names, *(map(row.get, names) for row in rows)]
    csv.writer(text).writerows(
        [as_csv_text(one) if isinstance(one, str) else one for one in line] for line in lines
    )
    return text.getvalue()


def fields_with_verdicts(overview: Overview) -> list[dict[str, object]]:
    """Of every row of every run. Only the latest results are ranked, so only they have verdicts."""
    verdicts = {row: _verdict_fields(board, row) for board in overview.boards for row in board.ranked}
    return [plain_fields(row) | verdicts.get(row, {}) for row in overview.everything]


def _verdict_fields(board: Board, row: Row) -> dict[str, object]:
    score = board.ranking.main_score
    fields: dict[str, object] = {"main_score_name": score}
    fields["main_score"] = score and board.ranking.figure(board.contestants[row], score)
    for prefix, metric in (TIME, TIME), (MEMORY, MEMORY), ("main_score", score):
        lead = board.ranking.lead_over(board.contestants[row], metric) if metric else None
        fields |= {
            f"{prefix}_{name}": lead and getattr(lead, name) for name in ("leader", "change", "low", "high")
        }
        fields[f"{prefix}_verdict"] = lead and str(lead.verdict)
    return fields


def plain_fields(row: Row) -> dict[str, object]:
    """A row with nothing nested. Figures are medians over the rounds."""
    origin, record, times = row.origin, row.record, row.samples[TIME]
    fields = {
        "run": origin.name,
        "started": origin.started.isoformat(timespec="seconds") if record else None,
        "platform": origin.platform,
        "machine": origin.machine,
        "commit": origin.commit,
        "framework": row.framework,
        "version": record and record.framework_version,
        "corpus": row.corpus,
        "corpus_sha256": record and record.corpus.sha256,
        "tokens": record and record.corpus.tokens,
        "setting": row.setting,
        **row.settings,
        "ns_exponent": row.ns_exponent,
        "ignored": record and " ".join(record.ignored),
        "status": str(record.status) if record else "ok",
        "contended": bool(record and record.contended),
        "rounds": len(times),
        "time_s": row.median(TIME),
        "time_min_s": min(times, default=None),
        "time_max_s": max(times, default=None),
        **{f"{phase}_s": row.phase_seconds(phase) for phase in PHASES},
        "cost": row.cost,
        "peak_memory_mib": row.median(MEMORY),
        "scorer": row.scorer or "w2vbench",
    }
    return fields | {f"{name}_score" if name in fields else name: row.median(name) for name in row.scores}
