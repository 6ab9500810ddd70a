"""Forecasts during the term."""

from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

import gradecast
from gradecast.cli import app
from gradecast.demo import Size, simulate, write_exports, write_term_files
from tests.files import refusal, text_file


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    folder, university = tmp_path_factory.mktemp("campus"), simulate(Size(2, 40, 4), "en", 3)
    return write_exports(university, folder, "en"), write_term_files(university, folder, "en", 3)


def in_week(campus, week, change=lambda rows: rows, job=gradecast.forecast, **options):
    files, term = campus
    frames = [change(pl.read_csv(path, infer_schema=False)) for path in vars(term).values()]
    options |= {"roster": files.roster} if job is gradecast.forecast else {}
    return job(files.grades, coursework=frames, calendar=files.calendar, week=week, lang="en", **options)


@pytest.fixture(scope="module")
def week_six(campus):
    return in_week(campus, 6)


def test_nothing_after_the_week_moves_a_forecast_and_nor_does_the_order_of_rows(campus, week_six):
    starts = pl.read_csv(campus[0].calendar, try_parse_dates=True, new_columns=["term", "start"])
    end = pl.col("term").replace_strict(starts["term"], starts["start"].dt.offset_by("42d").cast(pl.String))

    def change(rows):
        rows = rows.reverse()
        if "submitted" not in rows.columns:
            return (
                rows.filter(pl.col("date" if "date" in rows.columns else "time") < end)
                if "mid-term" not in rows.columns
                else rows.with_columns(pl.lit("1").alias("mid-term"))
            )
        # Whatever was handed in later never is, and work that was not yet due was never set.
        early = (pl.col("submitted") < end).fill_null(False)
        return rows.with_columns(pl.when(early).then(pl.col("score", "submitted"))).filter(
            early | (pl.col("due") < end)
        )

    changed = in_week(campus, 6, change)
    assert week_six.summary["method"] == "in-term"
    assert changed.table.equals(week_six.table)
    assert changed.tables["term_students"].equals(week_six.tables["term_students"])


def test_first_years_are_rated_and_courses_without_records_keep_their_forecast(campus, week_six):
    before = gradecast.forecast(campus[0].grades, roster=campus[0].roster).table
    both = week_six.table.join(before, on=["student", "course"], suffix="_then")
    updated = pl.col("probability_before").is_not_null()
    assert set(both.filter(updated, risk_then="unknown")["risk"]) == {"low", "medium", "high"}
    kept = both.filter(~updated)
    assert kept.height
    assert kept["fail_probability"].equals(kept["fail_probability_then"])
    missing = both.filter(updated, pl.col("reasons").str.contains("not handed in"))
    assert missing["fail_probability"].mean() > missing["fail_probability_then"].mean() + 0.05


def test_the_backtest_sharpens_week_by_week(campus):
    result = in_week(campus, 6, job=gradecast.backtest)
    weeks = result.tables["by_week"]
    assert weeks["week"].to_list() == [0, 2, 4, 6]
    assert weeks["rows"].n_unique() == 1
    assert weeks["auc"][0] < weeks["auc"][1] < weeks["auc"][3]
    assert result.table.filter(term="all", method="in-term")["auc"][0] == weeks["auc"][3]
    for lang, title in (("en", "How early can we act?"), ("zh", "多早可以开始干预")):
        result.in_language(lang).save("weeks.html", "weeks.xlsx")
        assert title in Path("weeks.html").read_text("utf-8")


def test_the_report_reads_in_both_languages(week_six):
    for lang, title in (("en", "Signals up to week 6"), ("zh", "截至第 6 周的异常信号")):
        week_six.in_language(lang).save("week.html", "week.json")
        assert title in Path("week.html").read_text("utf-8")


def one_course(terms):
    """Pass or fail alone, and new students each term. Every third one hands nothing in, and fails."""
    people = [(f"{term[:4]}{n:03}", term, n % 3 == 0) for term in terms for n in range(150)]
    grades = [(student, "C1", term, "fail" if idle else "pass") for student, term, idle in people]
    work = [(student, "C1", term, "A1", 70, 14, 13) for student, term, idle in people if not idle]
    return (
        pl.DataFrame(grades, ["student", "course", "term", "grade"], orient="row"),
        pl.DataFrame(work, ["student", "course", "term", "item", "score", "due", "submitted"], orient="row"),
    )


def test_pass_or_fail_results_and_a_list_of_only_what_was_handed_in():
    grades, work = one_course(["2024-1", "2025-1"])
    rows = gradecast.forecast(grades, term="2025-1", coursework=work, week=3).table
    idle = pl.col("student").str.tail(3).cast(pl.Int64) % 3 == 0
    assert rows["predicted"].count() == 0
    assert rows.filter(idle)["fail_probability"].min() > 0.6 > 0.2 > rows.filter(~idle)["fail_probability"].max()
    assert set(rows.filter(idle)["reasons"]) == {"1 of 1 assignments not handed in"}


def test_undated_records_of_a_finished_term_teach_nothing():
    grades, work = one_course(["2024-1", "2025-1"])
    result = gradecast.forecast(
        grades.filter(term="2024-1"), term="2025-1", coursework=work.drop("due", "submitted"), week=3
    )
    assert result.summary["roster"] == "uploads"
    assert result.summary["in_term"]["learnt_from"] == []
    assert set(result.table["risk"]) == {"unknown"}
    assert any("may be from the end of term" in note for note in result.notes)


