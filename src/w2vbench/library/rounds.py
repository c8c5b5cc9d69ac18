"""Who trains in each round of a race, and when it is over."""

from collections.abc import Sequence

from w2vbench.gate.estimates import LOOKS
from w2vbench.library.run import Run
from w2vbench.messages import listed
from w2vbench.report import wording
from w2vbench.runner import caveats
from w2vbench.runner.race import Race
from w2vbench.runner.training import Training
from w2vbench.store.record import Status


class Rounds:
    def __init__(self, run: Run, race: Race) -> None:
        self._run, self._race = run, race
        self._overhead = 1.0  # the latest round's whole time, over that of its children

    def up_to(self, count: int) -> None:
        for number in range(1, count + 1):
            self._train(number, [one for one in self._race.trainings if _last_round(one) < number])

    def until_settled(self, fewest: int, budget_s: float) -> None:
        deadline, runners = self._race.clock.now() + budget_s, list(self._race.trainings)
        if number := max(map(_last_round, runners)):  # it was resumed, perhaps in the middle of a round
            self._train(number, [one for one in runners if _last_round(one) == number - 1])
        while runners := _sound(runners):
            if number >= fewest and number in LOOKS:
                runners = self._without_the_settled(runners)
            is_late = (
                self._race.clock.now() + self._overhead * _seconds(runners) > deadline or number >= LOOKS[-1]
            )
            if number >= fewest and is_late:
                break
            number += 1
            self._train(number, runners)
        if self._unsettled():
            self._run.warn(caveats.OUT_OF_TIME)

    def _train(self, number: int, wanted: Sequence[Training]) -> None:
        def show(one: Training, status: str) -> None:
            self._run.status.show(f"round {number}, {wording.training(one.record)}: {status}")

        if runners := _sound(wanted):
            started = self._race.clock.now()
            self._race.run_round(number, runners, show)
            self._overhead = (self._race.clock.now() - started) / (_seconds(runners) or 1)

    def _without_the_settled(self, runners: Sequence[Training]) -> list[Training]:
        """One that had stopped comes back if a new leader makes its verdict unknown."""
        unsettled = self._unsettled()
        if done := [wording.training(one.record) for one in runners if one not in unsettled]:
            self._run.status.say(f"no more rounds are needed of {listed(done)}")
        return unsettled

    def _unsettled(self) -> list[Training]:
        board = self._run.board([one.record for one in self._race.trainings])
        names = {
            name for lead in board.ranking.verdicts if lead.needs_rounds for name in (lead.leader, lead.other)
        }
        return [
            one
            for one, row in zip(self._race.trainings, board.rows, strict=True)
            if board.label(row) in names
        ]


def _sound(trainings: Sequence[Training]) -> list[Training]:
    return [one for one in trainings if one.record.status is Status.OK]


def _last_round(training: Training) -> int:
    rounds = training.record.rounds
    return rounds[-1].seed - training.task.first_seed + 1 if rounds else 0


def _seconds(runners: Sequence[Training]) -> float:
    return sum(finished.wall_s for one in runners for finished in one.record.rounds[-1:])
