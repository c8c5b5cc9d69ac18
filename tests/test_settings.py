import pytest

from tests.made_up import SETTINGS
from tests.user import CHECKOUT
from w2vbench.messages import InputError
from w2vbench.settings import FITTED_TO_A_LOG, OBJECTIVES, LogSetting, choose_settings


def choose(*names, **flags):
    lists = {name: words.split() for name, words in flags.items()}
    return choose_settings(CHECKOUT / "benchmarks/settings.toml", names, lists, cores=6)


def test_the_default_is_three_settings_on_all_cores():
    assert [(one.label, one.values.workers) for one in choose()] == [
        ("sg-ns", 6),
        ("cbow-ns", 6),
        ("sg-hs", 6),
    ]


@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_setting_named_for_an_objective_trains_it(name):
    assert choose(name)[0].values.objective == name


def test_flags_alone_make_one_setting_on_top_of_classic():
    (setting,) = choose(size="300", negative="0")
    assert setting.label == "classic+size300+negative0"
    assert setting.values.model_dump() == {
        "epochs": 4, "size": 300, "window": 5, "min_count": 5, "negative": 0,
        "sample": 1e-3, "sg": 1, "alpha": 0.025, "ns_exponent": 0.75, "workers": 6, "batch_size": None,
    }  # fmt: skip
    assert not setting.learns_as_named


def test_workers_and_batch_size_keep_the_settings_and_their_thresholds():
    chosen = choose(workers="1", batch_size="64")
    assert [one.name for one in chosen] == ["sg-ns", "cbow-ns", "sg-hs"]
    assert all(one.learns_as_named and one.label.endswith("+workers1+batch_size64") for one in chosen)


def test_flags_override_each_named_setting():
    assert [one.label for one in choose("sg-ns", "sg-hs", "sg-ns", epochs="5")] == ["sg-ns+epochs5", "sg-hs"]


def test_lists_make_every_combination_once():
    labels = [one.label for one in choose("sg-hs", size="100 300 0300", workers="1 6")]
    assert labels == ["sg-hs+workers1", "sg-hs", "sg-hs+size300+workers1", "sg-hs+size300"]


def test_an_exponent_is_swept_only_where_negatives_are_drawn():
    chosen = choose("sg-ns", "sg-hs", ns_exponent="-0.5 0 0.75")
    assert [(one.label, one.values.stated.get("ns_exponent"), one.learns_as_named) for one in chosen] == [
        ("sg-ns+ns_exponent-0.5", -0.5, False),
        ("sg-ns+ns_exponent0.0", 0, False),
        ("sg-ns", None, True),
        ("sg-hs", None, True),
    ]


def test_an_absurd_sweep_is_refused_without_being_made():
    many = " ".join(map(str, range(1, 101)))
    with pytest.raises(InputError, match="make 100,000,000 combinations"):
        choose(size=many, window=many, epochs=many, workers=many)


@pytest.mark.parametrize(
    ("flag", "value", "rule"),
    [
        ("epochs", "0", "greater than or equal to 1"),
        ("size", "1.5", "a valid integer"),
        ("sg", "True", "a valid integer"),
        ("sg", "2", "less than or equal to 1"),
        ("alpha", "nan", "a finite number"),
        ("alpha", "0", "greater than 0"),
        ("sample", "1", "less than 1"),
        ("ns_exponent", "75", "less than or equal to 10"),
        ("negative", "-1", "greater than or equal to 0"),
    ],
)
def test_senseless_values_are_refused(flag, value, rule):
    with pytest.raises(InputError) as error:
        choose(**{flag: value})
    assert str(error.value) == f"--{flag} should be {rule}, but is '{value}'"


@pytest.mark.parametrize(
    ("counts", "sample"),
    [
        ([100] * 150, 0.002),
        ([1_000] * 150 + [5] * 5_000, 0.001),  # a long tail does not hide the items that make the log
        ([100] * 5_000, 1e-4),
        ([1_000_000, 5], 0.2),
    ],
)
def test_a_logs_sample_is_raised_until_most_events_are_kept(counts, sample):
    named = LogSetting("sg-ns", SETTINGS.model_copy(update={"sample": 1e-4}), to_fit=FITTED_TO_A_LOG)
    fitted = named.changed(size=8).fitted(counts, longest_line=20)
    assert (fitted.values.sample, fitted.label) == (sample, "sg-ns+size8")
