"""The page that draws each trial's score against its time."""

from collections.abc import Sequence

from w2vbench.commands.tune.result import Tuned, sentences_of, tuned_values
from w2vbench.commands.tune.search_space import Trial
from w2vbench.report.drawing import Trace, coloured, frontier_line, line, line_chart, text
from w2vbench.report.page import chart_page


def trials_page(tuned: Tuned, frameworks: Sequence[str]) -> str:
    """Draw each trial's score against its time. `frameworks` has that of each start."""

    def points(name: str, trials: Sequence[Trial], **more: object) -> Trace:
        labels = [text(", ".join(filter(None, [tuned_values(one.settings), one.fault]))) for one in trials]
        times = [one.time_s for one in trials]
        scores = [one.score for one in trials]
        return line(name, times, scores, mode="markers", hovertext=labels, **more)

    scored = [one for one in tuned.trials if one.score is not None]
    usable = [one for one in scored if not one.fault]
    traces = [
        frontier_line("the best within that time", [(one.time_s or 0, one.score or 0) for one in usable])
    ]
    by_framework = {name: [one for one in usable if frameworks[one.start] == name] for name in frameworks}
    traces += coloured([(name, points(name, trials)) for name, trials in by_framework.items()])
    best = [max(usable, key=lambda one: one.score or 0)]
    for name, trials, symbol, size in (
        ("over a limit", [one for one in scored if one.fault], "x-thin-open", 8),
        ("the default", tuned.trials[:1], "square-open", 16),
        ("the best trial" if tuned.score_at_chance is not None else "the winner", best, "circle-open", 18),
    ):
        if trials:
            traces.append(points(name, trials, marker={"symbol": symbol, "size": size, "color": "#888"}))
    axes = "seconds to train", f"{tuned.score} on the validation half"
    return chart_page(
        [line_chart("Quality against time", traces, *axes, rangemode="tozero")], sentences_of(tuned)
    )
