import numpy as np
import polars as pl
import pytest

from gradecast import InputError
from gradecast.api.surprises import surprises
from tests.cli.test_commands import run
from tests.files import text_file

LAST = "2024-1"


@pytest.fixture(scope="module")
def marks():
    """Steady students in three courses. In the last term s00 collapses in A, s01 soars in A, and B's paper is hard."""
    rng = np.random.default_rng(0)
    ability = np.concatenate([[85, 50], rng.uniform(55, 85, 38)])
    rows = [
        (f"{year}s{n:02}", course + str(part), f"{year + part // 2}-{part % 2 + 1}", round(own + rng.normal(0, 2)))
        for year in (2022, 2023)
        for n, own in enumerate(ability)
        for part in range(3)
        for course in "ABC"
    ]
    frame = pl.DataFrame(rows, ["student", "course", "term", "grade"], orient="row")
    student, course, last = pl.col("student"), pl.col("course"), pl.col("term") == LAST
    change = 40 * (course == "A2") * ((student == "2023s01").cast(int) - (student == "2023s00")) - 20 * (course == "B2")
    return frame.with_columns(pl.col("grade") + last * change)


def listed(result):
    return result.table["student", "course", "kind"].rows()


def test_a_hard_paper_lists_the_class_and_not_its_students(marks):
    result = surprises(marks)
    assert result.table.columns[:5] == ["student", "course", "predicted", "actual", "kind"]
    assert listed(result) == [
        ("2023s00", "A2", "far_below"),
        ("2023s01", "A2", "far_above"),
        (None, "B2", "class_below"),
    ]
    assert result.table["difference"].to_list() == pytest.approx([-40, 40, -20], abs=7)
    assert listed(surprises(marks, course="b2")) == [(None, "B2", "class_below")]


def test_an_ordinary_term_has_none_and_later_terms_do_not_matter(marks):
    result = surprises(marks, term="2023-2")
    assert listed(result) == []
    assert result.details.compared.equals(surprises(marks.filter(pl.col("term") < LAST)).details.compared)
    result.save("none.html", "none.xlsx")


def test_a_student_who_has_left_is_not_listed(marks):
    register = pl.DataFrame({"student": ["2023s00", "2023s01"], "status": ["退学", "在读"]})
    assert "2023s00" not in surprises(marks, register=register).table["student"]


def first_term(exams):
    return pl.DataFrame({"student": [f"s{n}" for n in range(len(exams))], "course": "A", "term": LAST, "grade": exams})


def test_coursework_far_above_the_exam_is_judged_against_classmates():
    """Everyone's coursework is 30 above the exam. s0's is 65 above; so is s1's, once excused work is no zero."""
    lines = ["s0,19,19", "s1,19,EX", "s2,19,missing", *(f"s{n},18,18" for n in range(3, 14))]
    book = text_file("\n".join(["student,Essay (out of 20),Lab (out of 20)", *lines]), "book.csv")
    result = surprises(first_term([30, 30, 30, *[60] * 11]), coursework=book, course="A")
    assert result.table["student", "kind", "coursework"].rows() == [
        (s, "coursework_above_exam", 95) for s in ("s0", "s1")
    ]
    assert (
        result.table["remark"][0] == "Coursework 95, but a mark of 30 for the course. The usual gap in the class is 30."
    )


def test_a_registrars_own_columns_give_coursework_and_exam():
    lines = ["01,MA1,2024-1,96,30,63", *(f"{n:02},MA1,2024-1,80,70,75" for n in range(2, 14))]
    sheet = text_file("\n".join(["学号,课程代码,学期,平时成绩,期末成绩,总评成绩", *lines]))
    result = surprises(sheet, coursework=sheet)
    assert result.table["student", "actual", "coursework", "exam"].rows() == [("01", 63, 96, 30)]


def test_what_cannot_be_judged_is_refused(marks):
    with pytest.raises(InputError, match="No marks come before"):
        surprises(first_term([70, 50]))
    with pytest.raises(InputError, match="no marks for the term 2030-1"):
        surprises(marks, term="2030-1")
    with pytest.raises(InputError, match="which course"):
        surprises(marks, coursework=text_file("student,Essay\n2023s00,5\n", "book.csv"))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_command_writes_every_form(marks, lang, tmp_path):
    marks.write_csv("marks.csv")
    outputs = [part for form in ("html", "xlsx", "csv", "json") for part in ("-o", f"out.{form}")]
    assert run("surprises", "marks.csv", "--term", LAST, "--lang", lang, *outputs).exit_code == 0
    assert "2023s00" in (tmp_path / "out.html").read_text("utf-8")
