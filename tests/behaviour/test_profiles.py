from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gradecast
from gradecast.api.behaviour import profile_learners
from gradecast.behaviour import indicators, log_indicators
from gradecast.behaviour.traits import TRAITS
from gradecast.messages import has_wording
from tests.cli.test_commands import run
from tests.files import text_file

MONDAY = datetime(2026, 9, 7, 9)


def row(result, student, *columns):
    return result.table.filter(student=student).select(columns).row(0)


def log_of(days_online):
    """Student n is online on their first so many days, and reads one document for five minutes."""
    rows = [
        (f"s{n:03}", "MA1", MONDAY + timedelta(days=day, minutes=minutes), "view", kind)
        for n, days in enumerate(days_online)
        for day in range(days)
        for minutes, kind in ((0, "document"), (5, None))
    ]
    return pl.DataFrame(rows, ["student", "course", "time", "action", "kind"], orient="row")


MOODLE = """
    Time,User full name,Affected user,Event context,Component,Event name,Origin
    "20 Sep, 10:00",Ann Lee,-,Course: Maths,System,Course viewed,web
    "20 Sep, 10:02",Ann Lee,-,File: Limits.mp4,File,Course module viewed,web
    "20 Sep, 10:22",Ann Lee,-,File: Notes,File,Course module viewed,web
    "20 Sep, 10:26",Ann Lee,-,Assignment: A1,File submissions,A file has been uploaded.,web
    "20 Sep, 10:26",Ann Lee,-,Assignment: A1,Assignment,A submission has been submitted.,web
    "20 Sep, 10:57",Ann Lee,-,Forum: Help,Forum,Discussion created,web
    "21 Sep, 08:00",Ann Lee,-,File: Notes,File,Course module viewed,web
    "21 Sep, 08:10",Ann Lee,-,Quiz: Q1,Quiz,Quiz attempt reviewed,web
    "21 Sep, 08:10",Bo Wu,-,Assignment: A1,Assignment,The status of the submission has been viewed.,web
    "21 Sep, 08:11",Bo Wu,-,Forum: Help,Forum,Post created,web
    "21 Sep, 08:11",Tess Cher,-,Course: Maths,System,Course viewed,web
    """


def test_a_moodle_log_by_hand():
    """20 September 2026 is a Sunday. Ann's gaps are 2, 20, 4, 0, 31 (a new login), a night, and 10 minutes."""
    result = profile_learners(text_file(MOODLE, "log.csv"), year=2026)
    expected = {"logins": 3, "active_days": 2, "active_weeks": 2, "study_minutes": 36, "seconds_per_page": 540}
    expected |= {"resource_minutes": 34, "media_kinds": 2, "views": 4, "uploads": 1, "questions": 1, "reviews": 1}
    assert dict(zip(expected, row(result, "Ann Lee", *expected), strict=True)) == expected
    assert row(result, "Bo Wu", "uploads", "posts", "views") == (0, 1, 1)
    assert not {"searches", "downloads", *TRAITS} & set(result.table.columns)


def test_a_gradebook_numbers_the_log_and_shows_who_is_silent_dropped_or_a_stranger():
    book = "学号,姓名,选课状态,作业1(满分10)\n01,Ann Lee,,9\n02,Bo Wu,,免交\n03,Cy Ho,,6\n04,Di Ma,退课,1\n"
    result = profile_learners([text_file(MOODLE, "log.csv"), text_file(book, "book.csv")], year=2026)
    assert result.table["student", "logins", "work_score"].rows() == [("01", 3, 0.9), ("02", 1, None), ("03", 0, 0.6)]
    assert result.details.unmatched["name"].to_list() == ["Tess Cher"]


def test_stated_durations_go_before_gaps_and_dates_alone_give_no_times():
    header = "student,course,time,action,kind,seconds\n"
    timed = text_file(header + "1,A,2026-09-07 10:00,观看视频,,600\n1,A,2026-09-07 10:01,下载,课件,0\n", "timed.csv")
    assert row(profile_learners(timed), "1", "study_minutes", "resource_minutes", "downloads", "media_kinds") == (
        10,
        10,
        1,
        2,
    )
    dated = profile_learners(text_file(header + "1,A,2026-09-07,view,,\n1,A,2026-09-09,view,,\n"))
    assert row(dated, "1", "active_days") == (2,)
    assert not {"logins", "study_minutes"} & set(dated.table.columns)


