import polars as pl
import pytest

import gradecast
from gradecast.forecasting.lists import rank_students
from gradecast.forecasting.narrowing import narrowed
from tests.files import refusal, text_file

ONE_TERM = "student,course,term,grade,credits\n" + "".join(
    f"{student},{course},2023-1,{level + ability},2\n"
    for student, ability in (("weak", -25), ("fair", 0), ("good", 15))
    for course, level in (("A", 70), ("B", 80), ("C", 75))
)


def test_every_enrolment_of_a_present_student_gets_a_sound_forecast(school, school_forecast):
    rows = school_forecast.table
    roster = pl.read_csv(school.roster, infer_schema=False)
    active = pl.read_csv(school.register, infer_schema=False).filter(pl.col("Student status") == "Active")
    wanted = roster.join(active, on="Student ID").select("Student ID", "Course code")
    assert sorted(rows.select("student", "course").rows()) == sorted(wanted.rows())
    assert " ".join(rows.columns[:9]) == "student course term predicted low high fail_probability risk reasons"
    marked = rows.drop_nulls("predicted")
    assert marked.filter(
        pl.col("low") >= 0, pl.col("predicted").is_between("low", "high"), pl.col("high") <= 100
    ).equals(marked)
    assert set(rows.join(marked, on="course", how="anti")["course"]) == {"PE100"}
    bands = rows.group_by("risk").agg(pl.col("fail_probability").min()).filter(pl.col("risk") != "unknown")
    assert dict(bands.rows()) == {
        "high": pytest.approx(0.41, abs=0.01),
        "medium": pytest.approx(0.21, abs=0.01),
        "low": pytest.approx(0.01, abs=0.01),
    }


def test_first_years_have_no_evidence_and_are_never_ranked(school_forecast):
    new = school_forecast.table.filter(cohort="2026")
    assert new.select("risk", "reasons").unique().rows() == [("unknown", "no evidence yet")]
    assert new["fail_probability"].null_count() == 0
    assert school_forecast.tables["students"].filter(cohort="2026").is_empty()


def test_students_are_ranked_by_expected_failed_credits(school_forecast):
    students = school_forecast.tables["students"]
    own = school_forecast.table.filter(student=students["student"][0])
    assert students["expected_failed_credits"][0] == pytest.approx(
        own["fail_probability"].dot(own["credits"]), abs=0.005
    )
    assert students["expected_failed_credits"].is_sorted(descending=True)


def test_the_course_that_turned_hard_is_at_risk_and_few_others_are(school_forecast):
    at_risk = school_forecast.tables["courses"].filter("at_risk")["course"].to_list()
    assert at_risk[0] == "MA201"
    assert len(at_risk) <= 0.06 * school_forecast.summary["courses"]


def test_a_scope_narrows_the_lists_and_moves_no_forecast(school, school_forecast):
    files = {"roster": school.roster, "register": school.register}
    some = gradecast.forecast(school.grades, **files, course="probability and statistics", cohort="2025级")
    assert some.table.equals(school_forecast.table.filter(course="MA201", cohort="2025"))
    assert "such as: MA201" in refusal(school.grades, gradecast.forecast, course="MA2O1")
    assert "Information" in refusal(school.grades, gradecast.forecast, **files, college="Law")


def test_enrolled_rows_are_the_roster(school, school_forecast):
    roster = pl.read_csv(school.roster, infer_schema=False).with_columns(Grade=pl.lit(None, pl.String))
    result = gradecast.forecast([school.grades, roster], register=school.register)
    assert result.summary["roster"] == "enrolled"
    assert result.table.equals(school_forecast.table)


def test_a_roster_needs_no_term_and_may_have_lost_its_zeros(school, school_forecast):
    roster = pl.read_csv(school.roster).drop("Term", "Name", "Course name", "Credits")
    assert roster["Student ID"].dtype == pl.Int64
    assert gradecast.forecast(school.grades, roster=roster, register=school.register).table.equals(
        school_forecast.table
    )


@pytest.mark.parametrize("with_register", [False, True])
def test_an_inferred_roster_is_near_the_real_one_and_leaves_out_graduates(school, school_forecast, with_register):
    result = gradecast.forecast(school.grades, register=school.register if with_register else None)
    guessed = set(result.table.filter(pl.col("risk") != "unknown").select("student", "course").rows())
    real = set(school_forecast.table.filter(pl.col("risk") != "unknown").select("student", "course").rows())
    assert (result.summary["roster"], result.summary["term"]) == ("inferred", "2026-1")
    assert len(guessed & real) > 0.88 * max(len(guessed), len(real))


