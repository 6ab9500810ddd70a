"""Each platform's layout, as an invented sample."""

from datetime import date, datetime

import polars as pl
import pytest

import gradecast
from gradecast.intake.in_term import Binding, Upload, read_in_term
from gradecast.intake.in_term.matching import match_students
from gradecast.intake.times import read_times
from gradecast.records.in_term import SCHEMAS
from gradecast.records.settings import Settings
from tests.files import refusal, text_file, workbook

CALENDAR = pl.DataFrame({"term": ["2025-2", "2026-1"], "start": [date(2026, 2, 23), date(2026, 9, 7)]})
COURSES = pl.DataFrame({"course": ["MA1", "PH1", "PH2"], "course_name": ["高等数学", "大学物理", "大学物理实验"]})
WORK = ("student", "item", "status", "score", "out_of")


def read(source, **binding):
    return read_in_term(source, Settings(), Binding(**binding), CALENDAR, COURSES)


def rows(frame, *columns):
    return frame.select(columns).rows()


def test_the_plain_table_with_days_or_dates():
    records = read(
        text_file("""
        student,course,term,item,score,out_of,weight,due,submitted
        007,MA1,2026-1,A1,8,10,5,14,15
        007,MA1,2026-1,A2,,10,5,2026-09-27,
        007,MA1,2026-1,Total,8,20,,,
        008,MA1,2026-1,A1,EX,10,5,14,
        008,MA1,2026-1,A2,,10,5,2026-09-27,2026-09-07 08:00
        """)
    )
    assert {name: dict(frame.schema) for name, frame in records.frames.items()} == SCHEMAS
    assert rows(records.coursework, *WORK, "due_day", "submitted_day", "late") == [
        ("007", "A1", "scored", 8, 10, 14, 15, True),
        ("007", "A2", "blank", None, 10, 21, None, False),
        ("008", "A1", "excused", None, 10, 14, None, False),
        ("008", "A2", "submitted", None, 10, 21, 1, False),
    ]


def test_chaoxing():
    title, about = ["统计"], ["课程：高等数学  班级：1班  导出时间：2026-10-18 09:00:00"]
    who, gap = ["学生姓名", "UID", "学号/工号", "院系"], [None] * 4
    one, two = ["赵一", "9001", "2601", "理学院"], ["钱二", "9002", "2602", "理学院"]
    sheets = {
        "综合成绩": [[*who, "作业(30%)", "考试(70%)", "综合成绩"], [*one, 27, 60, 87], [*two, 0, 30, 30]],
        "学生学习进度详情": [
            [*who, "任务完成数", "任务点完成百分比", "视频观看时长", "讨论数", "章节学习次数"],
            [*one, "12/20", "60%", "1小时30分钟", 3, 41],
        ],
        "作业统计": [
            [*who, "极限", None, None, "导数", None, None],
            [*gap, *["成绩", "提交时间", "状态"] * 2],
            [*one, 90, "09-20 21:10", "已完成", 0, "10-11 20:00", "待批阅"],
            [*two, 0, None, "未交", 70, "10-13 08:00", "迟交"],
        ],
        "签到详情统计": [
            [*who, "2026-09-08 08:00", "2026-09-15 08:00"],
            [*one, "已签", "病假"],
            [*two, "教师代签", "未参与"],
        ],
    }
    records = read(workbook({name: [title, about, *body] for name, body in sheets.items()}, "1班_统计一键导出.xlsx"))
    assert rows(records.coursework, "student", "item", "status", "score", "submitted_day", "late") == [
        ("2601", "导数", "submitted", None, 35, False),
        ("2601", "极限", "scored", 90, 14, False),
        ("2602", "导数", "scored", 70, 37, True),
        ("2602", "极限", "missing", None, None, False),
    ]
    assert rows(records.attendance, "presence", "day") == [("present", 2), ("leave", 9), ("present", 2), ("absent", 9)]
    assert rows(records.totals, "measure", "value", "out_of") == [
        ("discussions", 3, None),
        ("tasks_done", 12, 20),
        ("tasks_share", 60, 100),
        ("video_minutes", 90, None),
        ("visits", 41, None),
    ]
    assert set(rows(records.people, "course", "term", "as_of_day")) == {("MA1", "2026-1", 42)}


