"""The lists, their reasons and their replay."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import gradecast
from gradecast.api.electives import recommend
from gradecast.cli import app
from gradecast.electives import peers, ranking
from gradecast.electives.baselines import EASE_RIDGE, ease_weights
from gradecast.electives.recommendations import _with_forecasts
from gradecast.electives.relevance import _fit_in_turn
from gradecast.electives.replay import judge
from gradecast.electives.signals import _likeness
from gradecast.records.settings import Risk, Settings, Substitution
from tests.files import refusal, text_file

MARKS = """
    student,course,course_name,term,grade,credits,course_type
    1,A1,Algebra,2023-1,80,3,必修
    1,E1,Ethics,2023-1,75,2,选修
    2,A1,Algebra,2023-1,40,3,必修
    2,E2,Essays,2023-1,90,2,选修
"""


def frame(text):
    return pl.read_csv(text.replace(" | ", "\n").encode(), infer_schema=False)


def listed(result, student, kind="elective"):
    return result.table.filter(student=student, kind=kind)["course"].to_list()


@pytest.fixture(scope="module")
def advised(school, tables):
    given = {"matrix": tables.matrix, "offered": tables.offered, "requirements": tables.requirements}
    return recommend(school.grades, register=school.register, lang="en", **given)


def streams(students=40):
    """Three cohorts in four streams. Each takes its stream's next three courses, whose codes and marks say nothing."""
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(100_000, 999_999, 7919))[:48].reshape(4, 4, 3)
    rows = [
        (f"{year}{number:03}", str(code), f"{year + stage // 2}-{stage % 2 + 1}", int(rng.integers(60, 100)))
        for year in (2020, 2021, 2022)
        for number in range(students)
        for stage in range(4)
        for code in codes[number % 4, stage]
        if year + stage // 2 < 2023 and rng.random() < 0.9
    ]
    return pl.DataFrame(rows, ["student", "course", "term", "grade"], orient="row"), codes


@pytest.mark.parametrize("large", [False, True])
def test_with_marks_alone_a_student_gets_what_their_stream_took_next(large, monkeypatch):
    if large:
        monkeypatch.setattr(peers, "FEW_COURSES", 10)
        monkeypatch.setattr(peers, "COURSES_IN_A_GROUP", 24)
        monkeypatch.setattr(ranking, "BLOCK", 16)
    marks, codes = streams()
    result = recommend(marks, top=3, replay=1)
    assert result.table.columns[:5] == ["student", "rank", "course", "score", "reasons"]
    for number in range(8):
        assert set(listed(result, f"2022{number:03}")) == set(map(str, codes[number % 4, 2]))
    recall = result.summary["recall"]
    assert recall["recommender"] > max(0.95, recall["ease"], recall["popularity"])


def test_a_past_terms_lists_owe_nothing_to_what_came_after_and_nothing_to_the_order_of_rows():
    marks, _ = streams(20)
    offered = marks.filter(term="2022-1").select("course").unique()
    later = pl.col("term") >= "2022-1"
    other_future = marks.with_columns(
        pl.when(later).then(pl.col(name).shuffle(0).over(later)).otherwise(name).alias(name)
        for name in ("course", "grade")
    )
    other_future = other_future.unique(["student", "course", "term"]).sample(fraction=1, shuffle=True, seed=1)
    one, other = (recommend(source, offered=offered, term="2022-1").table for source in (marks, other_future))
    assert one.height == 600
    assert one.equals(other)


def test_an_easy_course_gains_nothing():
    marks, codes = streams(20)
    matrix = pl.DataFrame({"course": codes.ravel().astype(str), "1": "H"})
    easier = marks.with_columns(grade=pl.when(pl.col("course") < "5").then(99).otherwise("grade"))
    one, other = (recommend(source, matrix=matrix, replay=0).table[:, :4] for source in (marks, easier))
    assert one.equals(other)


def test_likeness_to_a_courses_takers_by_hand():
    # Two courses are equally rare, so a student with both is at 45° to one with either.
    known = np.array([[1, 0], [0, 1], [1, 1], [0, 0], [0, 0]], np.float32)
    took = np.array([[0, 1, 0], [0, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 0]], np.float32)
    to_takers, to_anyone = _likeness(known, took, np.array([0]))
    assert to_takers[0] == pytest.approx([0.5**0.5, (1 + 0.5**0.5) / 2, 0], abs=1e-4)
    assert to_anyone[0] == pytest.approx([(1 + 0.5**0.5) / 3], abs=1e-4)


