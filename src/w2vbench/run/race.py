"""The one loop. Trainings share each round's seed and take turns on the CPU, so that all meet the same noise."""

import math
import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

from w2vbench.files.writing import slug
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.machine import allowed_cpus, free_memory_bytes
from w2vbench.measure.child import (
    Measurement,
    Running,
    SupervisorError,
    SuspendedError,
    measure,
    next_in_turn,
    take_turns,
)
from w2vbench.messages import Note, counted
from w2vbench.options import Options
from w2vbench.run.launch import child_of
from w2vbench.run.training import RoundId, Training
from w2vbench.stats.estimate import LOOKS
from w2vbench.store.record import TURN_S, Record, Timing

_MOST_OF_FREE_MEMORY = 0.7  # the rest is for the next turn, and for scoring
_ROUNDS_FOR_PACE = 3
_BUSY_CORES = 0.25
# Turns may move a training's time by the larger of these, through its waits or through a CPU quota.
_MOST_ERROR_S, _MOST_ERROR_SHARE = 0.1, 0.03
_MOST_TRIES = 3
_NEARLY = 0.8
_CANNOT_BE_PAUSED = "a GPU or a cluster cannot be paused"
BUSY = Note(
    "the machine was busy, so some times are too high; ratios within a race suffer far less",
    "for exact seconds, stop other programs and run again",
)

# Is given all the records of a race before each round, and returns those that need that round.
StopRule = Callable[[Sequence[Record]], Sequence[Record]]


@dataclass(frozen=True)
class Budget:
    rounds: int  # these may take any time
    seconds: float = 0  # further rounds are added while they fit in this

    @classmethod
    def for_pairs(cls, options: Options, races: int = 1) -> Self:
        """Give one of these races its share of --time-budget. With fewer pairs, no change could be proved."""
        return cls(max(2, options.rounds) if options.has("rounds") else LOOKS[0], options.time_budget / races)

    def is_look(self, records: Sequence[Record]) -> bool:
        """Tell whether a stop rule may look at the verdicts now. More looks would add false verdicts."""
        return (done := rounds_done(records)) >= self.rounds and done in LOOKS


def race(trainings: Sequence[Training], still_open: StopRule, budget: Budget) -> None:
    """Add rounds until the stop rule wants no more, or the budget is spent.

    Each result goes into the journal at once, and a resumed race goes on from there. A training that fails leaves.
    """
    run = trainings[0].run
    by_record = {one.record: one for one in trainings}
    records = list(by_record)
    rounds = _Rounds(trainings)
    started = run.clock.now() - seconds_in_children(records)
    run.progress.race_begins(records)
    number = rounds_done(records)
    # After a resume, some may lack the round that was cut off, or those that all must have.
    for missed in (one for one in range(1, number + 1) if one <= budget.rounds or one == number):
        rounds.train(
            missed, [one for one in trainings if one.record.is_valid and one.last_round == missed - 1]
        )
    while wanted := [by_record[record] for record in still_open(records) if record.is_valid]:
        spent_s = run.clock.now() - started
        round_s = rounds.predict_s(wanted)
        if budget.seconds and 0 < number <= budget.rounds:
            _warn_of_overrun(wanted[0], budget, spent_s + (budget.rounds - number) * round_s)
        if number >= budget.rounds and (spent_s + round_s >= budget.seconds or number >= LOOKS[-1]):
            break
        if settled := [
            one for one in in_latest_round(records) if one.is_valid and by_record[one] not in wanted
        ]:
            run.progress.no_more_rounds(settled)
        number += 1
        rounds.train(number, wanted)
    if any(record.busy for record in records):
        run.warn(BUSY)


def _warn_of_overrun(training: Training, budget: Budget, least_s: float) -> None:
    """Say how long the rounds that must run will take, if they cannot fit. It is said once for each setting."""
    start = f"{training.record.setting}: the least useful work, {counted(budget.rounds, 'round')}, takes"
    if least_s > budget.seconds and not any(said.startswith(start) for said in training.run.warnings):
        text = f"{start} about {least_s:,.1f} s, and --time-budget leaves it {max(0, budget.seconds):,.1f} s"
        training.run.warn(Note(text, "it runs to its end, so to save time use fewer --epochs or less text"))


