"""Never guess: each doubt gets a message with the cell and the option that settles it."""

import pytest

import gradecast
from tests.files import refusal, text_file, tidy, workbook

PLAIN = "student,course,term,grade\n"


def test_two_columns_that_could_be_the_mark():
    text = "学号,课程,学期,成绩,总评成绩\n1,A,2023-1,70,80"
    assert '--column "grade=成绩"' in refusal(text)
    assert tidy(text, "grade", columns={"grade": "总评成绩"}) == [(80,)]
    assert tidy(text.replace("70", "80"), "grade") == [(80,)]


def test_two_columns_with_one_header_are_chosen_by_letter():
    text = "学号,课程,学期,成绩,成绩\n1,A,2023-1,70,80"
    assert "grade=@D" in refusal(text)
    assert tidy(text, "grade", columns={"grade": "@E"}) == [(80,)]


@pytest.mark.parametrize("role", ["student", "course", "term", "grade"])
def test_a_missing_column_is_named_with_its_option(role):
    text = PLAIN.replace(role, "xyz") + "1,A,2023-1,80\n1,B,2023-1,70\n1,C,2023-1,60"
    assert f"--column {role}=" in refusal(text)
    assert len(tidy(text, columns={role: "XYZ"})) == 3


def test_a_column_option_that_matches_nothing():
    assert "has no such header" in refusal(PLAIN + "1,A,2023-1,80", columns={"grade": "Punkte"})
    assert "no column role" in refusal(PLAIN + "1,A,2023-1,80", columns={"mark": "grade"})


def test_an_unclear_scale_and_a_missing_pass_mark():
    text = PLAIN + "1,A,2023-1,8.5\n2,A,2023-1,4"
    assert "--scale 0-10 --pass-mark 5" in refusal(text)
    assert "--pass-mark" in refusal(text, scale="0-10")


def test_one_course_on_another_scale():
    rows = "".join(f"{n},A,2023-1,80\n{n},B,2023-1,75\n{n},C,2023-1,4.5\n" for n in range(10))
    assert "all 10 or less" in refusal(PLAIN + rows)


def test_conflicting_rows_and_each_way_to_settle_them():
    text = PLAIN + "1,A,2023-1,61\n1,A,2023-1,52"
    assert "61 (marks.csv, cell D2) and 52 (marks.csv, cell D3)" in refusal(text)
    assert tidy(text, "grade", duplicates="highest") == [(61,)]
    assert tidy(text, "grade", duplicates="last") == [(52,)]
    assert tidy(text, "grade", "attempt", duplicates="resit") == [(52, "first"), (61, "resit")]


def test_two_resits_in_one_export_are_no_conflict_but_a_changed_one_is():
    header = "student,course,term,grade,attempt\n"
    assert len(tidy(header + "1,A,2023-1,55,补考一\n1,A,2023-1,61,补考二")) == 2
    files = [text_file(f"{header}1,A,2023-1,{mark},resit", f"{mark}.csv") for mark in (55, 61)]
    assert "two results" in refusal(files)


def test_a_later_result_takes_the_place_of_a_blank_or_a_deferral():
    result = gradecast.clean(text_file(PLAIN + "1,A,2023-1,\n1,A,2023-1,80\n1,B,2023-1,缓考\n1,B,2023-1,70"))
    assert result.table["grade"].to_list() == [80, 70]
    assert result.tables["ledger"].filter(outcome="merged").select("row", "reason", "into_row").rows() == [
        (2, "superseded", 3),
        (4, "superseded", 5),
    ]


def test_all_problems_come_at_once():
    message = refusal(
        "student,course,term,grade,credits\n1,A,2023-1,甲,2\n2,A,soon,80,2\n3,A,2023-1,180,two\n4,,2023-1,70,2"
    )
    assert message.startswith("5 problems")
    assert all(f"cell {cell}" in message for cell in ("D2", "C3", "D4", "E4", "B5"))


def test_a_flood_of_one_problem_is_counted_and_not_listed():
    message = refusal(PLAIN + "".join(f"{n},A,2023-1,{n + 101}\n" for n in range(500)))
    assert message.count("outside the scale") == 8
    assert "492 more" in message


def test_an_unknown_flag_matters_beside_a_zero():
    header = "学号,课程,学期,成绩,成绩标识\n9,A,2023-1,90,\n"
    assert "[words.flags]" in refusal(header + "1,A,2023-1,0,病假")
    assert tidy(header + "1,A,2023-1,75,转入", "grade")[0] == (75,)


def test_long_ids_that_excel_has_rounded():
    rows = [["学号", "课程", "学期", "成绩"], [202301010101010123, "A", "2023-1", 80]]
    assert "rounded" in refusal(workbook(rows))
    assert "rounded" in refusal(PLAIN + "202301010101010000,A,2023-1,80")
    assert tidy(PLAIN + "202301010101010123,A,2023-1,80", "student") == [("202301010101010123",)]


def test_ids_are_one_student_however_they_were_typed():
    spellings = ["0230101", "'0230101", '"=""0230101"""', "230101.0", "０２３０１０１"]
    text = PLAIN + "".join(f"{student},C{n},2023-1,80\n" for n, student in enumerate(spellings))
    assert set(tidy(text, "student")) == {("0230101",)}


def test_course_codes_get_back_the_zeros_that_one_file_lost():
    files = [text_file(PLAIN + "1,0101,2023-1,80", "a.csv"), text_file(PLAIN + "2,101,2023-1,80", "b.csv")]
    assert tidy(files, "course") == [("0101",), ("0101",)]


def test_an_unquoted_separator_does_not_shift_the_cells_unnoticed():
    assert "row 3 has more fields" in refusal(PLAIN + "1,A,2023-1,80\n2,A,2023-1,79,5\n3,A,2023-1,70")


def test_an_open_quote_does_not_swallow_rows_unnoticed():
    text = 'student,course,term,grade,note\n1,A,2023-1,80,"late\n2,A,2023-1,70,\n3,A,2023-1,60,'
    assert "cell E2: a quotation mark" in refusal(text)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("[marks]\npassmark = 5", "no setting marks.passmark"),
        ('[marks]\nrepeats = "best"', "marks.repeats has a value"),
        ("[marks\n", "not valid TOML"),
        ("[risk]\nhigh = 0.1", "risk has a value"),
    ],
)
def test_a_mistake_in_the_settings(settings, said):
    text_file(settings, "gradecast.toml")
    assert said in refusal(PLAIN + "1,A,2023-1,80")
