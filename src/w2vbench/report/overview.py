"""Rows, sorted into the groups within which it is fair to compare them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from w2vbench.frameworks.contract import PARTLY_MEASURED
from w2vbench.ranking.contestant import COST, RATIOS, Contestant
from w2vbench.ranking.standings import Ranking
from w2vbench.report.rows import Origin, Row, rows_of_run
from w2vbench.settings import EXECUTION_SETTINGS, Settings
from w2vbench.store.record import MEMORY, TIME, Record
from w2vbench.store.saved_run import SavedRun

T = TypeVar("T")


def grouped(rows: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


@dataclass(frozen=True)
class Board:
    """One corpus under one setting or one sweep of it, on any machines and with any number of workers."""

    rows: Sequence[Row]
    named_in_labels: Sequence[str] = ()  # the settings that a label may name; by default, all

    @property
    def title(self) -> str:
        parts = [row.setting.split("+") for row in self.rows]
        setting = [parts[0][0], *(part for part in parts[0][1:] if all(part in one for one in parts))]
        return f"{'+'.join(setting)} on {self.rows[0].corpus}"

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.title, list(self.contestants.values()))

    @cached_property
    def contestants(self) -> dict[Row, Contestant]:
        return {row: Contestant(self.label(row), _figures_to_rank(row), row.record) for row in self.ranked}

    @cached_property
    def by_speed(self) -> list[Row]:
        """As `ranked`, but by each one's gap to the leader in the rounds that they shared."""
        standings = self.ranking.standings(TIME)
        places = {one: place for place, one in enumerate(standings.best_first if standings else [])}
        return sorted(self.ranked, key=lambda row: places.get(self.contestants[row], len(places)))

    @cached_property
    def ranked(self) -> list[Row]:
        """The valid rows: fastest first, and then those whose time means nothing."""
        timed = sorted((row for row in self.rows if row.is_timed), key=lambda row: row.seconds)
        return timed + [row for row in self.rows if row.is_valid and not row.is_timed]

    @cached_property
    def scores(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.ranked for name in row.scores))

    def widest_margin(self, score: str) -> float | None:
        return max(
            filter(None, (row.record.margin(score) for row in self.ranked if row.record)), default=None
        )

    @cached_property
    def places(self) -> list[Origin]:
        return [rows[0].origin for rows in grouped(self.rows, lambda row: row.origin.place)]

    def place(self, origin: Origin) -> str:
        """Its label, with the machine if that label was given to several."""
        is_shared = sum(other.platform == origin.platform for other in self.places) > 1
        return f"{origin.platform} ({origin.machine})" if is_shared else origin.platform

    def contestant(self, row: Row) -> str:
        return row.framework + (f" on {self.place(row.origin)}" if len(self.places) > 1 else "")

    def label(self, row: Row, without: str = "") -> str:
        """With whatever else tells this row from the others."""
        tests, varied = self._what_varies[row.origin.place]
        test = f" in {_own_test(row) or 'the suite'}" if len(tests[row.framework]) > 1 else ""
        values = {**row.settings, "ns_exponent": row.ns_exponent, without: None}
        settings = (f", {name} {values[name]}" for name in varied if values.get(name) is not None)
        return self.contestant(row) + test + "".join(settings)

    @cached_property
    def _what_varies(self) -> dict[Hashable, tuple[dict[str, set[str | None]], list[str]]]:
        """In each place: each framework's tests, and the settings."""
        found: dict[Hashable, tuple[dict[str, set[str | None]], list[str]]] = {}
        for here in grouped(self.rows, lambda row: row.origin.place):
            tests = {
                same[0].framework: set(map(_own_test, same))
                for same in grouped(here, lambda row: row.framework)
            }
            names = self.named_in_labels or Settings.model_fields
            varied = [name for name in names if len({str(row.settings.get(name)) for row in here}) > 1]
            found[here[0].origin.place] = tests, varied
        return found


@dataclass(frozen=True)
class Search:
    """The tries of all searches for one target on one corpus."""

    rows: Sequence[Row]
    target: Mapping[str, float]

    @property
    def title(self) -> str:
        scores = " and ".join(f"{name} ≥ {least:g}" for name, least in self.target.items())
        return f"{scores} on {self.rows[0].corpus}"

    @cached_property
    def outcomes(self) -> list[Row]:
        """For each framework and place, its fastest success, or else its nearest miss. The winner is first."""
        searches = grouped(self.rows, _benchmark)
        # Within one search the fewest epochs win, not the luckiest time.
        bests = [
            min(tries, key=lambda row: (self._miss(row), record_of(row).settings.epochs))
            for tries in searches
        ]
        bests.sort(key=lambda row: (self._miss(row), row.seconds if row.is_timed else float("inf")))
        return [rows[0] for rows in grouped(bests, lambda row: (row.framework, row.origin.place))]

    @property
    def winners(self) -> list[Row]:
        return [row for row in self.outcomes if record_of(row).reaches_target]

    def label(self, row: Row) -> str:
        return self.board.label(row)

    @cached_property
    def board(self) -> Board:
        return Board(self.outcomes, sorted(EXECUTION_SETTINGS, reverse=True))

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(f"time to {self.title}", list(self.contestants.values()))

    @cached_property
    def contestants(self) -> dict[Row, Contestant]:
        """The winners, without scores: their quality is good enough by definition."""

        def costs(row: Row) -> dict[str, Sequence[float]]:
            return {name: values for name, values in _figures_to_rank(row).items() if name in RATIOS}

        return {row: Contestant(self.label(row), costs(row), row.record) for row in self.winners}

    def most_epochs(self, outcome: Row) -> int:
        return max(
            record_of(row).settings.epochs for row in self.rows if _benchmark(row) == _benchmark(outcome)
        )

    def _miss(self, row: Row) -> float:
        if record_of(row).reaches_target:
            return 0
        return 1 + sum(max(0, least - (row.median(name) or -1)) for name, least in self.target.items())