def test_yuketang_where_a_student_has_two_rows():
    header = ["学号", "姓名", "课堂总分(满分40.0分)", "签到次数（开课2次）", "到课率", "弹幕总次数", "投稿总次数"]
    lesson = ["学号", "姓名", "签到方式", "签到时间", "第1题"]
    sheets = {
        "汇总": [["数据汇总"], header, ["2601", "赵一", 35, 2, "100%", 4, 1], ["2601", "赵一", 0, 0, "0%", 0, 0]],
        "第一讲": [
            ["第一讲"],
            lesson,
            ["2601", "赵一", "未上课", None, None],
            ["2601", "赵一", "扫二维码", "2026-09-08 08:01:00", "A"],
            ["2602", "钱二", "未上课", None, None],
        ],
    }
    records = read(workbook(sheets, "大学物理实验 2026-09-20.xlsx"))
    assert rows(records.attendance, "student", "course", "presence", "day") == [
        ("2601", "PH2", "present", 2),
        ("2602", "PH2", "absent", 2),
    ]
    assert rows(records.totals, "measure", "value", "out_of")[:3] == [
        ("attendance_rate", 100, 100),
        ("attended", 2, 2),
        ("class_points", 35, 40),
    ]
    assert records.coursework.is_empty()


MOODLE_GRADES = """
First name,Last name,ID number,Email address,Assignment: Final essay (Real),Assignment: Final essay (Percentage),\
Quiz: Grand total (Real),Course total (Real),Last downloaded from this course
Ada,Stone,2601,ada@example.org,15.00,75.00 %,-,15.00,1792000000
Ben,Reed,,ben@example.org,-,-,4.50,4.50,1792000000
"""
MOODLE_LOG = """
Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address
"17/10/26, 12:39",Ada Stone,-,File: Notes,File,Course module viewed,The user viewed it.,web,192.0.2.1
"17/10/26, 12:39",Ada Stone,-,File: Notes,File,Course module viewed,The user viewed it.,web,192.0.2.1
"2/10/26, 09:05",Ben Reed,-,Course: 高等数学,System,Course viewed,The user viewed it.,web,192.0.2.2
"2/10/26, 09:00",-,-,Course: 高等数学,System,Course backup created,A backup.,cli,
"""


def test_moodle_grades():
    assert rows(read(text_file(MOODLE_GRADES)).coursework, *WORK) == [
        ("2601", "Assignment: Final essay", "scored", 15, None),
        ("2601", "Quiz: Grand total", "blank", None, None),
        ("Ben Reed", "Assignment: Final essay", "blank", None, None),
        ("Ben Reed", "Quiz: Grand total", "scored", 4.5, None),
    ]


def test_a_moodle_log_takes_numbers_from_the_gradebook_and_counts_once_when_exported_twice():
    logs = [text_file(MOODLE_LOG, name) for name in ("log.csv", "log again.csv")]
    records = read([*logs, Upload(text_file(MOODLE_GRADES), Binding("MA1", "2026-1"))])
    viewed = ("2601", "MA1", datetime(2026, 10, 17, 12, 39), 41, "Course module viewed", "File")
    assert rows(records.events, "student", "course", "time", "day", "action", "kind") == [
        viewed,
        viewed,
        ("Ben Reed", "MA1", datetime(2026, 10, 2, 9, 5), 26, "Course viewed", "System"),
    ]


def test_a_log_without_years_needs_one_and_may_run_into_the_next():
    log = text_file('Time,User full name,Event name\r"3 Jan, 09:44",A B,Seen\r"30 Nov, 21:00",A B,Seen')
    assert "--year" in refusal(log, read)
    assert read(log, year=2026).events["time"].to_list() == [datetime(2026, 11, 30, 21), datetime(2027, 1, 3, 9, 44)]