def test_a_stray_blank_row_is_not_the_roster_and_a_partial_one_is_pointed_out(school):
    roster = pl.read_csv(school.roster, infer_schema=False).with_columns(Grade=pl.lit(None, pl.String))
    assert gradecast.forecast([school.grades, roster.head(1)]).summary["roster"] == "inferred"
    assert any("not on the roster" in note for note in gradecast.forecast(school.grades, roster=roster.head(50)).notes)


def test_a_roster_years_ahead_must_be_confirmed(school):
    roster = pl.read_csv(school.roster, infer_schema=False).with_columns(Term=pl.lit("2029-2030-1"))
    assert "--term 2029-1" in refusal(school.grades, gradecast.forecast, roster=roster)


def test_a_new_course_is_forecast_and_pointed_out(school):
    roster = pl.read_csv(school.roster, infer_schema=False).with_columns(
        pl.col("Course code").replace("MA201", "MA299")
    )
    result = gradecast.forecast(school.grades, roster=roster)
    assert result.table.filter(course="MA299")["predicted"].is_between(20, 100).all()
    assert any("new, such as MA299" in note for note in result.notes)


def test_with_one_term_it_falls_back_to_the_average_and_says_so():
    roster = text_file("student,course\nweak,D\nfair,D\ngood,D\nnew,D", "roster.csv")
    result = gradecast.forecast(text_file(ONE_TERM), roster=roster)
    assert result.summary["method"] == "student-course-average"
    assert any("too little history" in note for note in result.notes)
    assert result.table["student"].to_list() == ["weak", "fair", "good", "new"]
    # The mean is 71.67; the weak student is 21.67 under it in three marks, which shrink 2 makes 13.
    assert result.table.row(0, named=True)["predicted"] == pytest.approx(71.67 - 13, abs=0.06)
    assert result.table["reasons"][0] == "averages 50 so far, where classmates averaged 72"
    result.save("report.html", "report.xlsx", "report.json")


def test_one_term_alone_is_not_enough_to_infer_a_roster_or_to_backtest():
    assert "one term only" in refusal(ONE_TERM, gradecast.forecast)
    assert "one term only" in refusal(ONE_TERM, gradecast.backtest)
    assert "no marks from before" in refusal(ONE_TERM, gradecast.forecast, term="2023-1")


def test_a_passed_resit_stored_in_place_of_the_first_mark_still_counts_as_a_fail():
    text = "student,course,term,grade,attempt\n" + "".join(
        f"1,{c},2023-1,60,补考取得\n2,{c},2023-1,60,\n" for c in "ABC"
    )
    result = gradecast.forecast(text_file(text), roster=text_file("student,course\n1,A\n2,A", "r.csv"))
    assert result.tables["courses"]["usual_rate"].item() == 0.5


def test_pass_and_fail_alone_give_probabilities_that_rank(marks):
    words = marks.with_columns(grade=pl.when(pl.col("grade") < 60).then(pl.lit("Fail")).otherwise(pl.lit("Pass"))).drop(
        "status"
    )
    result = gradecast.forecast(words, term="2025-2")
    assert result.table["predicted"].null_count() == result.table.height
    assert result.summary["backtest"]["auc"] > 0.72
    result.save("report.html")


def test_marks_that_are_all_the_same_give_no_nan(marks):
    rows = gradecast.forecast(
        marks.filter(status="graded", attempt="first").with_columns(grade=80.0), term="2025-2"
    ).table
    assert rows.drop_nulls("predicted")["predicted"].is_between(79, 81).all()
    assert rows["fail_probability"].max() < 0.05


def test_one_fail_expected_in_all_is_a_reason_to_talk_though_no_course_is_at_high_risk():
    chances = {"four": [0.25] * 4, "three": [0.3] * 3, "one": [0.4]}
    rows = [(who, chance, "high" if chance >= 0.4 else "medium", 1.0) for who in chances for chance in chances[who]]
    ranked = rank_students(pl.DataFrame(rows, ["student", "fail_probability", "risk", "credits"], orient="row"))
    assert ranked.select("student", "talk").rows() == [("four", True), ("three", False), ("one", True)]


def test_a_course_that_was_dropped_gets_no_forecast():
    roster = text_file("student,course,term,status\nweak,A,2023-2,withdrawn\nweak,B,2023-2,\nfair,A,2023-2,", "r.csv")
    rows = gradecast.forecast(text_file(ONE_TERM), roster=roster).table
    assert sorted(rows.select("student", "course").rows()) == [("fair", "A"), ("weak", "B")]


def test_narrowed_to_some_students_not_even_the_backtest_names_another(school_forecast):
    whole = school_forecast.details
    own = whole.backtest.rows["student"].unique().sort().head(2)
    part = narrowed(whole, own)
    assert set(part.backtest.rows["student"]) == {*own, "–"}
    assert part.backtest.rows.height == whole.backtest.rows.height
