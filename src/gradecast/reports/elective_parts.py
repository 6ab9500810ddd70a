"""What the reports on electives share with the pages: tables, a list entry's reasons, and charts."""

from collections.abc import Mapping

import polars as pl

from gradecast.electives.coverage import outcome_titles
from gradecast.messages import has_wording
from gradecast.records.transcript import Transcript
from gradecast.reports.charts import GREY, INK, PALE, Chart, as_text, chart, hover
from gradecast.reports.names import course_title
from gradecast.reports.report import Style, Table
from gradecast.reports.words import Words, figure

# The chances are too rough to quote, so they are put in bands. A low rating is not worth a mention.
SOME, MANY, MOST = 0.05, 0.3, 0.65
LEAST_RATING = 0.3
FEWEST_IN_SUBJECT = 2
SHOWN_COURSES = 5
BLUE = "#4a7fb5"


def elective_table(
    name: str, frame: pl.DataFrame, words: Words, styles: Mapping[str, Style], terms: Mapping[str, str] | None = None
) -> Table:
    """Words such as `predicted` and `score` mean something of their own here, and have their own headings."""
    own = {column: words(code) for column in frame.columns if has_wording(code := f"column.elective_{column}")}
    return Table(name, frame, styles, own, terms or {})


def listed(items: pl.Expr, words: Words) -> pl.Expr:
    return items.list.join(words("electives.comma")).replace("", None)


def reason_text(words: Words, separator: str | None = None) -> pl.Expr:
    """The reasons for each of `Recommendations.rows`. A student may read them: they say nothing of the forecast."""

    def said(code: str, when: pl.Expr, **texts: pl.Expr) -> pl.Expr:
        return pl.when(when).then(words.sentence(f"electives.why_{code}", texts))

    chance, new, elective = pl.col("chance"), pl.col("new"), pl.col("due").is_null()
    owed = {"category": pl.col("category"), "credits": figure(pl.col("owed"), 2)}
    bands = {"some": (SOME, MANY), "many": (MANY, MOST), "most": (MOST, 2)}
    subject = {"count": pl.col("subject_courses").cast(pl.String), "subject": pl.col("subject")}
    rating = figure(pl.col("rating"), 2)
    reasons = [
        *(said(due, pl.col("due") == due) for due in ("retake", "behind", "usual")),
        said("adds", elective, outcomes=listed(pl.col("adds_titles"), words)),
        said("owed", ~pl.col("owed_at_most"), **owed),
        said("owed_at_most", pl.col("owed_at_most"), **owed),
        *(said(band, elective & ~new & chance.is_between(*bounds, "left")) for band, bounds in bands.items()),
        said("subject", elective & (pl.col("subject_courses") >= FEWEST_IN_SUBJECT), **subject),
        said("rated", ~new & (pl.col("rating") >= LEAST_RATING), rating=rating),
        said("rated_new", new & (pl.col("rating") >= LEAST_RATING), rating=rating),
        said("new", elective & new),
        said("unusual", elective & ~new & (chance < SOME)),
    ]
    return pl.concat_str(reasons, separator=separator or words.semicolon, ignore_nulls=True)


def unsupported_table(unsupported: pl.DataFrame, transcript: Transcript, words: Words) -> Table:
    titles = pl.col("courses").list.head(SHOWN_COURSES).list.eval(course_title(pl.element(), transcript))
    frame = unsupported.with_columns(pl.col("plan_year").cast(pl.String), supported_by=listed(titles, words))
    return elective_table("unsupported_outcomes", frame.drop("courses"), words, {})


def coverage_chart(coverage: pl.DataFrame, words: Words) -> Chart:
    """One student's `outcome_coverage`, as a bar for each outcome."""
    names = outcome_titles(coverage)
    looks = {"passed": (INK, ""), "in_progress": (GREY, ""), "planned": (BLUE, "/"), "missing": (PALE, "")}
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": words(f"electives.part_{part}"),
            "y": [as_text(name) for name in names],
            "x": coverage[part].to_list(),
            "marker": {"color": colour, "pattern": {"shape": pattern}},
            **hover(f"{words(f'electives.part_{part}')} {share:.0%}" for share in coverage[part]),
        }
        for part, (colour, pattern) in looks.items()
    ]
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
    axes = {"range": [0, 1], "tickformat": ".0%"}, {"type": "category", "autorange": "reversed", "dtick": 1}
    return chart(traces, *axes, barmode="stack", legend=legend)
