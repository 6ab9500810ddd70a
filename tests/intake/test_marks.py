"""What a cell means, and the faults that other tools have had with it."""

import pytest

import gradecast
from gradecast.intake.cells import parse_number
from tests.files import refusal, text_file, tidy

HEADER = "学号,课程代码,学年学期,学分,成绩,备注,考试性质\n"


def one(cell, remark="", **options):
    text = f'{HEADER}9,OTHER,2023-1,2,90,,\n1,A,2023-1,2,"{cell}","{remark}",'
    return tidy(text, "grade", "status", **options)[0]


@pytest.mark.parametrize(
    ("cell", "grade"),
    [
        *[("59.5", 59.5), ("79,5", 79.5), ("８８", 88), ("85分", 85), ("85%", 85), ("52*", 52), ("0", 0), ("'75", 75)],
        *[("85(优秀)", 85), ("良好(83)", 83), ("78（转专业）", 78), ("75(缓考)", 75), ("优", 95), ("及格", 65)],
        *[
            ("不及格", 45),
            ("b+", 88),
            ("A-", 91),
            ("F", 45),
            ("补考及格", 65),
            ("60补考", 60),
            ("8.5E1", 85),
            ("缓考不及格", 45),
        ],
    ],
)
def test_a_mark_with_a_label_or_a_word_is_its_number(cell, grade):
    assert one(cell) == (grade, "graded")


@pytest.mark.parametrize(
    ("cell", "remark", "status"),
    [
        *[("0", "缓考", "deferred"), ("缓考/", "", "deferred"), ("I", "", "deferred"), ("0(缓考)", "", "deferred")],
        *[("23", "旷考", "absent"), ("缺考(12)", "", "absent"), ("ABS", "", "absent"), ("0", "考试作弊", "misconduct")],
        *[("取消资格", "", "misconduct"), ("免修", "", "exempt"), ("EX", "", "exempt"), ("W", "", "withdrawn")],
        *[
            ("合格", "", "pass"),
            ("不合格", "", "fail"),
            ("不通过", "", "fail"),
            ("P", "", "pass"),
            ("", "", "enrolled"),
        ],
        *[
            ("成绩尚未录入", "", "enrolled"),
            ("\u00a0", "", "enrolled"),
            ("--", "", "enrolled"),
            ("不及格", "缓考", "deferred"),
        ],
    ],
)
def test_a_flag_leaves_no_mark(cell, remark, status):
    assert one(cell, remark) == (None, status)


@pytest.mark.parametrize(
    "remark",
    ["无违纪", "补考缺考", "I asked him", "not absent", "重修缺考", "申请免修未通过", "期中缺考", "缺考一次", "休学"],
)
def test_a_remark_that_is_about_something_else_leaves_the_mark(remark):
    assert one("52", remark) == (52, "graded")


@pytest.mark.parametrize(("cell", "remark"), [("0", "缓考未批准"), ("0", "休学"), ("50", "补考60"), ("50", "补考通过")])
def test_a_remark_that_may_change_the_result_is_asked_about(cell, remark):
    assert f'cell F3: the remark "{remark}"' in refusal(f"{HEADER}9,B,2023-1,2,90,,\n1,A,2023-1,2,{cell},{remark},")


def test_a_deferred_exams_later_mark_is_taken_from_the_remark():
    assert one("缓考/", "缓考成绩：78") == (78, "graded")


def test_the_label_is_kept_beside_the_number():
    assert tidy(HEADER + "1,A,2023-1,2,85(优秀),,", "grade", "note") == [(85, "优秀")]


def test_the_word_for_qualified_is_a_level_only_in_a_course_that_uses_the_others():
    text = HEADER + "1,A,2023-1,2,合格,,\n2,A,2023-1,2,良好,,\n3,A,2023-1,2,不合格,,\n4,B,2023-1,2,合格,,"
    assert tidy(text, "grade") == [(65,), (85,), (45,), (None,)]


def test_the_files_own_hundred_point_mark_comes_first():
    assert tidy("学号,课程,学期,成绩,百分制成绩\n1,A,2023-1,优秀,92\n1,B,2023-1,通过,60", "grade") == [(92,), (None,)]


def test_grade_words_keep_their_side_of_the_pass_mark_on_another_scale():
    text = "student,course,term,grade\n1,A,2023-1,D-\n2,A,2023-1,F"
    assert tidy(text, "grade", scale="0-10", pass_mark=5) == [(5.125,), (3.75,)]


@pytest.mark.parametrize("cell", ["8O", "52/61", "甲等", "7x", "#N/A", "1,234", "45(补60)", "inf", "7 5"])
def test_a_cell_that_could_mean_several_things_is_named(cell):
    assert f'cell E2: "{cell}"' in refusal(f'{HEADER}1,A,2023-1,2,"{cell}",,')


@pytest.mark.parametrize("text", ["1,234.56", "1.234,56", "1 234,56", "1234.56"])
def test_a_number_with_thousands_is_one_number(text):
    assert parse_number(text) == 1234.56


def test_a_fail_and_its_passed_resit_are_one_course_with_one_mark():
    row = gradecast.standing(text_file(HEADER + "1,A,2023-1,2,52,,\n1,A,2023-1,2,61,,补考")).table.row(0, named=True)
    assert (row["credits_earned"], row["courses_failed"], row["average"]) == (2, 0, 61)


def test_a_deferred_exam_shown_as_zero_is_neither_a_mark_nor_a_fail():
    row = gradecast.standing(text_file(HEADER + "1,A,2023-1,2,0,缓考,\n1,B,2023-1,2,80,,")).table.row(0, named=True)
    assert (row["courses_failed"], row["average"], row["provisional"]) == (0, 80, True)


def test_an_excused_course_is_left_out_and_not_zero():
    row = gradecast.standing(text_file(HEADER + "1,A,2023-1,2,免修,,\n2,A,2023-1,2,80,,")).table.row(0, named=True)
    assert (row["credits_earned"], row["average"], row["gpa"]) == (2, None, None)


def test_the_registrars_verdict_decides_where_it_contradicts_the_mark():
    text = """
        学号,课程代码,学年学期,成绩,补考成绩,是否及格
        1,A,2023-1,62,,否
        2,A,2023-1,55,,是
        3,A,2023-1,40,70,是
        4,A,2023-1,40,,是
        4,A,2024-1,80,,是
        5,A,2023-1,61,,不及格
        6,A,2023-1,90,,
        """
    assert sorted(tidy(text, "student", "grade", "status", "note"), key=lambda row: row[0]) == [
        ("1", None, "fail", "62"),
        ("2", None, "pass", "55"),
        *[("3", 40, "graded", None), ("3", 70, "graded", None)],
        *[("4", 40, "graded", None), ("4", 80, "graded", None)],
        ("5", None, "fail", "61"),
        ("6", 90, "graded", None),
    ]


def test_many_contradicting_verdicts_ask_for_the_pass_mark():
    text = "学号,课程代码,学年学期,成绩,是否及格\n" + "".join(
        f"{n},A,2023-1,{n},{'是' if n >= 75 else '否'}\n" for n in range(50, 100)
    )
    assert "15 rows" in refusal(text)
    assert {status for (status,) in tidy(text, "status", pass_mark=75)} == {"graded"}