def test_running_totals_stand_in_for_a_log():
    sheet = "学号,姓名,任务完成数,视频观看时长,讨论数,章节学习次数\n2601,赵一,12/20,1小时30分钟,3,41\n"
    result = profile_learners(text_file(sheet))
    assert row(result, "2601", "tasks_share", "resource_minutes", "posts", "views") == (0.6, 90, 3, 41)


def test_a_trait_is_a_place_in_the_students_own_class():
    busy = log_of([20, 21, 22, 23, 24]).with_columns(course=pl.lit("PH1"))
    result = profile_learners(pl.concat([log_of([1, 2, 3, 4, 9]), busy]))
    assert result.table["attitude"].to_list() == [10, 10, 30, 30, 50, 50, 70, 70, 90, 90]
    assert not {"reflection", "efficiency"} & set(result.table.columns)
    assert row(result, "s000", "feedback")[0] == (
        "Your attitude has room to grow (logins: 1, against a usual 3). "
        "Try a short visit before and after each lesson. You open documents most."
    )


def test_nothing_after_the_week_counts_and_neither_does_order_or_batching(monkeypatch):
    log = log_of([3, 9, 14, 20, 30, 12])
    early = profile_learners(log.filter(pl.col("time") < MONDAY + timedelta(days=13, hours=15))).table
    monkeypatch.setattr(indicators, "BATCH_ROWS", 7)
    monkeypatch.setattr(log_indicators, "MEMBERS_AT_ONCE", 4)
    assert profile_learners(log.sample(fraction=1, shuffle=True, seed=0), week=2).table.equals(early)


def test_ratings_train_a_network_that_is_used_only_where_it_beats_the_index():
    """These raters find the middling students most attentive, which no index can follow. Method is as the index."""
    days = np.random.default_rng(0).integers(1, 30, 80)
    log = log_of(days)
    plain = profile_learners(log).table
    ratings = pl.DataFrame(
        {
            "学号": plain["student"],
            "学习态度": 5 - np.abs(days - 15) / 4,
            "Method": plain["method"] / 20 + np.random.default_rng(1).normal(0, 0.3, 80),
        }
    )
    result = profile_learners(log, ratings=ratings)
    assert result.details.learned.scores["trait", "used"].rows() == [("attitude", True), ("method", False)]
    assert np.corrcoef(result.table["attitude_rating"], ratings["学习态度"])[0, 1] > 0.95
    assert result.table["method"].equals(plain["method"])
    result.save("out.html", "out.xlsx", "out.json")
    assert "Attitude (network)" in Path("out.html").read_text("utf-8")
    few = profile_learners(log, ratings=ratings.head(10))
    assert few.table.equals(plain)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_marks_are_modelled_beside_the_baselines(lang):
    rng = np.random.default_rng(1)
    days = rng.integers(1, 20, 60)
    marks = pl.DataFrame({"StudentId": [f"s{n:03}" for n in range(60)], "Exam": 40 + 2 * days + rng.normal(0, 3, 60)})
    result = profile_learners(log_of(days), marks=marks.reverse(), target="exam", lang=lang)
    errors = dict(result.tables["marks_model"]["method", "rmse"].rows())
    assert set(errors) == {"network", "least-squares", "mean"}
    assert errors["network"] < 4 < 9 < errors["mean"]
    result.save("out.html", "out.xlsx", "out.csv", "out.json")


def test_study_habits_by_hand():
    register = "学号,日期,考勤状态\n" + "".join(
        f"{student},2026-09-{day:02},{word}\n"
        for student, words in (("01", "出勤 迟到 病假 旷课"), ("02", "出勤 出勤 出勤 事假"))
        for day, word in enumerate(words.split(), 7)
    )
    files = [
        text_file(register, "考勤.csv"),
        text_file("学号,高等数学,大学英语,大学物理\n01,80,缺考,60\n02,90,70,50\n", "期中成绩.csv"),
        text_file("学号,月份,借阅量\n01,2026-09,3\n01,2026-11,6\n", "借阅.csv"),
        text_file("学号,上网时长(小时)\n01,90\n02,30\n", "上网.csv"),
    ]
    assert profile_learners(files, months=3).tables["habits"].rows() == [
        ("01", 0.5, 70, 3, 30),
        ("02", 0.75, 70, 0, 10),
    ]
    undated = profile_learners(files)
    assert undated.tables["habits"].rows() == [("01", 0.5, 70, 3), ("02", 0.75, 70, 0)]
    assert any("--months" in note for note in undated.notes)
    undated.save("out.html", "out.xlsx")
    profile_learners(files[2]).save("loans-alone.html")


