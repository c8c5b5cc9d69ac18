"""`tox -e pull-request-gate`: the action's own steps, between this checkout and one with a slower trainer."""

import sys

import yaml

from tests.deployment.installed import call, copy_of_checkout


def test_a_slower_tensorflow_trainer_fails_the_gate(tmp_path):
    _, head = (copy_of_checkout(tmp_path / side) for side in ("base", "head"))
    trainer = head / "src/w2vbench/frameworks/trainers/tensorflow_trainer.py"
    call_to_train = "            self._compiled(*block)\n"
    assert call_to_train in trainer.read_text()
    trainer.write_text(
        trainer.read_text().replace(call_to_train, f"{call_to_train}            sum(range(5_000_000))\n")
    )
    sides = yaml.safe_load((head / ".github/workflows/gate.yml").read_text())["jobs"]["gate"]["steps"][-1][
        "with"
    ]
    environment = {
        **{
            name.upper(): value.replace("${{ matrix.framework }}", "tensorflow")
            for name, value in sides.items()
        },
        "PYTHON": sys.executable,
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_ACTION_PATH": str(head),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }
    environment["FLAGS"] += " --corpus planted --settings sg-ns"
    scripts = [step["run"] for step in yaml.safe_load((head / "action.yml").read_text())["runs"]["steps"][1:]]

    done = [call("bash", "-eo", "pipefail", "-c", script, cwd=tmp_path, **environment) for script in scripts]

    print(summary := (tmp_path / "summary").read_text())
    assert [step.returncode for step in done] == [0, 1], done
    assert next(line for line in summary.splitlines() if line.startswith("| time |")).endswith(
        "| regressed |"
    )
