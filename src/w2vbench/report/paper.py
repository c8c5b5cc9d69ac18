"""The report's tables as a paper has them: in plain words, with no flag and no advice. `latex` typesets them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from w2vbench.files.writing import slug
from w2vbench.messages import counted, listed, unknown_name, unused
from w2vbench.options import Options
from w2vbench.report import scaling, tables, wording
from w2vbench.report.boards import Board, Methods, Search, grouped
from w2vbench.report.columns import SECONDS, score_in_a_paper
from w2vbench.report.methods import title_of
from w2vbench.report.notes import warnings_about
from w2vbench.report.overview import Overview
from w2vbench.report.table import Cell, Column, Table, one_line
from w2vbench.stats.comparison import Standing
from w2vbench.stats.metric import MEAN_SCORE
from w2vbench.store.record import MEMORY, RESOURCES, TIME, Record, Status, Timing

_USUAL_COSTS = ("time", "time_gap", "cost", "training", "memory")
_SCORES_BESIDE_COSTS, _SCORES_ALONE = 4, 6  # what the width of a page holds
_FRAMEWORKS = {
    "gensim-iter": "gensim (iterator)",
    "originalc": "word2vec (C)",
    "spark": "Spark ML",
    "dl4j": "Deeplearning4j",
    "fasttext": "fastText",
    "tensorflow": "TensorFlow",
    "pytorch": "PyTorch",
    "paddle": "PaddlePaddle",
    "triton-gpu": "Triton (GPU)",
    "simd": "simd (w2vbench)",
}
_FRAMEWORKS |= {f"{name}-gpu": f"{_FRAMEWORKS[name]} (GPU)" for name in ("tensorflow", "pytorch", "paddle")}
_CORPORA = {"wiki-sample": "a sample of English Wikipedia", "planted": "a synthetic corpus"}
_SETTINGS = {
    "epochs": "epochs",
    "size": "dimensions",
    "window": "window",
    "min_count": "minimum count",
    "negative": "negative samples",
    "ns_exponent": "sampling exponent",
    "sample": "subsampling threshold",
    "alpha": "learning rate",
    "workers": "threads",
    "batch_size": "batch size",
}
_TIMINGS = {
    Timing.TURNS: "in short turns on the same CPU, so that all met the same noise",
    Timing.WHOLE_RUNS: "one after another, in rotating order",
    Timing.ALONE: "one after another",
}
_FAILURES = {
    Status.BELOW_THRESHOLD: "scored under the required minimum",
    Status.DIVERGED: "diverged",
    Status.WRONG_VOCABULARY: "trained another vocabulary",
    Status.BAD_OUTPUT: "wrote no usable vectors",
    Status.CRASHED: "crashed",
    Status.TIMED_OUT: "ran past the time limit",
}


def paper_tables(overview: Overview, flags: Options | None = None) -> list[Table]:
    """Return the tables that --table asks for, with the columns of --show and the names of --rename.

    Each one's title is its label, and its caption has a sentence a line, without a full stop.
    """
    labels, show, rename = (flags.table, flags.show, flags.rename) if flags else ([], [], [])
    paper = _Paper(
        show, {name: text for name, _, text in (word.partition("=") for word in rename)}, overview.methods
    )
    for search in overview.searches:
        paper.add_time_to_quality(search)
    for board in overview.boards:
        paper.add_leaderboard(board)
        paper.add_by_workers(board)
        paper.add_by_corpus_size(overview, board)
    wanted = [label.removeprefix("tab:") for label in labels]
    names = {name for record in overview.current for name in (record.framework, record.corpus.name)}
    _require_known("column in --show", show, paper.offered)
    _require_known("table", wanted, paper.tables)
    _require_known("name in --rename", paper.renamed, sorted({*names, *paper.names_used, *paper.offered}))
    return [paper.tables[label] for label in dict.fromkeys(wanted or paper.tables)]


def _require_known(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise unknown_name(kind, name, known)


class _Paper:
    def __init__(self, show: Sequence[str], renamed: dict[str, str], methods: Sequence[Methods]) -> None:
        self.methods = methods
        self.show = show
        self.renamed = renamed
        self.tables: dict[str, Table] = {}  # by label
        self.offered: dict[str, Column[Any]] = {}  # what --show could have picked
        self.names_used = {"framework"}  # what --rename could have changed

    def add_leaderboard(self, board: Board) -> None:
        """Add a leaderboard. Unless --show chose the columns, the scores that do not fit follow in other tables."""
        table = tables.leaderboard(board)
        score = board.ranking.main_score
        self.offered |= _usable(table)
        main = list(score.sets) if score else []
        # heldout only checks that a training learned, so it is shown only where it is the main score.
        others = [name for name in board.scores if name not in (*main, "heldout")]
        scores = main + ([MEAN_SCORE] if len(main) > 1 else []) + others
        beside = scores[:_SCORES_BESIDE_COSTS] if len(main) < _SCORES_BESIDE_COSTS else [MEAN_SCORE]
        if not board.valid:
            return
        subject = self._subject(board.valid)
        left_out = self._failures(board, board.records)
        self._add(board.title, subject, board, table, self.show or [*_USUAL_COSTS, *beside], left_out)
        rest = [] if self.show else [name for name in scores if name not in beside]
        for start in range(0, len(rest), _SCORES_ALONE):
            some = rest[start : start + _SCORES_ALONE]
            self._add(f"{board.title} scores", f"scores of {subject}", board, table, some)

    def add_time_to_quality(self, search: Search) -> None:
        table = tables.time_to_quality(search)
        self.offered |= _usable(table)
        if not (records := [record for record in search.records if not record.has_failed]):
            return
        notes = ["Each row is the fastest training that reached the target"]
        for record in records:
            row = f"The row of {self._record(search, record)}"
            if not record.reaches_target:
                epochs = counted(search.most_epochs(record), "epoch")
                notes.append(f"{row} is its best try, since it missed the target with up to {epochs}")
            if len({one.settings.objective for one in records}) > 1:
                notes.append(f"{row} is {wording.objectives([record])}")
        notes += self._failures(search, search.records)
        rate = ["alpha"] if len({record.settings.alpha for record in records}) > 1 else []
        keys = self.show or ["epochs", *rate, *search.target, *_USUAL_COSTS]
        goal = listed([f"{self._score(name, records)} ≥ {least:g}" for name, least in search.target.items()])
        title = f"time to reach {goal}, for {self._subject(records)}"
        self._add(search.title, title, search, replace(table, items=records), keys, notes)

    def add_by_workers(self, board: Board) -> None:
        if not (table := scaling.by_workers(board)).items:
            return
        notes = [
            "A speed-up is that of the training phase against the fewest threads",
            "An efficiency of 100% is a speed-up in proportion to the threads",
        ]
        if any(one.is_implausible for one in table.items):
            notes.append("One well over 100% suggests that the machine's speed changed")
        title = f"speed-up from more threads, for {self._subject([one.record for one in table.items])}"
        self._add(table.title, title, board, table, table.catalogue, notes, without="workers")

    def add_by_corpus_size(self, overview: Overview, board: Board) -> None:
        if not (table := scaling.by_corpus_size(overview, board)).items:
            return
        parts = [part for whole in board.records for part in overview.parts(whole)]
        notes = ["A smaller corpus is the first part of the whole, with its own vocabulary"]
        notes += (f"{failure} on a smaller corpus" for failure in self._failures(board, parts))
        wholes = [record for record in table.items if not record.corpus.part_of]
        title = f"time and memory by corpus size, for {self._subject(wholes)}"
        self._add(table.title, title, board, table, ["tokens", "time", "memory"], notes, without="workers")

    def _add(
        self,
        label: str,
        title: str,
        board: Board,
        table: Table,
        keys: Iterable[str],
        notes: Sequence[str] = (),
        without: str = "",
    ) -> None:
        """Add these columns of a table, with notes that speak only of them."""
        usable = _usable(table)
        if not (columns := [usable[key] for key in dict.fromkeys(keys) if key in usable]):
            return
        record_of = {item: record for item in table.items if (record := table.columns[0].cell(item).record)}
        names = {item: self._record(board, record, without) for item, record in record_of.items()}
        heading = self._name("framework", "Implementation")
        records = list(record_of.values())
        titled = (replace(column, title=self._title(column)) for column in columns)
        shown = Table(label, table.items, [Column(heading, names.get), *titled])
        metrics = list(dict.fromkeys(column.metric for column in columns if column.metric))
        notes = [
            *notes,
            *dict.fromkeys(note for column in columns for note in self._explanations(board, column)),
            *_pairing(shown, records),
            *self._coverage(records, metrics),
            *self._warnings(board, metrics),
            *self._set_up(board, records),
        ]
        rounds = [len(record.rounds) for record in records]
        figures = f"medians of {wording.span(rounds)} rounds" if max(rounds) > 1 else "from one round"
        caption = [wording.capitalised(title), f"Figures are {figures}", *_marks(shown, board)]
        label = unused(slug(label).replace("_", "-"), self.tables)
        baselines = _baselines(self.methods, records, [column.key for column in columns])
        self.tables[label] = replace(
            shown, title=label, caption="\n".join(map(one_line, caption)), notes=notes, baselines=baselines
        )

    def _name(self, name: str, usual: str) -> str:
        self.names_used.add(name)
        return self.renamed.get(name, usual)

    def _framework(self, record: Record) -> str:
        return self._name(record.framework, _FRAMEWORKS.get(record.framework, record.framework))

    def _record(self, board: Board, record: Record, without: str = "") -> str:
        return self._name(
            board.label(record, without), self._framework(record) + board.qualifier(record, without)
        )

    def _score(self, name: str, records: Sequence[Record]) -> str:
        return self._name(name, score_in_a_paper(name, records)[0])

    def _title(self, column: Column[Any]) -> str:
        of_other = f"{self._title(column.gap_of)} " if column.gap_of else ""
        return self._name(column.key, of_other + column.paper_title)

    def _subject(self, records: Sequence[Record]) -> str:
        """Say what was trained, such as `CBOW with negative sampling on news.txt (500,000 tokens, …)`."""
        corpus = records[0].corpus
        name = self._name(corpus.name, _CORPORA.get(corpus.name.partition(":")[0], corpus.name))
        kept = [record.corpus.vocabulary for record in records if record.corpus.vocabulary is not None]
        size = f" ({corpus.tokens:,} tokens, vocabulary of {wording.span(kept)})" if kept else ""
        return f"{wording.objectives(records)} on {name}{size}"

    def _failures(self, board: Board, records: Iterable[Record]) -> list[str]:
        failed = (record for record in records if record.has_failed)
        return [f"Left out: {self._record(board, one)}, which {_FAILURES[one.status]}" for one in failed]

    def _explanations(self, board: Board, column: Column[Any]) -> Iterator[str]:
        figure = column.gap_of or column
        score = board.ranking.main_score
        if figure.key == MEAN_SCORE and score:
            sets = [self._score(one, board.records) for one in score.sets]
            yield f"{self._title(figure)} is the mean of {listed(sets)}"
        elif figure.note:
            yield f"{self._title(figure)} is {figure.note}"
        if column.gap_of:
            yield f"Each {column.paper_title} is against the best row"
            yield "Intervals in brackets are widened for the number of comparisons"
        elif column.metric in board.scores and column.unit:
            yield "Under a score's name is its 95% margin of error, from the size of its set"

    def _coverage(self, records: Sequence[Record], metrics: Iterable[str]) -> Iterator[str]:
        shares = {name: [one.coverage[name] for one in records if name in one.coverage] for name in metrics}
        if partly := [
            f"{wording.span(round(100 * share) for share in each)}% of {self._score(name, records)}"
            for name, each in shares.items()
            if min(each, default=1) < 0.995
        ]:
            yield f"The vocabulary covers {listed(partly)}"

    def _warnings(self, board: Board, metrics: Collection[str]) -> Iterator[str]:
        notes = warnings_about(board, partial(self._record, board))
        yield from (f"Note that {note.text}" for note in notes if note.metric in (None, *metrics))
        if TIME in metrics and board.timed != board.valid:
            yield "Times are left out for trainings that ran side by side"
        if board.scoring and set(board.scores) & set(metrics):
            yield f"Scoring: {board.scoring}"

    def _set_up(self, board: Board, records: Sequence[Record]) -> Iterator[str]:
        """Yield what a reviewer needs to repeat it."""
        if settings := list(_shared_settings(records)):
            yield f"Settings: {', '.join(settings)}"
        by_framework = grouped(records, lambda record: record.framework)
        if versions := [
            f"{self._framework(own[0])} {facts}" for own in by_framework if (facts := _version(own))
        ]:
            yield f"Versions: {'; '.join(versions)}"
        if len(timed := [record for record in records if record.is_timed and not record.is_from_2017]) > 1:
            yield f"Trainings ran {_either(_TIMINGS[record.timing] for record in timed)}"
        for first, *_ in grouped(records, lambda record: record.origin.place):
            yield f"Machine{f' {first.origin.platform}' if len(board.places) > 1 else ''}: {first.origin.machine}"


def _usable(table: Table) -> dict[str, Column[Any]]:
    """Return the columns that have a figure for a paper, without the cells that cannot be compared."""

    def comparable(column: Column[Any], item: object) -> Cell | None:
        return cell if (cell := column.cell(item)).is_comparable else None

    columns = (
        replace(one, value=partial(comparable, one)) for one in table.catalogue.values() if one.paper_title
    )
    return {column.key: column for column in Table("", table.items, list(columns)).cells}


def _marks(table: Table, board: Board) -> Iterator[str]:
    marked = (
        one.metric for one, cells in table.cells.items() if one.metric and any(cell.mark for cell in cells)
    )
    if limits := wording.distinct(
        f"{100 * metric.limit:g}% in {metric.name}" if metric.is_ratio else f"{metric.limit:g} in score"
        for metric in map(board.ranking.limits.metric, marked)
    ):
        yield f"Bold marks the best, and those shown to be level with it (within {limits})"
    if any(cell.mark is Standing.UNKNOWN for row in table.rows for cell in row):
        yield "† marks those that the data cannot tell from the best"
    if not all(cell.text for row in table.rows for cell in row):
        yield "A dash marks a figure that was not measured"


def _pairing(table: Table, records: Sequence[Record]) -> Iterator[str]:
    is_compared = any(cell.mark or cell.interval for row in table.rows for cell in row)
    if is_compared and any(len(record.rounds) > 1 for record in records):
        yield "Rows are compared round by round, so the comparisons need not follow the medians"


def _baselines(
    methods: Sequence[Methods], records: Sequence[Record], keys: Sequence[str]
) -> list[list[Cell]]:
    """Return a row for each other method that has one of the table's scores."""
    rows = []
    for board in (board for board in methods if not set(board.trainings).isdisjoint(records)):
        for other in (one for one in board.others if one.is_valid and set(one.scores) & set(keys)):
            name = (
                title_of(other).removeprefix("the ")
                if other.framework == other.method
                else board.label(other)
            )
            figures = (other.median(key) if key in (*other.scores, *RESOURCES) else None for key in keys)
            forms = ({TIME: SECONDS, MEMORY: "{:,.0f}"}.get(key, "{:.3f}") for key in keys)
            cells = (
                Cell("" if one is None else form.format(one))
                for one, form in zip(figures, forms, strict=True)
            )
            rows.append([Cell(wording.capitalised(name)), *cells])
    return rows


