"""Quality against time: a colour for each framework, and a shape for each kind of training."""

from collections.abc import Iterator, Mapping, Sequence

from w2vbench.messages import counted
from w2vbench.report.answer import main_score
from w2vbench.report.html.drawing import GUIDE, Chart, Trace, colour, line, line_chart, text
from w2vbench.report.overview import Board, Overview, grouped, record_of
from w2vbench.report.rows import Row

_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "star", "triangle-down", "x", "hourglass")


def frontier(rows: Sequence[Row], score: str) -> list[Row]:
    """Those that no faster training matches, within the score's margin."""
    best: list[Row] = []
    for row in sorted(rows, key=lambda row: (row.seconds, -(row.median(score) or 0))):
        if not best or (row.median(score) or 0) - (_margin(row, score) or 0) > (best[-1].median(score) or 0):
            best.append(row)
    return best


def quality_against_time(overview: Overview) -> Iterator[Chart]:
    """One for each search, and one for the leaderboards of each corpus."""
    for search in overview.searches:
        score, target = next(iter(search.target.items()))
        title = f"Tries for {search.title}; the numbers are epochs"
        yield from _chart(title, search.rows, score, target)
    on_boards = (row for board in overview.boards for row in board.rows if row.is_timed)
    for rows in grouped(on_boards, lambda row: (row.corpus_id, row.scorer)):
        if main := main_score(rows[0].scores):
            yield from _chart(f"{main} against time on {rows[0].corpus}", rows, main)


def _chart(title: str, rows: Sequence[Row], score: str, target: float | None = None) -> Iterator[Chart]:
    everyone = Board([row for row in rows if row.is_timed and row.samples.get(score)])
    if len(everyone.rows) < 2:
        return
    fastest, slowest = everyone.ranked[0].seconds, everyone.ranked[-1].seconds
    kinds = _kinds(everyone.rows)
    if len(everyone.places) > 1:
        kinds = {row: f"{kind} on {everyone.place(row.origin)}" for row, kind in kinds.items()}
    shapes = {kind: _SHAPES[at % len(_SHAPES)] for at, kind in enumerate(dict.fromkeys(kinds.values()))}
    traces = [_frontier(everyone.rows, score, slowest)]
    if target is not None:
        traces.append(line("target", [fastest, slowest], [target, target], **GUIDE))
    for own in grouped(everyone.ranked, lambda row: row.framework):
        traces += _points({row: shapes[kinds[row]] for row in own}, score)
    traces += [_key(kind, {"color": "#888", "symbol": f"{shape}-open"}) for kind, shape in shapes.items()]
    if slowest < 10 * fastest:
        yield line_chart(title, traces, "seconds", score, rangemode="tozero")
    else:
        scale = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
        yield line_chart(title, traces, "seconds (log scale)", score, **scale)


def _kinds(rows: Sequence[Row]) -> dict[Row, str]:
    """By setting. A search or a large sweep has more than there are shapes, and goes by their names."""
    kinds = {row: _setting(row) for row in rows}
    if _is_a_try(rows[0]) or len(set(kinds.values())) > len(_SHAPES):
        return {row: row.named_setting for row in rows}
    return kinds


def _setting(row: Row) -> str:
    rest = [part for part in row.setting.split("+") if not part.startswith("epochs")]
    return "+".join(rest) + (f", {counted(row.record.settings.epochs, 'epoch')}" if row.record else "")


def _is_a_try(row: Row) -> bool:
    return bool(row.record and row.record.target)


def _frontier(rows: Sequence[Row], score: str, slowest: float) -> Trace:
    """It goes on to the slowest training, so that it shows even where one training beats all."""
    best = frontier(rows, score)
    times, scores = [row.seconds for row in best], [row.median(score) for row in best]
    steps = GUIDE | {"line": {"color": "#888", "width": 1.5, "shape": "hv"}}
    return line("frontier", [*times, slowest], [*scores, scores[-1]], **steps)


def _points(shapes: Mapping[Row, str], score: str) -> list[Trace]:
    rows = list(shapes)
    name, shade = rows[0].framework, colour(rows[0].framework)
    points = line(
        name,
        [row.seconds for row in rows],
        [row.median(score) for row in rows],
        mode="markers",
        marker={"color": shade, "symbol": list(shapes.values()), "size": 9},
        hovertext=[text(row.record.setting if row.record else row.setting) for row in rows],
        error_y={
            "array": [_margin(row, score) for row in rows],
            "color": "#8884",
            "thickness": 1,
            "width": 0,
        },
        showlegend=False,
        legendgroup=text(name),
    )
    if _is_a_try(rows[0]):
        epochs = [str(record_of(row).settings.epochs) for row in rows]
        points |= {"mode": "markers+text", "text": epochs, "textposition": "top right"}
    # The legend would show the shape of the first point, which says nothing of the framework.
    return [points, _key(name, {"color": shade, "symbol": "line-ew", "line": {"color": shade, "width": 5}})]


def _key(name: str, marker: Mapping[str, object]) -> Trace:
    return line(name, [None], [None], mode="markers", marker={"size": 9, **marker}, legendgroup=text(name))


def _margin(row: Row, score: str) -> float | None:
    return row.record.margin(score) if row.record else None
