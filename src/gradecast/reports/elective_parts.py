"""What the reports on electives share with the pages: tables, a list entry's reasons, and a matrix's cells."""

from collections.abc import Mapping

import polars as pl

from gradecast.electives.offering import total_seats
from gradecast.messages import Message, has_wording
from gradecast.records.plans import PLAN
from gradecast.records.transcript import Transcript
from gradecast.reports.names import course_title, with_course
from gradecast.reports.report import Style, Table
from gradecast.reports.words import Words, figure

# The chances are too rough to quote, so they are put in bands. A low rating is not worth a mention.
SOME, MANY, MOST = 0.05, 0.3, 0.65
LEAST_RATING = 0.3
FEWEST_IN_SUBJECT = 2
SHOWN_COURSES = 5
# With fewer choices replayed than this, a share of them says nothing.
FEWEST_REPLAYED = 30
# Nor does it where a baseline lists this share of them.
ALL_LISTED = 0.995
LETTERS = {1.0: "H", 0.6: "M", 0.3: "L"}
RISK_TONES = {"risk": pl.col("risk").replace_strict({"high": "high", "medium": "medium"}, default="muted")}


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
        pl.when(elective).then(adds_text(pl.col("adds_titles"), words)),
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


def adds_text(titles: pl.Expr, words: Words) -> pl.Expr:
    return words.sentence("electives.why_adds", {"outcomes": listed(titles, words)})


def range_text(transcript: Transcript, words: Words) -> pl.Expr:
    decimals = transcript.scale.decimals
    return words.sentence("electives.range", {name: figure(pl.col(name), decimals) for name in ("low", "high")})


def support_text() -> pl.Expr:
    """A matrix's cells as letters, in each plan where all of them can be; else as weights. No support is null."""
    support = pl.col("support")
    lettered = support.is_in([0.0, *LETTERS]).all().over(PLAN)
    text = pl.when(lettered).then(support.replace_strict(LETTERS, default=None)).otherwise(figure(support, 6))
    return pl.when(support > 0).then(text)


def demand_of(rows: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """`course lists first_choices seats`, the most wanted first."""
    counts = (
        rows.filter(kind="elective").group_by("course").agg(lists=pl.len(), first_choices=(pl.col("rank") == 1).sum())
    )
    counts = counts.join(total_seats(offers), on="course", how="left")
    return counts.sort("first_choices", "lists", "course", descending=[True, True, False])


def demand_hint(demand: pl.DataFrame, words: Words) -> str:
    codes = ["demand_hint", "seats_hint"] if demand["seats"].count() else ["demand_hint"]
    return " ".join(words(f"electives.{code}") for code in codes)


def crowded(column: str) -> pl.Expr:
    """The tone of a count that is above the seats."""
    return pl.when(pl.col(column) > pl.col("seats")).then(pl.lit("medium"))


def lists_headline(served: int, students: int, term: str, top: int) -> Message:
    code = "electives.headline_all" if 0 < served == students else "electives.headline"
    return Message(code, served=served, students=students, term=term, top=top)


def demand_table(demand: pl.DataFrame, transcript: Transcript, words: Words) -> Table:
    frame = with_course(demand.select("course"), transcript).hstack(demand.drop("course"))
    return elective_table("elective_demand", frame, words, {})


def replay_table(replay: pl.DataFrame, transcript: Transcript, words: Words) -> Table:
    styles: dict[str, Style] = {"recall": "percent", "recall_experienced": "percent", "mark_gap": 2}
    styles |= {"term": "word", "method": "word"}
    return elective_table("elective_replay", replay, words, styles, transcript.term_labels)


def replay_lines(replay: pl.DataFrame) -> tuple[list[Message], dict[str, float], bool]:
    """What to say of the replay, each method's recall, and whether that tells them apart."""
    overall = replay.filter(pl.col("students") >= FEWEST_REPLAYED, term="all")
    recall = dict(overall.select("method", "recall").iter_rows())
    telling = bool(recall) and max(recall["ease"], recall["popularity"]) < ALL_LISTED
    line = Message("electives.replay_headline" if telling else "electives.replay_idle", **recall)
    return [line] * bool(recall), recall, telling