def test_fitting_in_turn_finds_the_weights_of_independent_signals():
    rng, weights = np.random.default_rng(0), np.array([1.5, -1, 2, 0.5, -1])
    inputs = np.vstack([rng.normal(size=(4, 20_000)), np.ones(20_000)])
    flags = rng.logistic(size=20_000) < weights @ inputs
    assert _fit_in_turn(inputs, flags, np.ones(20_000)) == pytest.approx(weights, abs=0.1)


def test_a_list_spreads_over_the_outcomes_that_are_missing():
    matrix = frame("course,1,2,3 | A1,H,, | X1,H,, | X2,,H, | X3,,H, | X4,,,M | X5,,,M")
    offered = frame("course | X1 | X2 | X3 | X4 | E1")
    rows = recommend(text_file(MARKS), matrix=matrix, offered=offered).table.filter(student="1")
    assert rows.select("course", "adds").rows()[:2] == [("X2", "2"), ("X4", "3")]
    assert rows.filter(course="X1")["adds"].item() is None


def test_credits_still_owed_in_a_category_count():
    offered = frame("course,category | E1,Arts elective | X1,Arts elective | X2,Science elective")
    needed = frame("category,credits | Arts electives,2 | Science electives,4 | Elective,2")
    result = recommend(text_file(MARKS), offered=offered, requirements=needed)
    assert listed(result, "1") == ["X2", "X1"]
    assert "Science electives credits still owed: 4" in result.table["reasons"][0]
    owed = result.details.owed.select("category", "earned", "owed", "owed_at_most").rows()
    # Nothing says which kind of elective E2, the second student's, is.
    assert owed == [
        *[("Arts electives", 2, 0, False), ("Elective", 2, 0, False), ("Science electives", 0, 4, False)],
        *[("Arts electives", 0, 2, True), ("Elective", 2, 0, False), ("Science electives", 0, 4, True)],
    ]


def test_no_credits_are_said_to_be_owed_where_the_courses_have_none():
    marks = "student,course,term,grade\n1,A1,2023-1,80\n"
    assert "A1" in refusal(marks, recommend, requirements=frame("category,credits | Elective,2"))


def test_a_failed_required_course_is_due_unless_a_substitute_was_passed():
    offered = frame("course,prerequisites | A1, | X1,A1")
    result = recommend(text_file(MARKS), offered=offered)
    assert (listed(result, "2", "required"), listed(result, "2"), listed(result, "1")) == (["A1"], [], ["X1"])
    replaced = recommend(text_file(MARKS), offered=offered, config=Settings(substitutions=(Substitution("A1", "E2"),)))
    assert (listed(replaced, "2", "required"), listed(replaced, "2")) == ([], ["X1"])


def test_a_course_on_the_roster_meets_a_prerequisite_and_is_not_listed():
    offered = frame("course,prerequisites | E2, | X1,E2")
    result = recommend(text_file(MARKS), offered=offered, roster=frame("student,course | 1,E2"))
    assert (result.details.term, listed(result, "1")) == ("2024-1", ["X1"])


def test_a_passed_course_is_not_listed_under_a_new_code():
    offered = frame("course,course_name | E9,Ethics | E2,Essays")
    result = recommend(text_file(MARKS), offered=offered)
    assert (listed(result, "1"), listed(result, "2")) == (["E2"], ["E9"])


def test_only_a_real_risk_of_failing_moves_a_course_down():
    rows = pl.DataFrame({"student": "1", "course": list("ABCD"), "score": [0.9, 0.8, 0.7, 0.6]})
    risks = {"fail_probability": [0.8, 0.19, 0.01, 0.9], "risk": ["high", "low", "low", "unknown"]}
    forecasts = rows.with_columns(predicted=0, low=0, high=0, **{k: pl.Series(v) for k, v in risks.items()})
    scores = _with_forecasts(rows, forecasts, Risk(), 0.5).sort("course")["score"]
    assert scores.to_list() == pytest.approx([0.9 * (1 - 0.5 * 0.6 / 0.8), 0.8, 0.7, 0.6])


def test_lists_for_students_are_the_same_whatever_the_forecast(monkeypatch):
    marks, codes = streams(20)

    def lists(doomed, **options):
        def forecast(context, seed, transcript, term, pairs):
            chance = pl.col("course").is_in(doomed).cast(pl.Float64)
            return pairs.with_columns(predicted=0, low=0, high=0, fail_probability=chance, risk=pl.lit("high"))

        monkeypatch.setattr("gradecast.api.electives._forecast", forecast)
        return recommend(marks, top=2, replay=0, **options).table[:, :5]

    one, other = ([str(code) for code in codes[:, 2, place]] for place in (0, 1))
    assert not lists(one).equals(lists(other))
    assert lists(one, for_students=True).equals(lists(other, for_students=True))


