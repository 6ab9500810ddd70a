from pathlib import Path

import gradecast
from tests.files import refusal, text_file, tidy, workbook


def test_terms_as_headings_over_repeated_headers_and_the_student_in_the_title():
    header = ["课程号", "课序号", "课程名", "学分", "课程属性", "成绩", "未通过原因"]
    rows = [
        ["学号：", "0230101", "姓名：学生甲"],
        ["2016-2017学年秋(两学期)"],
        header,
        ["0101", "01", "高等数学", 5, "必修", 88],
        ["最低修读学分: 5 已修读课程总学分: 5"],
        ["2016-2017学年春(两学期)"],
        header,
        ["0201", "02", "Topics: AI", 4, "任选", 0, "缺考"],
        ["学号：0230102 姓名：学生乙"],
        ["2016-2017学年秋(两学期)"],
        header,
        ["0101", "01", "高等数学", 5, "必修", 70],
    ]
    assert tidy(workbook(rows), "student", "name", "course", "term", "grade", "status", "course_type") == [
        ("0230101", "学生甲", "0101", "2016-1", 88, "graded", "required"),
        ("0230102", "学生乙", "0101", "2016-1", 70, "graded", "required"),
        ("0230101", "学生甲", "0201", "2016-2", None, "absent", "elective"),
    ]


def test_one_students_own_export_takes_the_student_as_an_option():
    text = "开课学期,课程编号,成绩\n2023-2024-1,0101,88"
    assert "--student" in refusal(text)
    assert tidy(text, "student", student="007") == [("007",)]


def test_a_row_that_is_not_valid_is_void_and_a_retake_is_named():
    assert tidy(
        """
        学号,学年学期,课程号,课程名,总成绩,学分,绩点,课序号,课程类别,课程性质,重修重考,考试类型,是否及格,是否有效,特殊原因
        1,2023-2024-1,A1,甲,30,2,0,01,基础课,必修,初修,考试,否,否,
        1,2023-2024-1,A1,甲,50,2,0,01,基础课,必修,初修,考试,否,是,
        1,2024-2025-1,A1,甲,72,2,2.2,01,基础课,必修,重修,考试,是,是,
        """,
        *("grade", "attempt", "status"),
    ) == [(50, "first", "graded"), (30, "first", "void"), (72, "retake", "graded")]


def test_the_overall_marks_are_read_and_not_the_parts_or_the_final_one():
    assert tidy(
        """
        学号,学年学期,课程代码,课程序号,学分,考试情况,平时成绩,期末成绩,总评成绩,补考成绩,补考总评,最终,绩点
        1,2019-2020 1,A1,A1.01,2,正常,80,40,52,55,63,63,1.0
        """,
        *("grade", "attempt"),
    ) == [(52, "first"), (63, "resit")]


def test_a_rows_one_grade_point_goes_with_the_sitting_that_passed():
    result = gradecast.standing(
        text_file("学号,学年学期,课程代码,学分,总评成绩,补考总评,绩点\n1,2019-2020 1,A1,2,52,75,1.0")
    )
    assert result.table["gpa"].item() == 1.0


def test_internal_term_codes():
    text = "学号,学年,学期,课程代码,成绩\n1,2023-2024,3,A,80\n1,2023-2024,12,B,80\n1,2023-2024,16,C,80"
    assert tidy(text, "term") == [("2023-1",), ("2023-2",), ("2023-3",)]
    assert "[words.terms]" in refusal("学号,学年,学期,课程代码,成绩\n1,2023-2024,3,A,80")


def test_a_retake_is_dated_by_the_term_it_was_sat_in_and_a_resit_is_not():
    text = """
        学号,开课学期,课程编号,成绩,补重学期,考试性质
        1,2022-2023-1,A,40,,正常考试
        1,2022-2023-1,A,50,2022-2023-2,补考
        1,2022-2023-1,A,70,2023-2024-1,第1次重修
        """
    assert tidy(text, "term", "attempt") == [("2022-1", "first"), ("2022-1", "resit"), ("2023-1", "retake")]


def test_of_a_row_per_component_only_the_total_counts():
    text = "学号,学年学期,课程代码,成绩分项,成绩\n1,2023-1,A,平时(30%),90\n1,2023-1,A,期末(70%),50\n"
    assert tidy(text + "1,2023-1,A,总评,62", "grade") == [(62,)]
    assert "no total" in refusal(text)


def test_a_header_merged_over_three_rows():
    rows = [
        ["某某大学成绩单"],
        ["学号", "学期", "课程", None, None, "成绩", None, None],
        [None, None, "代码", "名称", "学分", "分项", None, "总评"],
        [None, None, None, None, None, "平时", "期末", None],
        ["01", "2023-1", "A", "甲", 3, 90, 50, 62],
    ]
    assert tidy(workbook(rows), "course", "course_name", "credits", "grade") == [("A", "甲", 3, 62)]


