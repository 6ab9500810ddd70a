from datetime import date

import openpyxl
import pytest

import gradecast
from gradecast.records.settings import Settings, read_toml
from tests.files import refusal, text_file, tidy, workbook


def test_a_register_with_a_title_a_repeat_and_an_identity_card():
    rows = [
        ["在校生名册"],
        ["学号", "姓名", "身份证号", "院系", "年级", "学籍状态", "高考成绩"],
        ["01", "甲", "0" * 18, "工学院", 2023, "在籍", 590],
        ["02", "乙", "0" * 18, "工学院", 2023, "在籍(休学)", "-"],
        ["01", "甲"],
        ["03"],
        ["制表人：某"],
    ]
    register = gradecast.read_register(workbook(rows))
    assert register.select("student", "college", "cohort", "present", "entrance_score").rows() == [
        ("01", "工学院", "2023", True, 590),
        ("02", "工学院", "2023", False, None),
        ("03", None, None, True, None),
    ]
    assert "0" * 18 not in register.write_csv()


@pytest.mark.parametrize(
    ("rows", "said"), [("1,待定", "[words.student_status]"), ("1,在籍\n1,退学", "listed again with a different")]
)
def test_a_register_that_leaves_a_doubt(rows, said):
    assert said in refusal(f"学号,学籍状态\n{rows}", gradecast.read_register)


def test_a_student_under_warning_of_dismissal_is_still_here():
    text = "学号,学籍状态,是否在校\n1,退学警告,是\n2,延期毕业,\n3,有学籍,否\n4,退学,"
    assert gradecast.read_register(text_file(text))["present"].to_list() == [True, True, False, False]
    assert "not a known student status" in refusal("学号,学籍状态\n1,拟退学", gradecast.read_register)


def test_a_register_of_other_students_shows_ids_of_both():
    register = text_file("student,college\nX9,Arts", "register.csv")
    message = refusal("student,course,term,grade,credits\n1,A,2023-1,80,2", gradecast.standing, register=register)
    assert "such as X9; the marks have 1" in message


@pytest.mark.parametrize(
    "cell", ["2024-02-26", "2024/2/26", "2024年2月26日", "20240226", "26.02.2024", "2/26/2024", "45348"]
)
def test_a_calendars_dates(cell):
    assert gradecast.read_calendar(text_file(f"学期,开学日期\n2024春,{cell}")).rows() == [("2023-2", date(2024, 2, 26))]


def test_a_date_that_could_be_two_is_refused_unless_its_column_shows_the_order():
    assert "cell B2" in refusal("term,start\n2024-1,02/09/2024", gradecast.read_calendar)
    calendar = gradecast.read_calendar(text_file("term,start\n2024-1,02/09/2024\n2024-2,24/02/2025"))
    assert calendar["start"][0] == date(2024, 9, 2)


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_the_blank_forms_read_once_filled_in(lang):
    files = {path.stem: path for path in gradecast.template("forms", lang=lang)}
    for name, row in (
        ("transcript", ["01", "A", "2023-1", 80]),
        ("register", ["01", "甲"]),
        ("calendar", ["2023-1", "2023-09-04"]),
    ):
        book = openpyxl.load_workbook(files[name])
        book.active.append(row)
        book.save(files[name])
    assert tidy(files["transcript"]) == [("01", "A", "2023-1", 80, "first", "graded")]
    assert gradecast.clean(files["transcript"]).details.columns.height == 12
    assert gradecast.read_register(files["register"])["name"].item() == "甲"
    assert gradecast.read_calendar(files["calendar"]).height == 1
    assert "already there" in refusal(files["register"].parent, gradecast.template)


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_the_settings_file_changes_nothing_until_uncommented_and_is_then_valid(lang):
    path = gradecast.template(lang=lang)[-1]
    assert read_toml(path, Settings) == Settings()
    lines = [line[2:] for line in path.read_text("utf-8").splitlines() if line.startswith("# ")]
    settings = read_toml(text_file("\n".join(line for line in lines if not line.startswith("regulation"))), Settings)
    assert (settings.marks.grade_points, len(settings.regulation.levels)) == (Settings().marks.grade_points, 3)
