"""The four inputs of the `study-habits` network, for each student and term, from raw campus records."""

import polars as pl

from gradecast.behaviour.term_so_far import TermSoFar
from gradecast.messages import Message

HABITS = ("attendance_rate", "midterm_mean", "loans_a_month", "hours_online_a_month")
WHO = ("student", "term")
MONTH_DAYS = 365.25 / 12


def find_habits(term: TermSoFar, months: float | None = None) -> tuple[pl.DataFrame, list[Message]]:
    """`student term` and `HABITS`. `months` is how long the campus records cover, where their dates do not say."""
    habits, notes = term.students.select(WHO), []
    for part in (_attendance(term), _midterms(term)):
        habits = habits.join(part, on=WHO, how="left", maintain_order="left")
    for measure in ("loans", "hours_online"):
        amounts = _known(term, term.records.campus.filter(measure=measure), "day")
        periods = amounts.group_by("term").agg(
            months=pl.lit(months) if months else _months(), ledger=pl.coalesce("time", "day").has_nulls().not_()
        )
        sums = amounts.sort("value").group_by(WHO).agg(pl.col("value").sum())
        found = habits.join(periods, on="term", how="left", maintain_order="left")
        found = found.join(sums, on=WHO, how="left", maintain_order="left")
        # A ledger lists only those who borrowed or went online.
        rate = pl.coalesce("value", pl.when("ledger").then(0.0)) / pl.col("months")
        habits = habits.hstack(found.select(rate.cast(pl.Float64).alias(f"{measure}_a_month")))
        if periods["months"].has_nulls():
            notes.append(Message("behaviour.needs_months", what=Message(f"value.indicator_{measure}_a_month")))
    if term.records.campus.filter(measure="leave_days").height and not habits["attendance_rate"].count():
        notes.append(Message("behaviour.leave_alone"))
    return habits.with_columns(pl.col(HABITS).round(4)), notes


def _known(term: TermSoFar, rows: pl.DataFrame, *own_days: str) -> pl.DataFrame:
    return rows.filter(term.classes.known_on(*own_days) <= term.classes.last_day)


def _latest(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """Of several snapshots of one lesson, exam or total, the last."""
    return rows.sort("as_of_day", maintain_order=True).unique([*WHO, "course", key], keep="last", maintain_order=True)


def _attendance(term: TermSoFar) -> pl.DataFrame:
    """Every kind of leave counts as absence. A course's own register goes before its running totals."""
    lessons = _latest(_known(term, term.records.attendance, "day"), "lesson")
    # A list of absences alone does not say how many lessons there were.
    lessons = lessons.filter((pl.col("presence") == "present").any().over("course", "term"))
    registers = lessons.group_by(*WHO, "course").agg(
        rate=pl.col("presence").is_in(["present", "late"]).mean(), held=pl.len().cast(pl.Float64)
    )

    def of(measure: str, column: str = "value") -> pl.Expr:
        return pl.col(column).filter(pl.col("measure") == measure).first()

    held = pl.coalesce(of("lessons"), of("attended", "out_of")).replace(0, None)
    attended = pl.coalesce(of("attended"), held - of("absences") - of("leaves").fill_null(0))
    totals = _latest(_known(term, term.records.totals), "measure").group_by(*WHO, "course")
    counted = totals.agg(rate=pl.coalesce(attended / held, of("attendance_rate") / 100).clip(0, 1), held=held)
    counted = counted.drop_nulls("rate").join(registers, on=[*WHO, "course"], how="anti", nulls_equal=True)
    weight = pl.col("held").fill_null(pl.col("held").mean()).fill_null(1)
    both = pl.concat([registers, counted]).sort(pl.all())
    return both.group_by(WHO).agg(attendance_rate=(pl.col("rate") * weight).sum() / weight.sum())


def _midterms(term: TermSoFar) -> pl.DataFrame:
    """The mean of the subjects sat, each out of 100 where its full marks are stated."""
    sat = _known(term, term.records.coursework.filter(kind="midterm", status="scored"), "submitted_day", "due_day")
    mark = pl.coalesce(100 * pl.col("score") / pl.col("out_of").replace(0, None), "score")
    return _latest(sat, "item").group_by(WHO).agg(midterm_mean=mark.mean())


def _months() -> pl.Expr:
    """From the first record to the last. Records that are all dated the first of a month each cover that month."""
    time, day = pl.col("time"), pl.col("day")
    month = time.dt.year() * 12 + time.dt.month().cast(pl.Int32)
    monthly = (time.count() > 0) & (time == time.dt.truncate("1mo")).all()
    return (
        pl.when(monthly)
        .then(month.max() - month.min() + 1)
        .when(~day.has_nulls())
        .then((day.max() - day.min() + 1).clip(7) / MONTH_DAYS)
    )
