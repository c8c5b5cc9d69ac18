from w2vbench.commands.profile import Profile, Profiles
from w2vbench.profiling.functions import Function


def test_a_long_name_is_cut_in_the_terminal_and_whole_in_json():
    name = "Eigen::Executor<" + "Eigen::Tensor<float>, " * 50 + ">::run"
    side = Profile("mine", "perf", functions=[Function(name, "lib.so", 1, 1, None, 0.1)])
    profiles = Profiles("sg-ns", [side], [], [])

    assert len(repr(profiles).splitlines()) < 10
    assert "Eigen::Executor<" in repr(profiles)
    assert profiles.as_json()["sides"][0]["functions"][0]["function"] == name
