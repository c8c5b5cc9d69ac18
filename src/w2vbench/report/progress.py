"""What a run says while it goes on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.corpus.sources import is_built_in
from w2vbench.messages import counted, listed, quoted
from w2vbench.report.boards import Board
from w2vbench.report.console import StatusLine
from w2vbench.report.summary import summarise
from w2vbench.report.terminal import print_in_brief
from w2vbench.report.wording import distinct, timing
from w2vbench.store.record import MEMORY, TIME, Record

_TOKENS_SHOWN = 6


class RunProgress(StatusLine):
    """Puts the events of a run into words. Rounds get a line each only inside `listing_rounds`."""

    def __init__(self, console: Console, verbose: bool = False) -> None:
        super().__init__(console)
        self.verbose = verbose
        self._title = ""
        self._field: Board | None = None  # those in the race, if each round of it gets only one line
        self._done: int | None = None  # the rounds listed so far
        self._total: int | None = None
        self._said: set[str] = set()

    @contextmanager
    def titled(self, title: str) -> Iterator[None]:
        """Start the status of each round with this."""
        self._title = f"{title}, "
        try:
            yield
        finally:
            self._title = ""

    @contextmanager
    def listing_rounds(self, total: int | None, done: int = 0) -> Iterator[None]:
        self._total = total
        self._done = done
        try:
            yield
        finally:
            self._done = None
            self.clear()

    def data_is_ready(self, corpus: PreparedCorpus, sets: Sequence[str]) -> None:
        is_known = is_built_in(corpus.name) and not self.verbose
        for text in sets if corpus.part_of or is_known else [describe_corpus(corpus), *sets]:
            if text not in self._said:
                self._said.add(text)
                self.say(text)

    def race_begins(self, records: Sequence[Record]) -> None:
        self._field = Board(records) if len(records) > 1 and not self.verbose else None
        if len(records) > 1 and (self.verbose or any(one.why_whole_runs for one in records)):
            self._list(f"a race of {len(records)}, {distinct(map(timing, records))}")

    def round_goes_on(self, record: Record, number: int, status: str) -> None:
        self.show(f"{self._title}round {number}, {training_name(record)}: {status}")

    def round_ends(self, record: Record) -> None:
        if self._done is not None:
            self._done += 1
            if record.has_failed or not self._field:
                text = f"{self._position} {training_name(record)}: {latest_round(record)}"
                self.say(text, "red" if record.has_failed else None)

    def all_have_trained(self, number: int, records: Sequence[Record]) -> None:
        """List the times of the first rounds, and then of every power of two."""
        if (field := self._field) and (number < 4 or number.bit_count() == 1):
            times = [f"{field.label(one)} {one.rounds[-1].wall_s:.1f} s" for one in records if one.is_valid]
            if times:
                self._list(f"{self._position} {records[0].named_setting}, round {number}: {', '.join(times)}")

    @property
    def _position(self) -> str:
        return f"[{self._done}/{self._total}]" if self._total else f"[{self._done}]"

    def round_restarts(self, records: Sequence[Record], taken_back: int) -> None:
        self._list(f"this round starts again, {timing(records[0])}")
        if self._done is not None:
            self._done -= taken_back

    def no_more_rounds(self, records: Sequence[Record]) -> None:
        if self.verbose:
            self._list(f"no more rounds are needed of {listed(list(map(training_name, records)))}")

    def more_races_follow(self, records: Sequence[Record], races: int, seconds: float | None) -> None:
        self.clear()
        if len(records) > 1:
            print_in_brief(self.console, board := Board(records))
            self.say(str(summarise(board).conclusion or ""))
        if seconds is not None:
            self.say(f"{counted(races, 'race')} to go, {rough_duration(seconds)}\n", "bold")

    def _list(self, text: str) -> None:
        if self._done is not None:
            self.say(text)


def rough_duration(seconds: float) -> str:
    if seconds < 85:
        return f"about {max(10, round(seconds, -1)):.0f} seconds"
    minutes = max(2, round(seconds / 60))
    return f"about {minutes} minutes" if minutes < 120 else f"about {minutes / 60:.0f} hours"


def training_name(record: Record) -> str:
    part = f" on {record.corpus.name}" if record.corpus.part_of else ""
    setting = f" {record.setting}" if record.is_word2vec else record.setting.removeprefix(record.method)
    return f"{record.framework}{setting}{part}"


def latest_round(record: Record) -> str:
    if record.has_failed:
        return f"FAILED ({record.status})"
    return typical_round(record.model_copy(update={"rounds": record.rounds[-1:]}))


def typical_round(record: Record) -> str:
    """Write the medians of its main figures."""
    medians = {name: record.median(name) for name in list(record.target) or record.scores[:2]}
    scores = (f"{name} {'n/a' if score is None else f'{score:.3f}'}" for name, score in medians.items())
    return ", ".join([*time_and_memory(record), *scores])


def time_and_memory(record: Record) -> list[str]:
    return [f"{record.median(TIME):.1f} s", f"{record.median(MEMORY):,.0f} MiB"]


def describe_corpus(corpus: PreparedCorpus) -> str:
    summary = corpus.summary
    rest = ", the rest held out" if corpus.holdout else ""
    changes = "; ".join(f"{change}: {count:,}" for change, count in summary.changes.items())
    first = " ".join(quoted(token, 40) for token in corpus.first_tokens(_TOKENS_SHOWN))
    return (
        f"{corpus.name}: {summary.tokens:,} tokens to train on{rest}; {len(summary.counts):,} different words "
        f"({changes or 'the text needed no cleaning'}); "
        f"its first {'session starts' if corpus.reading.is_log else 'tokens'}: {first}"
    )