def test_a_class_sheet_with_several_columns_under_each_course():
    rows = [
        ["学号", "姓名", "高等数学", None, "体育(1)", None, "平均绩点"],
        [None, None, "成绩", "绩点", "成绩", "绩点", None],
        ["01", "甲", 88, 3.8, 70, 2.0, 3.1],
    ]
    assert tidy(workbook({"2023秋": rows}), "course", "term", "grade") == [
        ("体育(1)", "2023-1", 70),
        ("高等数学", "2023-1", 88),
    ]


def test_class_sheets_stacked_on_one_sheet_keep_their_own_courses_and_credits():
    rows = [
        ["2023-2024学年第一学期成绩"],
        ["学号", "姓名", "[A1]数学/必修课/4", "英语（2学分）", "总分", "班级排名"],
        ["01", "甲", 88, None, 88, 1],
        ["02", "乙", 60, 70, 130, 2],
        ["2023-2024学年第二学期成绩"],
        ["学号", "姓名", "物理", "C/C++", "门数"],
        ["学分", None, 3, 1.5, None],
        ["01", "甲", 75, "良好", 2],
    ]
    assert tidy(workbook(rows), "student", "course", "term", "credits") == [
        ("01", "A1", "2023-1", 4),
        ("02", "A1", "2023-1", 4),
        ("02", "英语", "2023-1", 2),
        ("01", "C/C++", "2023-2", 1.5),
        ("01", "物理", "2023-2", 3),
    ]


def test_a_teachers_sheet_takes_its_course_from_the_title():
    rows = [
        ["课程名称：高等数学", "学分：5", "学期：2023-2024-1"],
        ["学号", "姓名", "平时", "期末", "总评"],
        ["01", "甲", 90, 50, 62],
    ]
    assert tidy(workbook(rows), "course", "term", "credits", "grade") == [("高等数学", "2023-1", 5, 62)]


def test_a_folder_of_files_named_for_their_terms_with_a_cover_sheet_and_a_lock_file():
    Path("all").mkdir()
    workbook(
        {"封面": [["成绩汇编"], ["教务处"]], "数据": [["学号", "课程", "成绩"], ["01", "A", 80]]},
        "all/2023-2024-1.xlsx",
    )
    text_file("学号,课程,成绩\n01,B,70", "all/成绩2024春.CSV", "gb18030")
    text_file("junk", "all/~$2023-2024-1.xlsx")
    result = gradecast.clean("all")
    assert result.table.select("course", "term").rows() == [("A", "2023-1"), ("B", "2023-2")]
    assert any("封面" in note for note in result.notes)


def test_marks_are_never_passed_over_for_want_of_a_header():
    known = [["学号", "课程", "学期", "成绩"], ["01", "A", "2023-1", 80]]
    assert "sheet 二 has no column" in refusal(workbook({"一": known, "二": [["02", "A", "2023-1", 70]]}))
    assert "b.csv has no column" in refusal([workbook(known), text_file("Matrikel;Fach;Note\n2;A;70", "b.csv")])


def test_a_class_sheet_says_which_columns_are_not_courses():
    path = text_file("学号,学期,宿舍,数学,英语,名次\n1,2023-1,304,80,70,1")
    assert "304 is outside" in refusal(path)
    result = gradecast.clean(path, columns={"ignore": "宿舍"})
    assert (result.table.height, result.notes) == (2, ["These columns were not taken for courses: 名次."])


def test_a_student_merged_down_their_rows_is_carried_but_one_missing_number_is_not():
    header = "学号,姓名,学期,课程,成绩\n"
    assert tidy(header + "1,甲,2023-1,A,80\n,,2023-1,B,70\n2,乙,2023-1,A,60\n,,2023-1,B,90", "student", "grade") == [
        *(("1", 80), ("1", 70), ("2", 60), ("2", 90))
    ]
    assert "cell A3" in refusal(header + "1,甲,2023-1,A,80\n,乙,2023-1,B,70\n3,丙,2023-1,A,60")


def test_a_sheet_with_names_only_takes_the_codes_of_another():
    coded = text_file("student,course,course_name,term,grade\n1,MA1,高等数学Ⅰ,2023-1,80", "a.csv")
    named = text_file("学号,学期,高等数学I/必修/5,英语/必修/2\n1,2023-1,80,70", "b.csv")
    assert tidy([coded, named], "course") == [("MA1",), ("英语",)]


def test_a_school_can_add_its_own_words():
    text_file(
        """
        [words]
        headers = { student = ["Matrikel"] }
        grades = { "sehr gut" = 97, "-1" = "pass" }
        flags = { krank = "deferred" }
        terms = { "WS 23" = "2023-1" }
        """,
        "gradecast.toml",
    )
    text = "Matrikel,course,term,grade\n1,A,WS 23,Sehr gut\n1,B,WS 23,-1\n1,C,WS 23,krank"
    assert tidy(text, "term", "grade", "status") == [
        ("2023-1", 97, "graded"),
        ("2023-1", None, "pass"),
        ("2023-1", None, "deferred"),
    ]