def everyone(records: Sequence[Record]) -> Sequence[Record]:
    """Stop nobody, so that the budget alone decides: the rule for a fixed number of rounds."""
    return records


def all_until(is_clear: Callable[[Sequence[Record]], bool], budget: Budget) -> StopRule:
    """Make the rule for paired rounds: all go on together, until a look finds them clear or one of them fails."""

    def still_open(records: Sequence[Record]) -> Sequence[Record]:
        has_failed = not all(record.is_valid for record in records)
        return [] if has_failed or (budget.is_look(records) and is_clear(records)) else records

    return still_open


def rounds_done(records: Sequence[Record]) -> int:
    """Count a race's rounds by their seeds, since a training may sit some out."""
    seeds = [finished.seed for record in records for finished in record.rounds]
    return max(seeds) - min(seeds) + 1 if seeds else 0


def seconds_in_children(records: Sequence[Record]) -> float:
    return sum(finished.wall_s for record in records for finished in record.rounds)


def in_latest_round(records: Sequence[Record]) -> list[Record]:
    last_seeds = {record: record.rounds[-1].seed if record.rounds else -1 for record in records}
    return [record for record, seed in last_seeds.items() if seed == max(last_seeds.values())]


class _TurnsFailedError(Exception):
    """The message says why."""