def test_canvas():
    export = text_file("""
        Student,ID,SIS User ID,SIS Login ID,Section,Final Score essay (150834),Time (150835),Current Score,Final Points
        ,,,,,Manual Posting,Manual Posting,,
            Points Possible,,,,,"2,000.00",10.00,(read only),(read only)
        "Stone, Ada",71,2601,ada,MA1-1,"1,234.56",EX,61.7,1234.56
        "Reed, Ben",72,2602,ben,MA1-1,,0.00,0,0
        "Student, Test",73,,f00d,MA1-1,5,5,5,5
        """)
    assert rows(read(export).coursework, *WORK) == [
        ("2601", "Final Score essay", "scored", 1234.56, 2000),
        ("2601", "Time", "excused", None, 10),
        ("2602", "Final Score essay", "blank", None, 2000),
        ("2602", "Time", "scored", 0, 10),
    ]


def test_blackboard():
    text = (
        "Last Name\tFirst Name\tUsername\tStudent ID\tLast Access\tAvailability\t"
        "Weighted Total [Total Pts: up to 0 Percentage] |1281890\tQuiz 1 [Total Pts: 10 Score] |1281892\n"
        "Stone\tAda\tada\t2601\t2026-10-01 10:00:00\tYes\t80\t8.00\n"
        "Reed\tBen\tben\t2602\t2026-10-01 10:00:00\tYes\t\tNeeds Grading\n"
        "Moss\tCy\tcy\t2603\t2026-09-09 10:00:00\tNo\t\t\n"
    )
    records = read(text_file(text, "gc.xls", "utf-16"))
    assert rows(records.coursework, *WORK, "kind")[:2] == [
        ("2601", "Quiz 1", "scored", 8, 10, "quiz"),
        ("2602", "Quiz 1", "submitted", None, 10, "quiz"),
    ]
    assert records.people["dropped"].to_list() == [False, False, True]


def test_a_teachers_own_sheet():
    sheet = [
        ["2026-2027学年第一学期 高等数学 平时成绩登记表"],
        ["序号", "学号", "姓名", "第2周作业（20分）", "模拟考试 10月9日", "两项", "9月8日", "评语", "总评", "备注"],
        [1, "2601", "赵一", 18, 80, 98, None, "认真", 85, None],
        [2, "2602", "钱二", "未交", 61, 61, "旷课", "要努力", 40, None],
        [3, "2603", "孙三", "免做", 70, 70, "事假", None, 70, None],
        [4, "2604", "李四", "15(迟交)", 40, 55, None, None, 50, "退课"],
        [None, "平均分", None, 16.5, 62.75],
    ]
    records = read(workbook(sheet))
    assert rows(records.coursework.filter(kind="assignment"), "status", "score", "out_of", "due_day", "late") == [
        ("scored", 18, 20, 14, False),
        ("missing", None, 20, 14, False),
        ("excused", None, 20, 14, False),
        ("scored", 15, 20, 14, True),
    ]
    assert set(rows(records.coursework, "course", "kind", "due_day")) == {
        ("MA1", "assignment", 14),
        ("MA1", "exam", 33),
    }
    assert records.attendance["presence"].to_list() == ["present", "absent", "leave", "present"]
    assert records.people["dropped"].to_list() == [False, False, False, True]
    assert [note.params["headers"] for note in records.notes] == [["总评", "两项"], ["评语"]]


def test_items_that_only_sound_like_something_else():
    sheet = text_file(
        "student,Assignment,Final,条件概率,平均值定理,Attendance,总成绩,状态\n1,1,2,3,4,90%,5,\n2,,,,,,,退课"
    )
    records = read(sheet)
    assert set(records.coursework["item"]) == {"Assignment", "Final", "条件概率", "平均值定理"}
    assert rows(records.totals, "measure", "value") == [("attendance_rate", 90)]
    assert records.people["dropped"].to_list() == [False, True]


