from unittest.mock import Mock

import polars as pl
import pytest

from gradecast.web import store
from gradecast.web.imports import tasks
from gradecast.web.imports.models import Import, Snapshot
from gradecast.web.pages.templating import environment
from tests.web.people import file, records, work

FIRST = """学号,姓名,身份证号,课程名称,学年学期,成绩,学分
01,甲,110101200001010011,数学,2023-2024-1,45,12
02,乙,110101200001010022,数学,2023-2024-1,88,12
"""
SECOND = "学号,课程名称,学年学期,成绩,学分\n01,英语,2023-2024-2,70,2\n"


def marks():
    return records().sittings(pl.lit(True)).select("student", "course", "attempt", "grade").rows()


def test_nothing_changes_until_the_import_is_confirmed(office):
    preview = office.upload("marks", file("成绩.csv", FIRST.encode("gb18030")))
    assert [(row["student"], row["after"]) for row in preview.rows("changes")] == [("01", "45"), ("02", "88")]
    assert marks() == []
    assert "Imported on" in preview.press("Confirm the import").finished().text
    assert marks() == [("01", "数学", "first", 45), ("02", "数学", "first", 88)]
    assert records().standing.students["level"].to_list() == ["yellow", None]


def test_identity_numbers_are_neither_shown_nor_kept(office, settings):
    preview = office.upload("marks", file("a.csv", FIRST))
    assert "110101" not in preview.text
    preview.press("Confirm the import").finished()
    files = [path for path in settings.DATA_FOLDER.rglob("*") if path.is_file()]
    kept = [pl.read_parquet(path).write_json() if path.suffix == ".parquet" else path.read_text() for path in files]
    assert len(kept) > 10
    assert not any("110101" in text for text in kept)


def test_only_a_long_workbook_is_asked_about(office, monkeypatch):
    preview, asking = office.upload("marks", file("a.csv", FIRST)), "//a[@data-ask]/text()"
    monkeypatch.setitem(environment().globals, "long_workbook", 1)
    assert (preview.tree.xpath(asking), office.get(preview.path).tree.xpath(asking)) == ([], ["Export to Excel"])


def test_the_same_file_again_has_nothing_to_confirm(office):
    office.import_("marks", file("a.csv", FIRST))
    assert "nothing to import" in office.upload("marks", file("a.csv", FIRST)).text


def test_a_second_click_imports_once(office):
    preview = office.upload("marks", file("a.csv", FIRST))
    preview.press("Confirm the import")
    preview.press("Confirm the import").finished()
    preview.press("Confirm the import").finished()
    assert Snapshot.objects.count() == 1


def test_a_column_is_corrected_by_menu_and_the_message_names_no_option_or_server_path(office, settings):
    refused = office.upload("marks", file("x.csv", "Who,course,term,Points,Score\n7,A,2023-1,90,55\n"))
    assert "x.csv has no column for the student number" in refused.text
    assert "--" not in refused.text
    assert str(settings.DATA_FOLDER) not in refused.text
    refused.press("Read again", column_0="student", column_3="grade").finished().press("Confirm the import").finished()
    assert marks() == [("7", "A", "first", 90)]


def test_one_of_two_columns_with_the_same_header_is_chosen_by_menu(office):
    refused = office.upload("marks", file("x.csv", "student,course,term,成绩,成绩\n7,A,2023-1,90,55\n"))
    refused.press("Read again", column_3="ignore").finished().press("Confirm the import").finished()
    assert marks() == [("7", "A", "first", 55)]


def test_a_file_uploaded_as_the_wrong_kind_is_read_again_as_the_right_one(office):
    office.import_("marks", file("a.csv", FIRST))
    refused = office.upload("marks", file("r.csv", "学号,姓名,辅导员\n01,甲,王老师\n"))
    assert "If this is a roster or the register" in refused.text
    done = refused.press("Read again", kind="register").finished().press("Confirm the import").finished()
    assert done.follow("Next: ").path == "/imports/?kind=roster"
    assert records().transcript.students["counsellor"][0] == "王老师"


def test_marks_are_not_taken_for_a_roster_and_a_roster_names_those_it_leaves_out(office):
    office.import_("marks", file("a.csv", FIRST))
    assert "These files have marks" in office.upload("roster", file("b.csv", SECOND)).text
    office.import_("roster", file("c.csv", "学号,课程名称\n01,英语\n02,英语\n"))
    assert "keep their courses: 02" in office.upload("roster", file("d.csv", "学号,课程名称\n01,体育\n")).text


def test_a_regulation_can_be_written_in_chinese(office):
    office.import_("marks", file("a.csv", FIRST))
    page = office.speaking("zh").get("/settings/")
    assert page.tree.xpath("//input[@name='when_0']/@value") == ["欠学分 >= 10"]
    page.press("保存并重新统计", when_2="欠学分（上学期）≥12且绩点＜2").finished()
    assert records().standing.students["level"].to_list() == ["red", None]


