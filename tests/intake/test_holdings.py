"""Imports one after another."""

import polars as pl
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import gradecast
from gradecast.api.imports import add_batches, preview_changes, read_batch
from gradecast.records.settings import Courses, Settings

SETTINGS = Settings()
HEADER = "student,course,term,grade"


def table(text):
    header, *rows = (line.split(",") for line in text.split())
    return pl.DataFrame(rows, header, orient="row").with_columns(pl.all().replace("", None))


def batch(held, text, kind="marks"):
    return read_batch(kind, table(text) if isinstance(text, str) else text, held, config=SETTINGS, scale="0-100")[0]


def after(held, text, kind="marks", differences="corrections"):
    return add_batches(held, [(batch(held, text, kind), differences)], SETTINGS)


def sittings(held, *more):
    return held.transcript(SETTINGS).marks.select("student", "course", "term", "attempt", "grade", *more).rows()


@pytest.fixture
def held():
    return after(None, f"{HEADER},credits,teacher 007,A,2023-1,45,3,Li 008,A,2023-1,80,3,Li")


def test_terms_imported_in_any_order_are_the_transcript_of_them_all(school):
    marks = pl.read_csv(school.grades, infer_schema=False)
    for frame in (marks, marks.filter(marks[:, -1] != "Resit").drop(marks.columns[-1])):
        whole, held = gradecast.read_transcript(frame).details.transcript, None
        terms = frame.partition_by(frame.columns[0])
        for part in (*terms[1::2], *terms[::2]):
            held = after(held, part)
        ours = held.transcript(SETTINGS)
        assert ours.marks.equals(whole.marks)
        assert (ours.students.equals(whole.students), ours.courses.equals(whole.courses)) == (True, True)
        assert whole.marks.filter(attempt="retake").height > 20


def test_a_correction_replaces_the_mark_and_keeps_what_its_file_leaves_out(held):
    correction = f"{HEADER} 7,a,2023-1,65"
    assert preview_changes(held, batch(held, correction), SETTINGS).rows() == [
        ("changed", "007", "A", "2023-1", "grade", "45", "65")
    ]
    assert sittings(after(held, correction), "credits", "teacher")[0] == ("007", "A", "2023-1", "first", 65, 3, "Li")


def test_a_file_of_resits_keeps_the_fail_and_adds_nothing_the_second_time(held):
    resits = f"{HEADER} 007,A,2023-1,55"
    once = after(held, resits, differences="resits")
    assert [row[3:] for row in sittings(once)] == [("first", 45), ("resit", 55), ("first", 80)]
    assert preview_changes(once, batch(once, resits), SETTINGS).is_empty()
    twice = after(once, f"{HEADER} 007,A,2023-1,62", differences="resits")
    assert [row[3:] for row in sittings(twice)][:3] == [("first", 45), ("resit", 55), ("resit", 62)]


def test_a_mark_that_is_kept_as_a_resit_against_its_files_word_is_kept_once(held):
    for _ in range(2):
        held = after(held, f"{HEADER},attempt 007,A,2023-1,75,first", differences="resits")
    assert [row[3:] for row in sittings(held) if row[0] == "007"] == [("first", 45), ("resit", 75)]


def test_a_retake_filed_under_the_first_term_does_not_replace_the_first_sitting(held):
    held = after(held, f"{HEADER},attempt 007,A,2023-1,70,retake")
    assert [row[3:] for row in sittings(held)][:2] == [("first", 45), ("retake", 70)]


def test_an_export_from_before_the_exam_takes_no_result_away(held):
    early = f"{HEADER},status 007,A,2023-1,,enrolled 008,A,2023-1,,deferred 008,B,2023-1,70,"
    assert sittings(after(held, early)) == [*sittings(held), ("008", "B", "2023-1", "first", 70)]