def test_a_recoded_course_is_proposed_and_merged_only_when_confirmed():
    path = text_file(
        "student,course,course_name,term,grade\n1,OLD,Maths,2022-1,40\n1,NEW,Maths,2023-1,70\n"
        "1,P1,Sport,2022-1,80\n2,P2,Sport,2022-1,80"
    )
    result = gradecast.clean(path)
    assert [note for note in result.notes if "changed its code" in note] == [
        "Maths seems to have changed its code from OLD to NEW in 2023-1. To treat them as one course, "
        'add "OLD" = "NEW" '
        "under [courses.merge] in gradecast.toml."
    ]
    text_file('[courses.merge]\nOLD = "NEW"', "gradecast.toml")
    assert tidy(path, "course", "attempt")[::3] == [("NEW", "first"), ("NEW", "retake")]


def test_zeros_that_fill_the_resit_column_are_not_resits():
    text = "学号,课程,学期,成绩,补考成绩\n1,A,2023-1,80,0\n2,A,2023-1,75,0\n3,A,2023-1,50,62"
    assert tidy(text, "attempt") == [("first",)] * 3 + [("resit",)]


def test_a_retake_column_that_only_says_yes():
    assert tidy("学号,课程,学期,成绩,重修重考,考试类型\n1,A,2023-1,80,是,考试\n2,A,2023-1,80,否,考试", "attempt") == [
        ("retake",),
        ("first",),
    ]


def test_a_transcripts_own_cohort_and_student_status():
    rows = "".join(
        f'{n},A,2023-1,80,2,"{cohort}",在籍\n' for n, cohort in enumerate(["2023级", "23级", "2,023", "2023.0"])
    )
    path = text_file("学号,课程,学期,成绩,学分,年级,学籍状态\n" + rows + "9,A,2023-1,80,2,2023,休学")
    assert gradecast.standing(path, cohort="2023").table["student"].to_list() == ["0", "1", "2", "3"]


def test_an_export_without_a_single_fail_is_pointed_out():
    path = text_file("student,course,term,grade\n" + "".join(f"{n},A,2023-1,80\n" for n in range(200)))
    assert "leave the fails out" in gradecast.clean(path).notes[0]


LONG = "学号,学期,课程,学分,成绩"


def test_resit_columns_under_any_usual_name():
    text = f"{LONG},补考1,第二次补考,清考成绩,补考日期\n1,2023-1,A,4,90,,,,\n1,2023-1,B,4,40,50,55,60,2024-03-01"
    assert tidy(text, "grade", "attempt")[1:] == [(40, "first"), (50, "resit"), (55, "resit"), (60, "resit")]
    assert '"resit_grade=补考录入值"' in refusal(f"{LONG},补考录入值\n1,2023-1,A,4,90,\n1,2023-1,B,4,40,65")


def test_flags_in_yes_or_no_columns():
    text = f"{LONG},是否缓考,作弊标记\n1,2023-1,A,4,90,否,0\n1,2023-1,B,4,0,是,\n1,2023-1,C,4,70,否,1"
    assert tidy(text, "status") == [("graded",), ("deferred",), ("misconduct",)]


def test_a_final_mark_above_the_first_is_a_resit():
    text = f"{LONG},最终\n1,2023-1,A,4,45,60\n1,2023-1,B,4,85,85\n1,2023-1,C,4,良好,85\n1,2023-1,D,4,不及格,及格"
    assert tidy(text, "course", "grade") == [("A", 45), ("A", 60), ("B", 85), ("C", 85), ("D", 45), ("D", 65)]


def test_a_class_sheets_resits_credits_and_terms_in_its_headers():
    rows = [
        ["学号", "姓名", "2022-2023-1", None, None, "2022-2023-2", None, None],
        [None, None, "数学", None, None, "英语", None, None],
        [None, None, "成绩", "补考", "学分", "成绩", "补考", "学分"],
        ["01", "甲", 45, 62, 4, 90, None, 3],
    ]
    assert tidy(workbook(rows), "course", "term", "grade", "attempt", "credits") == [
        ("数学", "2022-1", 45, "first", 4),
        ("数学", "2022-1", 62, "resit", 4),
        ("英语", "2022-2", 90, "first", 3),
    ]
    text = "学号,Maths/必修/4,Maths(补考),英语/必修/2,英语重修,晨跑\n1,45,62,50,70,12"
    assert tidy(text, "course", "attempt", term="2022-1") == [
        ("Maths", "first"),
        ("Maths", "resit"),
        ("英语", "first"),
        ("英语", "retake"),
    ]


def test_subtotals_and_counts_of_grades_are_neither_courses_nor_students():
    assert len(tidy(f"{LONG}\n1,2023-1,A,4,80\n1,2023-1,学期平均,8,75\n1,2023-1,平均学分绩点,8,2.8")) == 1
    assert len(tidy("课程：数学,学期：2023-2024-1\n序号,学号,姓名,总评\n1,01,甲,75\n,不及格,1,33")) == 1


def test_two_lists_side_by_side_are_not_half_read():
    assert "cell C2: a second list" in refusal("课程：数学,学期：2023-2024-1\n学号,成绩,学号,成绩\n01,75,02,80")