def test_the_habits_table_trains_the_preset_as_it_is():
    rng, students = np.random.default_rng(2), [f"{20260001 + n}" for n in range(60)]
    midterm = rng.integers(40, 100, 60)
    campus = {"应到次数": 40, "实到次数": rng.integers(25, 41, 60), "借阅量": rng.integers(0, 20, 60)}
    pl.DataFrame({"学号": students, **campus, "上网时长": rng.integers(9, 300, 60), "期中成绩": midterm}).write_csv(
        "campus.csv"
    )
    pl.DataFrame({"学号": students, "期末": midterm + rng.integers(-5, 5, 60)}).write_csv("finals.csv")
    made = run(
        "behaviour", "campus.csv", "--months", 4, "--marks", "finals.csv", "--target", "期末", "--habits", "h.csv"
    )
    assert made.exit_code == 0
    trained = gradecast.train("h.csv", "final", preset="study-habits").details
    assert trained.inputs == ("attendance_rate", "midterm_mean", "loans_a_month", "hours_online_a_month")


def test_a_transcript_says_who_is_enrolled():
    rows = [(f"s{n:03}", f"Name {n}", "MA1", "2026-1", grade) for n, grade in enumerate(["70", "退课", "55"])]
    grades = pl.DataFrame(rows, ["student", "name", "course", "term", "grade"], orient="row")
    result = profile_learners(log_of([1, 2, 3, 4]), grades=grades, term="2026-1")
    assert result.table["student", "name", "final"].rows() == [("s000", "Name 0", 70), ("s002", "Name 2", 55)]
    assert result.details.unmatched["student", "mismatch"].rows() == [("s001", "dropped"), ("s003", "unknown_student")]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ((), "--year"),
        (("--year", 2026, "--week", 0), "week"),
        (("--year", 2026, "--months", 0), "--months"),
        (("--year", 2026, "--marks", "marks.csv"), "--target"),
        (("--year", 2026, "--marks", "marks.csv", "--target", "Final"), "no column headed Final"),
        (("--year", 2026, "--marks", "marks.csv", "--target", "Exam"), "names none of the students"),
        (("--year", 2026, "--ratings", "marks.csv"), "Attitude"),
        (("--year", 2026, "--habits", "log.csv"), "log.csv"),
    ],
)
def test_bad_input_is_explained(options, said):
    text_file("student,Exam\n1,70\n2,80\n")
    result = run("behaviour", text_file(MOODLE, "log.csv"), *options)
    assert (result.exit_code, said in result.stderr) == (2, True)


def test_every_indicator_of_a_judged_trait_has_advice():
    names = {name for trait, names in TRAITS.items() if trait != "preference" for name in names}
    assert [name for name in names if not has_wording(f"behaviour.tip_{name}")] == []


def test_the_mark_to_learn_and_the_final_exam_are_no_indicators():
    book = text_file("student,Essay (out of 10),Project (out of 50),Final exam\n1,8,10,30\n2,5,50,90\n")
    assert profile_learners(book).table["work_score"].to_list() == [0.5, 0.75]
    assert profile_learners(book, marks=book, target="Project (out of 50)").table["work_score"].to_list() == [0.8, 0.5]


def test_a_register_gives_names_and_takes_out_those_who_left():
    register = pl.DataFrame({"student": ["s000", "s001"], "name": ["赵一", "钱二"], "status": ["在读", "休学"]})
    assert profile_learners(log_of([1, 2]), register=register).table["student", "name"].rows() == [("s000", "赵一")]


def test_work_is_on_time_only_where_something_shows_it():
    lines = "student,course,item,score,out_of,due,submitted\n1,A,W1,8,10,7,6\n1,A,W2,8,10,14,16\n1,B,W1,8,10,,\n"
    assert profile_learners(text_file(lines)).table["course", "on_time_share"].rows() == [("A", 0.5), ("B", None)]
