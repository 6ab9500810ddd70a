"""Each class's term so far, week by week. It rests on a course's own records alone, so its teacher may see it all."""

from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from gradecast.behaviour.classes import Classes
from gradecast.behaviour.coursework_marks import without_the_exam
from gradecast.behaviour.habits import find_habits
from gradecast.behaviour.progress import find_progress
from gradecast.behaviour.signals import find_facts
from gradecast.behaviour.term_so_far import TermSoFar
from gradecast.lab.profiles import Answers, Profiles, make_profiles
from gradecast.messages import InputError, Message, Progress
from gradecast.records.in_term import InTerm
from gradecast.records.transcript import Transcript

KEY = ["student", "course"]
COUNTS = ("lessons", "absences", "work_set", "work_missed")
CAMPUS = ("loans_a_month", "hours_online_a_month")
# A student's signals are compared with those of this many weeks before.
LOOK_BACK = 2
SPELL = pl.Enum(["new", "growing", "steady", "easing"])


@dataclass(frozen=True)
class ClassWeeks:
    """`progress` and `profiles` are as at the end of `week`. `weeks` has each enrolment's `COUNTS` so far and its
    `signal_count` at the end of every week. `campus` is of no course, and for a student's advisers alone.
    """

    term: str
    week: int
    progress: pl.DataFrame
    weeks: pl.DataFrame
    profiles: Profiles | None
    campus: pl.DataFrame


def follow_classes(
    records: InTerm, enrolled: pl.DataFrame, transcript: Transcript, term: str, week: int, progress: Progress
) -> ClassWeeks:
    """`records` are matched, and placed in their days of term. `enrolled` has the term's enrolments."""
    records = records.each(lambda rows: rows.filter(term=term))
    own = records.each(lambda rows: rows.drop_nulls("course"))
    own = replace(own, campus=own.campus.clear(), people=records.people)
    students = transcript.select_students().select("student", "name")
    enrolled = enrolled.join(students, on="student").sort("course", "student")
    classes, weeks = Classes.of(enrolled, own, week, term), []
    for number in range(1, week + 1):
        progress(Message("in_term.stage_weeks"), number - 1, week)
        so_far = find_progress(own, replace(classes, week=number))
        signals = warnings_in(so_far, transcript).group_by("row").agg(signal_count=pl.len())
        counts = so_far.drop_nulls("last_day").join(signals, on="row", how="left", maintain_order="left")
        weeks.append(counts.select(*KEY, pl.col(*COUNTS, "signal_count").cast(pl.Int32), week=number))

    whole = TermSoFar(records, classes, students.with_columns(term=pl.lit(term)), pl.DataFrame(), ())
    of_campus = replace(records.each(pl.DataFrame.clear), campus=records.campus)
    campus = find_habits(replace(whole, records=of_campus))[0].select("student", *CAMPUS)
    profiles = None
    # Records from which no indicator follows are no reason to show nothing else.
    with suppress(InputError):
        own = replace(own, coursework=without_the_exam(own.coursework, None))
        profiles = make_profiles(replace(whole, records=own), week, None, Answers(), 0, progress)
        profiles = replace(profiles, comparisons=profiles.comparisons.clear(), habits=profiles.habits.clear())
    by_week = pl.concat(weeks).with_columns(pl.col("signal_count").fill_null(0)).sort("course", "student", "week")
    return ClassWeeks(term, week, so_far, by_week, profiles, campus)


def warnings_in(progress: pl.DataFrame, transcript: Transcript) -> pl.DataFrame:
    return find_facts(progress, transcript.scale).filter("warns", ~pl.col("good"))


def class_by_week(weeks: pl.DataFrame) -> pl.DataFrame:
    """One class's attendance within each week, its share of work handed in so far, and its students with a signal."""
    counted = pl.col("lessons").is_not_null() & pl.col("absences").is_not_null()
    sums = weeks.group_by("week").agg(
        pl.col("lessons", "absences").filter(counted).sum(),
        pl.col("work_set", "work_missed").sum(),
        with_signals=(pl.col("signal_count") > 0).sum(),
    )
    held, missed = (pl.col(name) - pl.col(name).shift(fill_value=0) for name in ("lessons", "absences"))
    return sums.sort("week").select(
        "week",
        attended_share=pl.when(held > 0).then((1 - missed / held).clip(0, 1)),
        handed_share=pl.when(pl.col("work_set") > 0).then(1 - pl.col("work_missed") / pl.col("work_set")),
        with_signals="with_signals",
    )


def signal_spells(weeks: pl.DataFrame, week: int) -> pl.DataFrame:
    """For each student of one class who has a signal: `since` which week without a break, and their `spell`."""
    count, number = pl.col("signal_count"), pl.col("week")
    spells = weeks.group_by("student").agg(
        now=count.filter(number == week).sum(),
        before=count.filter(number == week - LOOK_BACK).sum(),
        since=pl.coalesce(number.filter(count == 0).max() + 1, number.min()),
    )
    now, before = pl.col("now"), pl.col("before")
    spell = (
        pl.when(pl.col("since") > week - LOOK_BACK)
        .then(pl.lit("new"))
        .when(now > before)
        .then(pl.lit("growing"))
        .when(now < before)
        .then(pl.lit("easing"))
        .otherwise(pl.lit("steady"))
    )
    return spells.filter(now > 0).select("student", "since", spell=spell.cast(SPELL))
