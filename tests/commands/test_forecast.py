"""Forecasts of real trainers on a small corpus. How near they come is measured by scripts/forecast_trials.py."""

import json
import shlex

import pytest

import w2vbench
from tests.made_up_logs import sessions
from w2vbench.machine import usable_cores

SMALL = ("--corpus", "planted:100k", "--settings", "cbow-ns", "--size", "16", "--epochs", "3")


def test_the_json_has_a_row_for_each_number_of_workers_that_can_be_tried(user, require):
    require("originalc")
    workers = sorted({1, usable_cores()})
    outcome = user.call(
        "forecast", *SMALL, "--frameworks", "originalc", "--workers", *workers, usable_cores() + 1,
        "--price-per-hour", "36", "--max-memory", "10", "--json",
    )  # fmt: skip
    rows = json.loads(outcome.out)
    assert [(row["framework"], row["workers"], row["fits"]) for row in rows] == [
        ("originalc", count, False) for count in workers
    ]
    for row in rows:
        assert row["time_low"] < row["time_s"] < row["time_high"]
        assert row["peak_low"] < row["peak_mib"] < row["peak_high"]
        assert sum(row["phases_s"].values()) == pytest.approx(row["time_s"])
        assert row["cost"] == pytest.approx(row["time_s"] / 100)
        assert row["tokens"] == 100_000
    assert f"--workers {usable_cores() + 1} is left out" in outcome.err
    assert not user.saved_paths()


def test_it_ends_with_a_choice_and_an_export_command_that_works(user, require):
    require("originalc")
    outcome = user.call("forecast", *SMALL, "--frameworks", "originalc", "--tokens", "2e5")
    assert "on 200,000 tokens and this machine, use originalc" in outcome.out
    assert "Quality is not forecast" in outcome.out
    [page] = user.folder.glob("persistent/runs/*/forecast.html")
    assert "against corpus size" in page.read_text("utf-8")
    _, *command = shlex.split(outcome.out.rpartition("To train it on everything: ")[2])
    assert user.call(*command).status == 0
    settings = json.loads((user.folder / "model/manifest.json").read_text())["settings"]
    assert (settings["sg"], settings["size"], settings["epochs"]) == (0, 16, 3)


def test_the_forecast_of_a_split_log_is_for_all_that_its_export_trains_on(user, require):
    require("originalc")
    rows = [
        f"{at},{item},{100 * at + step}\n"
        for at, one in enumerate(sessions())
        for step, item in enumerate(one)
    ]
    (user.folder / "log.csv").write_text("".join(rows))
    reading = {"text_column": 2, "group_by": 1, "order_by": 3, "next_item": True, "split_time": 150_000}
    bench = w2vbench.Bench(
        fname=user.folder / "log.csv", output_dir=user.folder / "out", progress=False, **reading
    )
    assert [row["tokens"] for row in bench.forecast("originalc", "sg-hs", size=8, epochs=1).as_json()] == [
        len(rows)
    ]
    assert "w2vbench export" not in repr(bench.forecast("originalc", "sg-hs", size=8, epochs=1, tokens=2_000))


def test_epochs_that_a_trainer_ignores_add_no_work(user):
    bench = w2vbench.Bench("planted:20k", output_dir=user.folder, size=8, progress=False)
    (row,) = bench.forecast(user.actor("random")[1], "sg-hs", epochs=100).rows
    assert row.size(row.tokens).updates == row.growth.updates(row.tokens, row.task.setting.values)


def test_a_failed_trial_leaves_no_forecast(user):
    bench = w2vbench.Bench("planted:100k", output_dir=user.folder, progress=False)
    with pytest.raises(w2vbench.InputError, match="has no forecast, since a trial failed"):
        bench.forecast(user.actor("crash")[1], "sg-hs")