def _shared_settings(records: Sequence[Record]) -> Iterator[str]:
    for name, words in _SETTINGS.items():
        value, *others = {record.settings.stated.get(name) for record in records}
        if others or value is None or (name, value) == ("negative", 0):  # the caption names the objective
            continue
        yield "no subsampling" if (name, value) == ("sample", 0) else f"{words} {value}"


def _version(records: Sequence[Record]) -> str:
    """Say which version of one framework trained these records, and how its work differed."""
    facts = [
        f"{_SETTINGS.get(name, name)}: {_either(record.details.get(name) for record in records)}"
        for name in dict.fromkeys(name for record in records for name in record.details)
    ]
    facts += (
        f"{name} {_either(record.parameters.get(name) for record in records)}"
        for name in dict.fromkeys(name for record in records for name in record.parameters)
    )
    facts += dict.fromkeys(record.runtime for record in records if record.runtime)
    if ignored := wording.distinct(
        _SETTINGS.get(name, name) for record in records for name in record.ignored
    ):
        facts.append(f"ignores the {ignored}")
    version = _either(record.framework_version for record in records)
    return f"{version} ({', '.join(facts)})".lstrip() if facts else version


def _either(texts: Iterable[str | None]) -> str:
    return " or ".join(dict.fromkeys(filter(None, texts)))
