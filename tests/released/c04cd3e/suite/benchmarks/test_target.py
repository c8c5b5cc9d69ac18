"""`--target NAME=VALUE`: for each framework and setting, the shortest whole training that reaches a score."""

from benchmarks import test_training as plain
from w2vbench.runner.search import fewest_epochs, is_out_of_reach

pytest_generate_tests = plain.pytest_generate_tests


def test_target(run, entry):
    rounds = run.plan.options.rounds

    def reaches(epochs):
        # Each try starts afresh, since the learning rate's decay depends on the length of the training.
        training = run.new_training(entry.changed(epochs=epochs))
        for number in range(1, rounds + 1):
            if not run.train_round(training, number) or is_out_of_reach(training.record, rounds):
                break
        assert not training.record.has_failed, training.explain_failure()
        return training.record.reaches_target

    fewest_epochs(reaches, run.plan.most_epochs(entry))  # "not reached" is a result, not a failure