@dataclass(frozen=True)
class Overview:
    current: Sequence[Row]  # the latest result of each benchmark
    everything: Sequence[Row]  # oldest first

    @classmethod
    def of_rows(cls, rows: Sequence[Row]) -> "Overview":
        rows, current = _apart_by_sets(rows), []
        for history in grouped(rows, _benchmark):
            # A quality check under -n must not push a real timing out of the report.
            latest = next((row for row in reversed(history) if row.is_timed or not row.is_valid), history[-1])
            current += [row for row in history if row.origin is latest.origin]
        return cls([same[-1] for same in grouped(current, lambda row: (_benchmark(row), row.learning))], rows)

    @classmethod
    def of_run(cls, run: SavedRun, name: str, saved: Mapping[str, SavedRun]) -> "Overview":
        """One run, with the history of its own benchmarks."""
        earlier = (row for other, past in saved.items() if other != name for row in rows_of_run(past, other))
        now = rows_of_run(run, name)
        wanted = set(map(_on_any_hardware, now))
        return cls(
            cls.of_rows(now).current, [row for row in earlier if _on_any_hardware(row) in wanted] + now
        )

    @cached_property
    def boards(self) -> list[Board]:
        plain = [
            row
            for row in self.current
            if not (row.record and (row.record.target or row.record.corpus.part_of))
        ]
        # What one run trained under one named setting is a sweep. It meets the same sweep of other runs.
        sweeps = grouped(plain, lambda row: (row.origin, row.corpus_id, row.scorer, row.named_setting))
        values: dict[Row, Hashable] = {}
        for sweep in sweeps:
            values |= dict.fromkeys(sweep, frozenset(row.learning for row in sweep))
        return list(map(Board, grouped(plain, lambda row: (row.corpus_id, values[row], row.scorer))))

    @property
    def rankings(self) -> list[Ranking]:
        return [*(search.ranking for search in self.searches), *(board.ranking for board in self.boards)]

    @cached_property
    def searches(self) -> list[Search]:
        tries = (row for row in self.current if row.record and row.record.target)
        groups = grouped(
            tries, lambda row: (row.corpus_id, row.scorer, *sorted(record_of(row).target.items()))
        )
        return [Search(rows, record_of(rows[0]).target) for rows in groups]

    def history(self, board: Board) -> list[list[Row]]:
        """The runs of each of its benchmarks that has more than one."""
        return [runs for row in board.rows if len(runs := self._histories.get(_benchmark(row), [])) > 1]

    def parts(self, whole: Row) -> list[Row]:
        """The same training on parts of its corpus."""
        return [
            row
            for row in self.current
            if row.record
            and row.record.corpus.part_of == whole.corpus_id
            and (row.framework, row.origin.place, row.settings)
            == (whole.framework, whole.origin.place, whole.settings)
        ]

    @cached_property
    def origins(self) -> list[Origin]:
        return list(dict.fromkeys(row.origin for row in self.current))

    @cached_property
    def _histories(self) -> dict[Hashable, list[Row]]:
        """A machine that replaced another under one label carries its history on. Those that alternate do not."""
        histories: dict[Hashable, list[Row]] = {}
        for under_one_label in grouped(self.everything, _on_any_hardware):
            earlier: list[Row] = []
            for runs in grouped(under_one_label, lambda row: row.origin.hardware):
                is_successor = earlier and earlier[-1].origin.started < runs[0].origin.started
                earlier = (histories.pop(_benchmark(earlier[-1])) if is_successor else []) + runs
                histories[_benchmark(runs[0])] = earlier
        return histories


def _figures_to_rank(row: Row) -> dict[str, Sequence[float]]:
    """Without what was not measured fairly, or not in every round."""
    times, price = row.samples[TIME], row.origin.price_per_hour
    figures = {name: values for name, values in row.samples.items() if len(values) == len(times)}
    if row.record and PARTLY_MEASURED in row.record.details:
        del figures[MEMORY]
    if not row.is_timed:
        del figures[TIME]
    elif price:
        figures[COST] = [price * seconds / 3600 for seconds in times]
    return figures


def _apart_by_sets(rows: Sequence[Row]) -> list[Row]:
    """Scores on two different sets that share a name must never meet in one column."""
    sets = {row: row.record.scoring.sets if row.record else {} for row in rows}
    versions = Counter(name for name, _ in {item for one in sets.values() for item in one.items()})

    def told_apart(row: Row) -> Row:
        remarks = [
            f"scored on {name} with hash {digest}" for name, digest in sets[row].items() if versions[name] > 1
        ]
        return replace(row, scorer=", ".join(filter(None, [row.scorer, *remarks]))) if remarks else row

    return list(map(told_apart, rows))


def _benchmark(row: Row) -> Hashable:
    """What a later row replaces an earlier one in. All tries of a search are one benchmark."""
    return _on_any_hardware(row), row.origin.hardware


def _on_any_hardware(row: Row) -> Hashable:
    target = sorted(row.record.target.items()) if row.record else []
    settings = [(name, value) for name, value in row.settings.items() if not (target and name == "epochs")]
    source = row.framework, _own_test(row)
    return source, row.origin.platform, row.corpus_id, row.scorer, repr(settings), repr(target)


def _own_test(row: Row) -> str | None:
    return row.record.own_test if row.record else None


def record_of(row: Row) -> Record:
    """For rows that cannot be the 2017 tool's, such as the tries of a search."""
    assert row.record
    return row.record