def test_a_result_takes_the_place_of_its_enrolment(held):
    held = after(held, f"{HEADER},status 007,A,2023-2,,enrolled 008,B,2023-2,70,")
    held = after(held, f"{HEADER} 007,A,2023-2,75")
    assert [row for row in sittings(held) if row[0] == "007"][1:] == [("007", "A", "2023-2", "retake", 75)]


def test_a_roster_replaces_the_courses_of_its_own_students_only(held):
    held = after(held, "student,course 007,B 007,C 008,B", "roster")
    assert preview_changes(held, batch(held, "student,course 007,B", "roster"), SETTINGS).select(
        "change", "student", "course"
    ).rows() == [("removed", "007", "C")]
    roster = after(held, "student,course 007,D", "roster").roster
    assert roster.select("student", "course", "term").rows() == [("007", "D", "2023-2"), ("008", "B", "2023-2")]


def test_a_register_changes_only_the_columns_that_it_has(held):
    held = after(held, "学号,辅导员,学籍状态,是否资助 007,王,休学,是 008,王,在读,是", "register")
    students = after(held, "学号,是否资助 7,否 008,", "register").transcript(SETTINGS).students
    assert students.select("student", "counsellor", "present", "aid").rows() == [
        ("007", "王", False, "否"),
        ("008", "王", True, None),
    ]


def test_default_credits_give_way_to_real_ones_that_come_later():
    lenient = Settings(courses=Courses(default_credits=1))
    held = None
    for text in (f"{HEADER} 1,A,2023-1,70 1,B,2023-1,70", f"{HEADER},credits 2,A,2023-2,70,4"):
        held = add_batches(held, [(read_batch("marks", table(text), held, config=lenient)[0], "corrections")], lenient)
    assert held.transcript(lenient).marks["credits"].to_list() == [4, 1, 4]


def test_marks_on_another_scale_are_refused(held):
    with pytest.raises(gradecast.InputError, match="--scale 0-10"):
        read_batch("marks", table(f"{HEADER} 007,B,2023-2,7.5"), held, config=SETTINGS)
    with pytest.raises(gradecast.InputError, match="on the scale 0-100"):
        read_batch("marks", table(f"{HEADER} 007,B,2023-2,7.5"), held, config=SETTINGS, scale="0-10", pass_mark=5)


SITTING = st.tuples(st.sampled_from("12"), st.sampled_from("AB"), st.sampled_from(["2023-1", "2023-2"]))
RESULT = st.sampled_from(["40", "55", "75", "absent", "deferred"])


def some_files():
    plain = st.dictionaries(SITTING, RESULT, min_size=1, max_size=4).map(
        lambda rows: " ".join([HEADER, *(",".join([*key, mark]) for key, mark in rows.items())])
    )
    keys = st.tuples(SITTING, st.sampled_from(["first", "resit", "retake"]))
    labelled = st.dictionaries(keys, RESULT, min_size=1, max_size=4).map(
        lambda rows: " ".join(
            [f"{HEADER},attempt", *(",".join([*key, mark, how]) for (key, how), mark in rows.items())]
        )
    )
    return st.lists(st.tuples(plain | labelled, st.sampled_from(["corrections", "resits"])), min_size=1, max_size=3)


@given(some_files())
@settings(
    max_examples=25, deadline=None, derandomize=True, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
def test_twice_is_the_same_as_once_and_the_preview_says_so(files):
    held = None
    for text, differences in files:
        before, held = held, after(held, text, differences=differences)
        assert sittings(after(held, text, differences=differences), "status") == sittings(held, "status")
        # A mark that its file calls a first sitting, and that was kept as a resit, still differs from the first.
        if differences == "corrections" or "attempt" not in text:
            assert preview_changes(held, batch(held, text), SETTINGS).is_empty()
        if before and differences == "resits":
            marks = {(*row[:3], row[4]) for row in sittings(held)}
            assert {(*row[:3], row[4]) for row in sittings(before) if row[4] and "attempt" not in text} <= marks