def test_last_terms_class_exported_today_belongs_to_last_term():
    sheet = text_file("学号,作业1,作业1提交时间,讨论数\n1,80,2026-03-01,5\n2,,,0", "高等数学 2026-10-18.csv")
    records = read(sheet, term="2026-1")
    assert {term for frame in records.frames.values() for term in frame["term"]} == {"2025-2"}
    assert records.totals["as_of_day"].to_list() == [238, 238]


def test_campus_records():
    files = {
        "考勤.csv": "学号,课程名称,日期,节次,考勤状态\n2601,高等数学,2026/9/8,1,旷课\n2601,高等数学,2026/9/8,3,病假",
        "期中成绩 第9周.csv": "学号,姓名,高等数学,大学物理\n2601,赵一,55,缺考",
        "loans.csv": "读者证号,题名,索书号,借阅日期\n2601,数学分析,17,2026-09-10\n2601,线性代数,151,2026-09-10",
        "sessions.csv": "学号,上线时间,下线时间\n2601,2026-09-10 23:00,2026-09-11 00:30",
        "months.csv": "学号,月份,上网时长(分钟)\n2601,2026-10,600",
        "leave.csv": "学号,请假类型,请假开始日期,请假结束日期\n2601,病假,2026-09-14,2026-09-16",
    }
    records = read([text_file(text, name) for name, text in files.items()], term="2026-1")
    assert rows(records.attendance, "course", "presence", "day") == [("MA1", "absent", 2), ("MA1", "leave", 2)]
    assert rows(records.coursework, "course", "kind", "status", "score", "as_of_day") == [
        ("MA1", "midterm", "scored", 55, 63),
        ("PH1", "midterm", "missing", None, 63),
    ]
    assert rows(records.campus, "measure", "value", "day") == [
        ("hours_online", 1.5, 4),
        ("hours_online", 10, 25),
        ("leave_days", 3, 8),
        ("loans", 1, 4),
        ("loans", 1, 4),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-17T21:05:00Z",
        "10/17/26, 21:05",
        "Saturday, 17 October 2026, 9:05 PM",
        "2026年10月17日 下午9:05",
        "46312.878472",
    ],
)
def test_times(text):
    assert read_times(pl.Series([text])).time[0] == datetime(2026, 10, 17, 21, 5)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("student,time,action\n1,03/04/26 10:00,view", "B2: “03/04/26 10:00” is not a clear date"),
        ("student,Essay\n1,80\n2,8o\n3,70", "B3: “8o” is neither a score"),
        ("student,date,attendance\n1,2026-09-08,maybe", "“maybe” is not a known word for attendance"),
        ("student,name\n1,Ada", "holds no coursework"),
        ("Essay,Quiz\n80,70", "student"),
    ],
)
def test_refusals(text, said):
    assert said in refusal(text, read)


def test_those_who_cannot_be_matched_are_listed_with_the_cause():
    marks = """
        student,name,course,term,grade
        0001,张三,MA1,2026-1,70
        0002,王伟,MA1,2026-1,70
        0003,王伟,MA1,2026-1,70
        0004,李四,MA1,2026-1,退课
        0005,周五,PH1,2026-1,70
        """
    transcript = gradecast.read_transcript(text_file(marks)).details.transcript
    sheet = text_file("学号,姓名,作业1\n,三 张,1\n,王伟,2\n4,李四,3\n5,周五,4\n6,吴六,5\n,郑七,6", "work.csv")
    matched = match_students(read(sheet, course="MA1", term="2026-1"), transcript, transcript.marks)
    assert rows(matched.records.coursework, "student", "score") == [("0001", 1)]
    assert dict(rows(matched.unmatched, "name", "mismatch")) == {
        "王伟": "shared_name",
        "李四": "dropped",
        "周五": "not_enrolled",
        "吴六": "unknown_student",
        "郑七": "unknown_name",
    }
