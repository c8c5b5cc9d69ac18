"""Trainings that share each seed and take turns on the CPU, so that all of them meet the same noise."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from statistics import median

from w2vbench.machine import free_memory_bytes
from w2vbench.measure.child import Running, SuspendedError, next_in_turn
from w2vbench.measure.clock import AwakeClock
from w2vbench.runner.training import Heat, Training
from w2vbench.store.record import Status, Timing

TURN_S = 0.05
_MOST_OF_FREE_MEMORY = 0.7  # the rest is for the next turn, and for scoring
_ROUNDS_FOR_PACE = 3

RaceProgress = Callable[[Training, str], None]


class _TurnsFailedError(Exception):
    """The message says why."""


class Race:
    def __init__(
        self,
        trainings: Sequence[Training],
        why_whole_runs: str | None = None,
        on_end: Callable[[Training], None] = lambda training: None,
        on_restart: Callable[[Sequence[Training]], None] = lambda taken_back: None,
    ) -> None:
        """`on_end` hears of each child that ends, and `on_restart` of those whose round is taken back."""
        self.trainings, self._on_end, self._on_restart = trainings, on_end, on_restart
        self.clock = AwakeClock()  # for budgets, which a suspension must not use up
        if not all(one.task.framework.can_be_paused for one in trainings):
            why_whole_runs = "a GPU or a cluster cannot be paused"
        resumed = (one.record.why_whole_runs for one in trainings)
        self._choose_method(why_whole_runs or next(filter(None, resumed), None))

    def run_round(self, number: int, runners: Sequence[Training], progress: RaceProgress) -> None:
        """If turns prove unfair or too large, this round starts again, as whole runs from then on."""
        first = (number - 1) % len(runners)  # whoever starts has a slight edge
        with self.clock.watching():
            self._run_round(number, [*runners[first:], *runners[:first]], progress)

    def _run_round(self, number: int, order: Sequence[Training], progress: RaceProgress) -> None:
        while self.timing is Timing.TURNS:
            before = {one: len(one.record.rounds) for one in order}
            try:
                return self._in_turns(number, order, progress)
            except SuspendedError as why:
                order[0].say(str(why))
            except _TurnsFailedError as why:
                self._choose_method(str(why))
            order = [one for one in order if one.record.status is Status.OK]
            taken_back = [one for one in order if len(one.record.rounds) > before[one]]
            for one in taken_back:
                one.record.rounds.pop()
            self._on_restart(taken_back)
        heat = Heat(number, secrets.token_hex(4), paced=False)
        for one in order:
            one.run_round(partial(progress, one), heat)
            self._on_end(one)
        return None

    def _in_turns(self, number: int, order: Sequence[Training], progress: RaceProgress) -> None:
        is_paced = all(one.record.rounds for one in order)
        heat = Heat(number, secrets.token_hex(4), is_paced)
        room_mib = _MOST_OF_FREE_MEMORY * free_memory_bytes() / 2**20
        with ExitStack() as everyone:
            expected_s: dict[Running, float] = {}
            entrants = {}
            for one in order:
                own = everyone.enter_context(ExitStack())
                child = own.enter_context(one.next_round(partial(progress, one), TURN_S, heat))
                entrants[child], expected_s[child] = (one, own), _usual_seconds(one) if is_paced else 1
            while expected_s:
                (child := next_in_turn(expected_s)).take_turn()
                if child.has_ended:
                    del expected_s[child]
                    one, own = entrants[child]
                    own.close()  # it is judged now, while the others are paused
                    self._on_end(one)
                    if one.waits_too_much_for_turns and not one.record.has_failed:
                        raise _TurnsFailedError(f"a side mostly waits ({one.record.framework})")
                elif len(expected_s) > 1 and sum(other.resident_mib for other in expected_s) > room_mib:
                    raise _TurnsFailedError("there is too little memory for all at once")

    def _choose_method(self, why_whole_runs: str | None) -> None:
        self.why_whole_runs = why_whole_runs if len(self.trainings) > 1 else None
        together = Timing.WHOLE_RUNS if why_whole_runs else Timing.TURNS
        self.timing = together if len(self.trainings) > 1 else Timing.ALONE
        for one in self.trainings:
            one.record.timing, one.record.why_whole_runs = self.timing, self.why_whole_runs


def _usual_seconds(training: Training) -> float:
    return median(finished.wall_s for finished in training.record.rounds[-_ROUNDS_FOR_PACE:])
