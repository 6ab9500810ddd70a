import pytest

import gradecast
from gradecast.records.regulations import example_names
from tests.files import refusal, text_file

HEADER = "student,course,term,grade,credits,attempt,course_type\n"


def standing(rows, settings="", **options):
    text_file(settings, "gradecast.toml")
    lines = "\n".join(",".join(map(str, row)) for row in rows)
    return {
        row["student"]: row
        for row in gradecast.standing(text_file(HEADER + lines), scale="0-100", **options).table.to_dicts()
    }


def owing(student, credits, kind="required", term="2023-1", passed=100):
    """Rows for a student who failed so many credits and passed others."""
    return [
        (student, f"F{kind}{term}", term, 40, credits, "", kind),
        (student, f"P{term}", term, 95, passed, "", "required"),
    ]


def levels(regulation, *students, settings=""):
    found = standing([row for rows in students for row in rows], settings, regulation=regulation)
    return [found[student]["level"] for student in sorted(found)]


def test_every_example_is_tested_here():
    assert example_names() == [
        "credits-owed",
        "failed-courses",
        "plan-shortfall",
        "required-credits",
        "term-share",
        "year-share",
    ]


def test_the_default_counts_credits_owed_from_each_bound():
    students = [owing(n, credits) for n, credits in enumerate([9.75, 10, 15, 25])]
    assert levels(None, *students) == [None, "yellow", "orange", "red"]


def test_required_credits_has_strict_and_inclusive_bounds():
    students = [owing(0, 10), owing(1, 10.5), owing(2, 15.5), owing(3, 25), owing(4, 30, "elective")]
    assert levels("required-credits", *students) == [None, "first", "second", "third", None]


def test_shortfall_against_the_plan_or_a_low_gpa():
    students = [
        owing(n, 0, term="2023-2", passed=earned) + owing(n, 0, passed=0) for n, earned in enumerate([35, 34, 24, 14])
    ]
    low_gpa = [(4, "P", "2023-1", 61, 40, "", "required")]
    plan = "[plan]\ndefault = [20, 40, 60]"
    assert levels("plan-shortfall", *students, low_gpa, settings=plan) == [None, "yellow", "orange", "red", "orange"]
    assert "[plan]" in refusal(
        HEADER + "1,A,2023-1,80,2,,", gradecast.standing, regulation="plan-shortfall", config=text_file("", "x.toml")
    )


def test_share_of_last_terms_credits():
    recovered = owing(2, 30, passed=1) + owing(2, 0, term="2023-2")
    assert levels(
        "term-share", owing(0, 10, term="2023-2", passed=10), owing(1, 10.5, term="2023-2", passed=10), recovered
    ) == [None, "warning", None]


def test_share_of_the_year_warns_of_dismissal_the_second_time():
    def year(student, failed, term):
        return owing(student, failed, term=term, passed=30 - failed)

    students = [
        year(0, 10, "2023-1"),
        year(1, 20, "2023-1"),
        year(2, 21, "2023-1"),
        year(3, 11, "2022-1") + year(3, 11, "2023-1"),
    ]
    same_year = year(4, 11, "2023-1") + year(4, 11, "2023-2")
    assert levels("year-share", *students, same_year) == [None, "warning", "dismissal", "dismissal", "warning"]


def test_failed_courses_last_term_or_in_all():
    def fails(student, earlier, lately):
        terms = ["2023-1"] * earlier + ["2023-2"] * lately
        return [(student, f"C{n}", term, 40, 1, "", "required") for n, term in enumerate(terms)]

    students = [fails(0, 1, 0), fails(1, 2, 0), fails(2, 0, 1), fails(3, 0, 2), fails(4, 6, 0)]
    assert levels("failed-courses", *students) == [None, "yellow", "yellow", "orange", "red"]


def test_a_level_names_only_the_rule_and_courses_that_caused_it():
    when = "credits_owed(required) > 3 or (gpa < 4 and courses_owed > 5)"
    own = f'[regulation]\nlevels = [{{ name = "一级", when = "{when}" }}]'
    row = standing(owing(1, 4) + owing(1, 9, "elective")[:1], own)["1"]
    assert (row["level"], row["rule"], row["owed"]) == (
        "一级",
        "credits owed (required courses) over 3 (has 4)",
        "Frequired2023-1 (4 cr.)",
    )


@pytest.mark.parametrize(
    "condition", ["credits > 3", "gpa", "__import__('os') > 1", "gpa < 1/0", "gpa(nonsense) < 2", "gpa <"]
)
def test_a_condition_that_cannot_be_read(condition):
    text_file(f'[regulation]\nlevels = [{{ name = "x", when = "{condition}" }}]', "gradecast.toml")
    assert "cannot be read" in refusal(HEADER + "1,A,2023-1,80,2,,", gradecast.standing)


def test_tenths_of_credits_add_up_exactly_to_a_bound():
    assert standing([(1, f"C{n}", "2023-1", 40, 0.1, "", "") for n in range(100)])["1"]["level"] == "yellow"


@pytest.mark.parametrize(
    ("repeats", "average", "gpa"), [("highest", 85, 3.7), ("latest", 70, 2.0), ("first", 40, 0), ("capped", 60, 1.0)]
)
def test_which_attempt_counts(repeats, average, gpa):
    rows = [
        (1, "A", "2022-1", 40, 2, "first", ""),
        (1, "A", "2022-1", 85, 2, "resit", ""),
        (1, "A", "2023-1", 70, 2, "retake", ""),
    ]
    row = standing(rows, f'[marks]\nrepeats = "{repeats}"')["1"]
    assert (row["average"], row["gpa"], row["credits_earned"]) == (average, gpa, 2)