def test_the_required_courses_that_are_due_are_those_that_students_then_enrol_in(advised, school):
    roster = gradecast.read_transcript(pl.read_csv(school.roster, infer_schema=False).with_columns(Grade=pl.lit("70")))
    due = advised.details.rows.filter(kind="required", due="usual").select("student", "course")
    planned = roster.details.transcript.marks.filter(course_type="required", attempt="first")
    assert due.join(planned, on=["student", "course"], how="anti").is_empty()
    # The simulated students enrol even where they failed the prerequisite.
    assert due.height > 0.85 * planned.height


def test_a_first_year_with_no_marks_gets_both_lists(advised, school, tables):
    assert {"MA101", "CS101"} <= set(listed(advised, "00126001", "required"))
    assert "EE101" not in listed(advised, "00126001", "required")
    # Writing and Speaking needs English I, and Film Appreciation adds least.
    offered = pl.read_csv(tables.offered, infer_schema=False).drop("Seats")
    roomy = recommend(school.grades, register=school.register, matrix=tables.matrix, offered=offered, replay=0)
    assert set(listed(roomy, "00126001")) == {"GX101", "GX103", "GX104", "GX105"}
    assert listed(roomy, "00126001")[-1] == "GX105"


def test_staff_see_a_range_and_the_reasons_say_nothing_of_it(advised):
    rows = advised.table.filter(kind="elective")
    assert (rows["low"] < rows["high"]).all()
    assert not rows["reasons"].str.contains("risk|fail|forecast").any()


def test_recall_and_ease_by_hand():
    before = gradecast.read_transcript(text_file(MARKS)).details.transcript
    chosen = frame("student,course | 1,E2 | 1,X1 | 2,E1")
    assert judge(frame("student,course | 1,E2 | 1,A1"), chosen, before)["recall"].to_list() == [0.5, 0]
    taken = (np.random.default_rng(0).random((50, 4)) < 0.5).astype(float)
    others = taken[:, 1:]
    ridge = np.linalg.solve(others.T @ others + EASE_RIDGE * np.eye(3), others.T @ taken[:, 0])
    assert ease_weights(taken.T @ taken)[:, 0] == pytest.approx([0, *ridge])


def test_what_cannot_be_matched_is_said():
    offered = frame("course,prerequisites,programme | E2,Z9, | X1,,Law")
    notes = " ".join(
        recommend(text_file(MARKS), offered=offered, requirements=frame("category,credits | Sport,2")).notes
    )
    assert all(name in notes for name in ("Z9", "Law", "Sport"))


@pytest.mark.parametrize(
    ("options", "named"),
    [({"top": 0}, "top"), ({"offered": frame("course,term | E1,2021-1")}, "2021-1"), ({"term": "2023-1"}, "2023-1")],
)
def test_refusals(options, named):
    assert named in refusal(MARKS, recommend, **options)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_report_in_every_form(advised, lang):
    advised.in_language(lang).save("out.html", "out.xlsx", "out.json")
    assert {"en": "Required courses that are due", "zh": "应修的必修课"}[lang] in Path("out.html").read_text("utf-8")
    data = json.loads(Path("out.json").read_text("utf-8"))
    assert "10.2" in {row["indicator"] for row in data["unsupported_outcomes"]}


def test_the_commands(school, tables):
    given = [str(school.grades), "--register", str(school.register), "--matrix", str(tables.matrix)]
    rated = CliRunner().invoke(
        app, ["rate-courses", *given, "--offered", str(tables.offered), "-o", "r.html", "-o", "r.csv"]
    )
    assert rated.exit_code == 0
    assert pl.read_csv("r.csv").filter(course="GX110")["predicted"].is_between(0, 1).to_list() == [True, True]
    offered = text_file("course,room for\nE1,0\nE2,5\n", "offered.csv")
    line = ["recommend", str(text_file(MARKS)), "--offered", str(offered), "--column", "seats=room for", "-o", "e.csv"]
    assert CliRunner().invoke(app, line).exit_code == 0
    assert pl.read_csv("e.csv").select("student", "course").rows() == [(1, "E2")]