def test_another_scale_is_asked_for_once_and_then_holds(office):
    refused = office.upload("marks", file("x.csv", "student,course,term,grade\n7,A,2023-1,4.5\n"))
    assert "Give the scale and the pass mark under More options" in refused.text
    refused.press("Read again", scale="0-10", pass_mark="5").finished().press("Confirm the import").finished()
    office.import_("marks", file("y.csv", "student,course,term,grade\n7,B,2023-1,6\n"))
    assert records().terms["fail_rate"].to_list() == [0.5]


@pytest.mark.parametrize(
    ("button", "expected"),
    [("Corrections: replace the stored marks", [("first", 61)]), ("Resits: keep both", [("first", 45), ("resit", 61)])],
)
def test_a_different_result_is_a_correction_or_a_resit_as_the_office_says(office, button, expected):
    office.import_("marks", file("a.csv", FIRST))
    preview = office.upload("marks", file("b.csv", "学号,课程名称,学年学期,成绩\n1,数学,2023-2024-1,61\n"))
    assert "Confirm the import" not in preview.text
    preview.press(button).finished()
    assert [row[2:] for row in marks() if row[0] == "01"] == expected


def test_any_import_can_be_undone(office):
    first, second = office.import_("marks", file("a.csv", FIRST)), office.import_("marks", file("b.csv", SECOND))
    office.import_("register", file("r.csv", "学号,辅导员\n01,王老师\n"))
    assert "Undone on" in first.press("Undo this import").finished().text
    assert marks() == [("01", "英语", "first", 70)]
    second.press("Undo this import").finished()
    assert marks() == []
    assert office.get("/").status == office.get("/students/").status == 200
    office.import_("marks", file("a.csv", FIRST))
    assert records().transcript.students["counsellor"].to_list() == ["王老师", None]


def test_a_preview_that_the_records_have_outrun_is_shown_again_and_not_applied(office):
    slow = office.upload("marks", file("a.csv", FIRST))
    office.import_("marks", file("b.csv", FIRST.replace(",45,", ",99,")))
    again = slow.press("Confirm the import").finished()
    assert "changed just before you confirmed" in again.text
    assert [(row["before"], row["after"]) for row in again.rows("changes")] == [("99", "45")]
    assert marks()[0][3] == 99


def test_a_failure_while_applying_changes_nothing_and_can_be_tried_again(office, monkeypatch):
    office.import_("marks", file("a.csv", FIRST))
    preview, before = office.upload("marks", file("b.csv", SECOND)), marks()
    folders = set(store.place("").iterdir())
    with monkeypatch.context() as patch:
        patch.setattr(store, "flush", Mock(side_effect=OSError("No space left on device")))
        failed = preview.press("Confirm the import").finished()
    assert "nothing was changed" in failed.text
    assert (marks(), set(store.place("").iterdir())) == (before, folders)
    failed.press("Confirm the import").finished()
    assert len(marks()) == 3


def test_two_changes_at_once_both_count(office, monkeypatch):
    first = office.import_("marks", file("a.csv", FIRST))
    office.import_("marks", file("b.csv", SECOND))
    first.press("Undo this import")
    saving = tasks.save_records

    def overtaken(*arguments):
        monkeypatch.setattr(tasks, "save_records", saving)
        office.get("/settings/school/").press("Save and work out again", settings_text="[risk]\nhigh = 0.5\n")
        work()
        saving(*arguments)

    monkeypatch.setattr(tasks, "save_records", overtaken)
    work()
    assert (len(marks()), Snapshot.latest().settings_text) == (1, "[risk]\nhigh = 0.5")


def test_discarding_deletes_the_files(office):
    office.upload("marks", file("a.csv", FIRST)).press("Discard")
    assert (Import.objects.count(), list(store.place("").iterdir())) == (0, [])


@pytest.mark.parametrize(
    ("name", "contents"), [("empty.csv", b""), ("scan.xlsx", b"%PDF-1.4"), ("長" * 200 + ".csv", b"x")]
)
def test_a_file_that_is_no_table_is_named_in_a_plain_refusal(office, name, contents):
    text = office.upload("marks", file(name, contents)).text
    assert "Nothing was imported" in text
    assert text.count(name[:5]) >= 2


def test_text_from_a_file_stays_text(office):
    name = "<img src=x onerror=alert(1)>"
    office.import_("marks", file("a.csv", f"student,name,course,term,grade\na/1?,{name},=cmd(),2023-1,70\n"))
    page = office.get("/students/").follow("a/1?")
    assert name in page.text
    assert not page.tree.xpath("//img")
    assert page.exported("transcript")["course"].to_list() == ["'=cmd()"]


def test_settings_change_the_standing_and_a_mistake_in_them_is_named(office):
    office.import_("marks", file("a.csv", FIRST), file("b.csv", SECOND))
    page = office.get("/settings/school/")
    assert "risk.hihg" in page.press("Save and work out again", settings_text="[risk]\nhihg = 1").text
    assert "undo their imports" in page.press("Save and work out again", settings_text="[marks]\npass_mark = 50").text
    page.press("Save and work out again", settings_text='[[substitutions]]\ncourse = "数学"\nby = "英语"').finished()
    assert records().standing.students["level"].to_list() == [None, None]