ROSTER = "student,course,term,grade\n" + "".join(f"{n},{c},2026-1,\n" for c in ("C1", "C2", "C3") for n in range(1, 8))
SHEET = """
student,Essay,Lab,Mid-term,Week 1 attendance,Week 2 attendance,Week 5 attendance,Week 6 attendance,note
1,80,80,80,present,present,present,present,
2,EX,EX,EX,leave,leave,leave,present,
3,80,80,80,present,present,absent,absent,
4,,,80,present,present,present,present,
5,80,80,40,present,present,present,present,
6,,,,absent,absent,absent,absent,dropped
7,80,80,80,present,present,present,present,
99,80,80,80,present,present,present,present,
"""


def test_with_no_earlier_term_there_are_signals_and_no_probability():
    files = [text_file(SHEET, "C1 week 6.csv"), text_file("student,Quiz\n1,5\n2,6", "C2 week 2.csv")]
    result = gradecast.forecast(text_file(ROSTER), coursework=files, week=6)
    assert result.table["fail_probability"].count() == 0
    assert result.table.filter(student="6", course="C1").is_empty()
    assert result.tables["term_students"].select("student", "signals", "help").rows() == [
        ("3", "C1: attendance is falling: absent from 2 of the last 2 lessons", "talk"),
        ("4", "C1: 2 of 2 assignments not handed in", "catch_up"),
        ("5", "C1: 40% in the mid-term, against the class's 72%", "methods"),
    ]
    assert result.tables["term_classes"].select("course", "latest_week", "freshness").rows() == [
        ("C2", 2, "stale"),
        ("C3", None, "none"),
        ("C1", 6, "fresh"),
    ]
    assert result.tables["term_unmatched"].select("student", "mismatch").rows() == [("99", "unknown_student")]


def test_snapshots_count_from_their_date_and_a_drop_can_be_undone():
    header = "student,Essay,Lab,lessons held,lessons attended,note\n"
    files = [
        text_file(header + "1,80,80,4,4,\n2,80,80,4,4,\n3,,,4,4,\n4,80,80,4,4,dropped", "C1 week 2.csv"),
        text_file(header + "1,80,80,12,6,\n2,80,80,12,12,\n3,70,70,12,12,\n4,80,80,12,12,", "C1 week 6.csv"),
    ]
    early, late = (gradecast.forecast(text_file(ROSTER), coursework=files, week=week) for week in (5, 6))
    assert early.tables["term_signals"].select("student", "signal").rows() == [("3", "work_missed")]
    assert late.tables["term_signals"].select("student", "signals").rows() == [("1", "absent from 6 of 12 lessons")]
    assert [result.table.filter(student="4", course="C1").height for result in (early, late)] == [0, 1]


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("student,course,Essay\n1,C1,80", {}, "--week N"),
        ("student,course,Essay\n1,C1,80", {"week": 0}, "from 1 to 52"),
        ("student,Essay\n1,80", {"week": 3}, "which course"),
        ("student,course,date,attendance\n1,C1,2026-09-08,absent", {"week": 3}, "--calendar"),
        ("student,course,term,Essay\n1,C1,2020-1,80", {"week": 3}, "nothing from 2026-1"),
        ("student,course,Essay\n1,C9,80", {"week": 3}, "Nobody is enrolled in C9"),
        ("student,course,Essay\n555,C1,80", {"week": 3}, "555"),
    ],
)
def test_refusals(text, options, said):
    assert said in refusal(ROSTER, gradecast.forecast, coursework=text_file(text, "work.csv"), **options)


def test_work_due_after_a_snapshot_is_not_missed():
    sheet = text_file("student,Week 1 essay,Week 5 essay\n1,80,80\n2,80,80\n3,,", "C1 week 3.csv")
    signals = gradecast.forecast(text_file(ROSTER), coursework=sheet, week=6).tables["term_signals"]
    assert signals.select("student", "signals").rows() == [("3", "1 of 1 assignments not handed in")]


def test_silence_in_a_log_is_a_signal_unless_the_name_is_shared():
    names = ["Ada", "Ben", "Cy", "Di", "Ed", "Flo", "Gus", "Gus", "Hal", "Ivy"]
    roster = pl.DataFrame({"student": range(10), "name": names, "course": "C1", "term": "2026-1", "grade": None})
    visits = [*((name, 27) for name in names[:5]), ("Flo", 9), ("Gus", 20), ("Ivy", 27)]
    log = pl.DataFrame(visits, ["User full name", "time"], orient="row").with_columns(action=pl.lit("view"))
    result = gradecast.forecast(roster, activity=log, course="C1", week=4)
    assert result.tables["term_signals"].select("name", "signal").rows() == [("Flo", "idle"), ("Hal", "never_online")]
    assert result.tables["term_unmatched"].select("name", "mismatch").rows() == [("Gus", "shared_name")]


def test_a_teachers_sheet_is_enough_for_signals():
    result = gradecast.forecast(coursework=text_file(SHEET, "Optics.csv"), term="2026-1", week=6)
    assert result.tables["term_signals"].select("student", "course").rows() == [(n, "Optics") for n in "345"]


def test_the_command():
    arguments = [text_file(ROSTER), "--coursework", text_file(SHEET, "work.csv"), "--course", "C1", "--week", 6]
    result = CliRunner().invoke(app, ["forecast", *map(str, arguments), "-o", "out.csv", "-o", "out.html"])
    assert result.exit_code == 0, result.stderr
    assert pl.read_csv("out.csv").filter(student=4)["reasons"][0].startswith("signal, not counted in any probability")