def test_gpa_is_weighted_by_credits_on_bands_or_a_line():
    rows = [(1, "A", "2023-1", 89.5, 3, "", ""), (1, "B", "2023-1", 59.5, 1, "", "")]
    assert standing(rows)["1"]["gpa"] == round(3.7 * 3 / 4 + 1e-9, 2)
    assert standing(rows, '[marks]\ngrade_points = "linear"')["1"]["gpa"] == 2.96


def test_an_approved_substitute_clears_the_debt_of_those_it_was_approved_for():
    rows = [(n, course, "2023-1", mark, 12, "", "") for n in (1, 2) for course, mark in (("A", 40), ("B", 80))]
    found = standing(rows, '[[substitutions]]\ncourse = "A"\nby = "B"\nstudents = ["1"]')
    assert [(found[n]["credits_failed"], found[n]["level"]) for n in "12"] == [(0, None), (12, "yellow")]


def test_a_substitution_that_names_no_course_of_the_files_is_pointed_out():
    text_file('[[substitutions]]\ncourse = "101"\nby = "B"', "gradecast.toml")
    notes = gradecast.standing(text_file(HEADER + "1,0101,2023-1,40,2,,\n1,B,2023-1,80,2,,")).notes
    assert any("101" in note and "substitution" in note for note in notes)


def test_standing_is_provisional_until_the_resits_are_in():
    failed = [(1, "A", "2023-1", 40, 2, "", ""), (2, "A", "2023-1", 45, 2, "", ""), (3, "A", "2023-1", 80, 2, "", "")]

    def provisional(rows, settings=""):
        return {student for student, row in standing(rows, settings).items() if row["provisional"]}

    assert provisional(failed) == {"1", "2"}
    assert provisional([*failed, (1, "A", "2023-1", 50, 2, "resit", "")]) == set()
    assert provisional(failed, "[marks]\nresits = false") == set()


def test_a_course_that_runs_every_term_under_one_code_counts_each_time():
    rows = [
        (n, "政策", term, 40 if (n, term) == (1, "2023-2") else 80, 0.25, "", "")
        for n in range(4)
        for term in ("2023-1", "2023-2")
    ]
    found = standing(rows)
    assert [(found[n]["credits_earned"], found[n]["credits_failed"]) for n in "01"] == [(0.5, 0), (0.25, 0.25)]


def test_a_fail_in_such_a_course_is_not_cleared_by_the_next_terms_pass():
    terms = ("2023-1", "2023-2")
    rows = [(n, "体育", term, 45 if (n, term) == (1, "2023-1") else 80, 1, "", "") for n in range(5) for term in terms]
    assert [standing(rows)["1"][name] for name in ("credits_failed", "average")] == [1, 62.5]


def test_a_student_who_dropped_out_is_off_the_list_until_the_register_says_otherwise():
    rows = owing(1, 30) + owing(2, 0)
    assert set(standing(rows, register=text_file("student,status\n1,退学", "r.csv"))) == {"2"}
    assert standing(rows, register=text_file("student,status\n1,复学", "r.csv"))["1"]["level"] == "red"


def test_without_a_register_a_student_with_no_marks_in_the_last_year_is_gone():
    rows = owing(1, 30, term="2022-2") + owing(2, 30, term="2023-1") + owing(3, 0, term="2023-2")
    assert set(standing(rows)) == {"2", "3"}
    assert set(standing(rows, register=text_file("student\n1", "r.csv"))) == {"1", "2", "3"}


def test_standing_at_an_earlier_term_ignores_later_ones():
    rows = [(1, "A", "2023-1", 40, 12, "", ""), (1, "A", "2024-1", 80, 12, "", "")]
    assert (standing(rows, term="2023秋")["1"]["level"], standing(rows)["1"]["level"]) == ("yellow", None)


def test_missing_credits_or_course_types_are_asked_for():
    assert "default_credits" in refusal("student,course,term,grade\n1,A,2023-1,80", gradecast.standing)
    assert "course_type" in refusal(HEADER + "1,A,2023-1,80,2,,", gradecast.standing, regulation="required-credits")


def test_a_deferred_exam_sat_with_the_resits_is_not_capped():
    rows = [(1, "A", "2023-1", "缓考", 2, "first", ""), (1, "A", "2023-1", 85, 2, "resit", "")]
    row = standing(rows, '[marks]\nrepeats = "capped"')["1"]
    assert (row["average"], row["provisional"]) == (85, False)


def test_a_failing_mark_beside_a_deferral_keeps_standing_provisional():
    assert standing([(1, "A", "2023-1", "24(缓考)", 2, "", "")], "[marks]\nresits = false")["1"]["provisional"]


def test_a_pass_filed_under_a_term_that_has_only_begun_clears_its_debt():
    rows = [row for student in range(40) for row in owing(student, 12)]
    found = standing([*rows, (0, "Frequired2023-1", "2023-2", 70, 12, "resit", "required")])
    assert [(found[student]["credits_failed"], found[student]["level"]) for student in "01"] == [
        (0, None),
        (12, "yellow"),
    ]