class _Rounds:
    """Trains the rounds of one race: in turns where that is fair, or else as whole runs."""

    def __init__(self, trainings: Sequence[Training]) -> None:
        self._run = trainings[0].run
        self._records = [one.record for one in trainings]
        self._pausable = [one.record for one in trainings if one.task.framework.can_be_paused]
        self._overhead = 1.0  # the latest round's whole time, over that of its children
        self._started = 0.0  # of the latest round, leaving out what the next will not repeat
        self._alone_s = defaultdict[Training, list[float]](list)  # the times of its tries without a rival
        self._set_timing(_CANNOT_BE_PAUSED, [one for one in self._records if one not in self._pausable])
        if len(self._pausable) < 2:
            self._set_timing(_CANNOT_BE_PAUSED, self._pausable)
        elif trainings[0].task.plan.options.whole_runs:
            self._set_timing("of --whole-runs", self._pausable)
        else:  # a resumed race goes on as it was
            self._set_timing(
                next(filter(None, (one.why_whole_runs for one in self._pausable)), None), self._pausable
            )

    def predict_s(self, trainings: Sequence[Training]) -> float:
        return self._overhead * _latest_seconds(trainings)

    def train(self, number: int, trainings: Sequence[Training]) -> None:
        if not trainings:
            return
        first = (number - 1) % len(trainings)  # whoever starts has a slight edge
        order = [*trainings[first:], *trainings[:first]]
        clock = self._run.clock
        self._started = clock.now()
        with clock.watching():
            round_id = RoundId(number, secrets.token_hex(4), paced=False)
            in_turns = [one for one in order if one.record.timing is Timing.TURNS]
            whole = [one for one in order if one not in in_turns]  # such as GPU rows, which follow the turns
            while in_turns and in_turns[0].record.timing is Timing.TURNS:
                in_turns = self._try_in_turns(round_id, in_turns)
            for one in [*in_turns, *whole]:
                self._whole_run(one, round_id)
        self._overhead = (clock.now() - self._started) / (_latest_seconds(trainings) or 1)
        self._run.progress.all_have_trained(number, [one.record for one in trainings])

    def _whole_run(self, training: Training, round_id: RoundId) -> None:
        while True:
            try:
                with training.next_round(round_id) as child:
                    take_turns([child])
            except SuspendedError as why:
                self._run.progress.say(f"{why}, so its round starts again")
            else:
                return self._finish(training)

    def _try_in_turns(self, round_id: RoundId, order: Sequence[Training]) -> list[Training]:
        """Return those that must start this round again, because of a suspension or because turns cannot work."""
        before = {one: len(one.record.rounds) for one in order}
        try:
            self._in_turns(round_id._replace(paced=all(one.record.rounds for one in order)), order)
        except SuspendedError as why:
            self._run.progress.say(str(why))
        except _TurnsFailedError as why:
            self._set_timing(str(why), self._pausable)
        else:
            return []
        self._started = self._run.clock.now()
        again = [one for one in order if one.record.is_valid]
        taken_back = [one.record for one in again if len(one.record.rounds) > before[one]]
        for record in taken_back:
            record.rounds.pop()
            self._run.write_entry(record)
        self._run.progress.round_restarts(self._pausable, len(taken_back))
        return again

    def _in_turns(self, round_id: RoundId, order: Sequence[Training]) -> None:
        room_mib = _MOST_OF_FREE_MEMORY * free_memory_bytes() / 2**20
        with ExitStack() as all_children:
            expected_s: dict[Running, float] = {}
            owners = {}
            for one in order:
                own = all_children.enter_context(ExitStack())
                child = own.enter_context(one.next_round(round_id, TURN_S))
                owners[child] = (one, own)
                expected_s[child] = _usual_seconds(one) if round_id.paced else 1
            while expected_s:
                (child := next_in_turn(expected_s)).take_turn()
                if child.has_ended:
                    del expected_s[child]
                    one, own = owners[child]
                    own.close()  # it is judged now, while the others are paused
                    self._finish(one)
                    if not one.record.has_failed:
                        self._require_true_time(one, round_id.number, child.result())
                elif len(expected_s) > 1 and sum(other.resident_mib for other in expected_s) > room_mib:
                    raise _TurnsFailedError("there is too little memory for all at once")

    def _require_true_time(self, training: Training, number: int, result: Measurement) -> None:
        """Give up turns if this round would have taken another time alone."""
        name = training.record.framework
        most_error_s = max(_MOST_ERROR_S, _MOST_ERROR_SHARE * result.wall_s)
        if result.quota_error_s > most_error_s:
            raise _TurnsFailedError(f"the CPU quota holds a side back ({name})")
        if training.waits_too_much_for_turns:
            raise _TurnsFailedError(f"a side mostly waits ({name})")
        # Only a run without pauses tells an idle timer from one that the trainer waits for. Ours wait for none.
        is_in_doubt = result.waited_while_paused and isinstance(training.task.framework, CustomFramework)
        tries_s = self._alone_s[training]
        # Other load can hide a sleep, so a solo run that was slower than the round is repeated.
        while (
            is_in_doubt
            and len(tries_s) < _MOST_TRIES
            and result.wall_s < _NEARLY * min(tries_s, default=math.inf)
        ):
            alone = self._try_alone(training, number)
            if not alone or alone.slept_through_pause or alone.asleep_s - result.asleep_s > most_error_s:
                raise _TurnsFailedError(f"a side's waits go on while it is paused ({name})")
            tries_s.append(alone.wall_s)

    def _try_alone(self, training: Training, number: int) -> Measurement | None:
        """Run a round's command with no rival, and keep nothing of it. Return None if it fails."""
        run = self._run
        task = training.task
        started = self._run.clock.now()
        run.progress.round_goes_on(training.record, number, "training alone, to see whether it waits")
        log = run.folder.path / f"{slug(training.record.name)}-alone.log"
        with (
            suppress(SupervisorError),
            child_of(task, task.framework.command(task.job(number)), log) as child,
        ):
            result = measure(replace(child, turn_s=TURN_S))  # the end of a turn is where a sleep is noticed
            self._started += run.clock.now() - started
            return None if result.exit_status else result
        return None

    def _finish(self, training: Training) -> None:
        record = training.record
        record.busy |= _was_busy(record)
        # If this fails, the run stops, since it could not keep further rounds.
        self._run.folder.journal.write(record)
        self._run.progress.round_ends(record)

    def _set_timing(self, why_whole_runs: str | None, records: Sequence[Record]) -> None:
        for record in records:
            if len(self._records) > 1:
                record.timing = Timing.WHOLE_RUNS if why_whole_runs else Timing.TURNS
                record.why_whole_runs = why_whole_runs
            else:
                record.timing = Timing.ALONE
                record.why_whole_runs = None


def _latest_seconds(trainings: Sequence[Training]) -> float:
    return sum(finished.wall_s for one in trainings for finished in one.record.rounds[-1:])


def _usual_seconds(training: Training) -> float:
    return median(finished.wall_s for finished in training.record.rounds[-_ROUNDS_FOR_PACE:])


def _was_busy(record: Record) -> bool:
    """Tell whether other programs took cores that its latest round needed."""
    others = (record.rounds and not record.contended and record.rounds[-1].other_load_cores) or 0
    return others >= _BUSY_CORES and others + record.settings.workers > len(allowed_cpus())
