"""The course-to-course graph: an arrow from each earlier course to the later one that a rule joins it to."""

from itertools import count
from typing import Any

import polars as pl

from gradecast.forecasting.course_rules import CourseRules
from gradecast.reports.charts import GREY, INK, RED, Chart, as_text, chart, hover
from gradecast.reports.names import course_title
from gradecast.reports.words import Words

# More arrows than this cannot be followed by eye.
MOST_LINKS = 24
ROW_PIXELS = 42
COLOURS = {"fail": RED, "high": GREY}


def course_graph(found: CourseRules, words: Words) -> Chart | None:
    """Courses stand in columns, each to the right of those that lead to it. None where no rule joins two."""
    links = found.links.head(MOST_LINKS)
    if links.is_empty():
        return None
    places = _places(links, dict(found.stages.iter_rows()))
    codes = pl.DataFrame({"code": list(places)})
    titles = dict(codes.with_columns(title=course_title(pl.col("code"), found.transcript)).iter_rows())
    arrows, middles, texts = [], [], []
    for link in links.iter_rows(named=True):
        (from_x, from_y), (x, y) = places[link["earlier"]], places[link["later"]]
        arrows.append(
            {"ax": from_x, "ay": from_y, "x": x, "y": y, "axref": "x", "ayref": "y", "text": "", "opacity": 0.55}
            | {"arrowhead": 2, "arrowsize": 0.9, "standoff": 8, "startstandoff": 8}
            | {"arrowcolor": COLOURS[link["kind"]], "arrowwidth": 1 + 2 * link["confidence"]}
        )
        middles.append(((from_x + x) / 2, (from_y + y) / 2))
        names = {end: titles[link[end]] for end in ("earlier", "later")}
        texts.append(
            words(f"rules.link_{link['kind']}", **names, confidence=link["confidence"], base=link["base_rate"])
        )
    labels = [
        {"x": x, "y": y, "text": as_text(titles[code]), "showarrow": False, "yshift": 17, "bgcolor": "#ffffffd9"}
        for code, (x, y) in places.items()
    ]
    traces = [
        _dots(list(places.values()), INK, 11) | hover(titles.values()),
        _dots(middles, GREY, 4) | hover(texts),
        *(
            {"x": [None], "y": [None], "mode": "lines", "line": {"color": colour}, "name": words(f"rules.key_{kind}")}
            for kind, colour in COLOURS.items()
            if kind in links["kind"]
        ),
    ]
    columns, rows = (max(numbers) for numbers in zip(*places.values(), strict=True))
    x_axis = {"visible": False, "range": [-0.4, columns + 0.4]}
    y_axis = {"visible": False, "range": [rows + 0.5, -0.9]}
    height = ROW_PIXELS * (rows + 3)
    return chart(traces, x_axis, y_axis, annotations=[*arrows, *labels], showlegend=True, height=height)


def _dots(points: list[tuple[float, float]], colour: str, size: int) -> dict[str, Any]:
    x, y = zip(*points, strict=True)
    return {"x": x, "y": y, "mode": "markers", "marker": {"color": colour, "size": size}, "showlegend": False}


def _places(links: pl.DataFrame, stages: dict[str, float]) -> dict[str, tuple[float, float]]:
    """Each course's column and row. Courses hang as trees from their strongest links, so that those never cross."""
    pairs = [sorted(pair, key=lambda course: (stages[course], course)) for pair in links["earlier", "later"].rows()]
    courses = list(dict.fromkeys(course for pair in pairs for course in pair))
    parent = {later: earlier for earlier, later in reversed(pairs)}
    column: dict[str, int] = {}
    for course in sorted(courses, key=lambda course: (stages[course], course)):
        column[course] = max((column[earlier] + 1 for earlier, later in pairs if later == course), default=0)
    row, free_rows = dict[str, float](), count()

    def hang(course: str) -> float:
        below = [hang(child) for child in courses if parent.get(child) == course]
        row[course] = (below[0] + below[-1]) / 2 if below else next(free_rows)
        return row[course]

    for root in (course for course in courses if course not in parent):
        hang(root)
    return {course: (column[course], row[course]) for course in courses}
