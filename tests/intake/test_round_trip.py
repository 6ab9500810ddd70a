"""A random transcript, written in a random layout, reads back the same, and every row is accounted for."""

import csv
import html
import io
import random
from pathlib import Path

import pytest

import gradecast
from tests.files import TIDY, workbook

HEADERS = {
    "student": ["学号", "Student ID", "student", " 学 号 ", "STUDENT_NO"],
    "course": ["课程代码", "课程号", "Course Code", "course"],
    "term": ["学年学期", "开课学期", "Semester"],
    "grade": ["成绩", "总评成绩", "Final Grade", "成绩（百分制）"],
    "attempt": ["考试性质", "修读性质", "Attempt"],
    "flag": ["备注", "成绩标识", "Remarks"],
}
TERMS = [
    lambda year, n: f"{year}-{year + 1}-{n}",
    lambda year, n: f"{year}-{year + 1}学年第{'一二'[n - 1]}学期",
    lambda year, n: f"{['Fall', 'Spring'][n - 1]} {year + n - 1}",
    lambda year, n: f"{year + n - 1}{'秋春'[n - 1]}季学期",
    lambda year, n: f"{year}0{n}",
]
WORDS = {"pass": "通过", "fail": "不通过", "absent": "缺考", "deferred": "缓考", "exempt": "免修", "misconduct": "违纪"}


def random_transcript(rng):
    rows = [("0000", "0100", "2022-1", 90.0, "first", "graded"), ("0000", "0101", "2022-1", 95.0, "first", "graded")]
    for term, courses in (("2022-1", range(4)), ("2022-2", range(4, 7)), ("2023-1", range(7, 9))):
        for student in range(1, rng.randint(3, 7)):
            for course in rng.sample(courses, rng.randint(2, len(courses))):
                key, status = (f"0{student:03}", f"01{course:02}", term), rng.choice([*["graded"] * 12, *WORDS])
                grade = rng.randint(40, 200) / 2 if status == "graded" else None
                rows.append((*key, grade, "first", status))
                if grade is not None and grade < 60 and rng.random() < 0.7:
                    rows.append((*key, float(rng.randint(30, 80)), "resit", "graded"))
    return rows


def random_layout(rows, rng):
    """Rows of cells, and how many rows were written twice."""
    spell, flags_apart, resit_column = rng.choice(TERMS), rng.random() < 0.5, rng.random() < 0.4
    number = rng.choice(["{:g}".format, "{:.2f}".format, lambda value: f"{value:g}".replace(".", ",")])
    headers = {role: rng.choice(choices) for role, choices in HEADERS.items()} | {
        "other": "平时成绩",
        "resit": "补考成绩",
    }
    roles = [role for role in headers if role != ("attempt" if resit_column else "resit")]
    rng.shuffle(roles)
    records = []
    for student, course, term, grade, attempt, status in rows:
        if attempt == "resit" and resit_column:
            records[-1]["resit"] = number(grade)
            continue
        apart = flags_apart and status in ("absent", "deferred", "misconduct")
        records.append(
            {
                "student": rng.choice(["{}", "'{}", " {}\u3000"]).format(student),
                "course": rng.choice(["{}", "[{}]某课程"]).format(course),
                "term": spell(int(term[:4]), int(term[-1])),
                "grade": "0" if apart else WORDS.get(status) or number(grade),
                "flag": WORDS[status] if apart else "",
                "attempt": {"first": "正常考试", "resit": "补考一"}[attempt],
                "other": "80",
            }
        )
    twice = 0
    if rng.random() < 0.3:
        for before, record in zip(records[-2::-1], records[:0:-1], strict=True):
            record["term"] = "" if record["term"] == before["term"] else record["term"]
    else:
        twice = rng.randint(0, 3)
        records += rng.sample(records, twice)
        rng.shuffle(records)
    header = [headers[role] for role in roles]
    body = [[record.get(role, "") for role in roles] for record in records]
    for extra in rng.choices([[""], header], k=rng.randint(0, 3)):
        body.insert(rng.randint(1, len(body)), extra)
    titles = [["某某大学学生成绩一览表"], ["打印时间：2025-03-01", "", "第 1 页"], [""]][: rng.randint(0, 3)]
    footers = [["合计", *[""] * (len(roles) - 2), "1234"], ["制表人：某", "", "审核人：某"]][: rng.randint(0, 2)]
    return [*titles, header, *body, *footers], twice


def save(cells, rng):
    form = rng.choice(["xlsx", "html", "text"])
    if form == "xlsx":
        return workbook(cells)
    if form == "html":
        text = "<table>{}</table>".format(
            "".join("<tr>" + "".join(f"<td>{html.escape(c)}</td>" for c in r) for r in cells)
        )
    else:
        out = io.StringIO()
        csv.writer(out, delimiter=rng.choice(",;\t"), lineterminator=rng.choice(["\n", "\r\n", "\r"])).writerows(cells)
        text = out.getvalue()
    Path("marks.xls").write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "gb18030", "utf-16"])))
    return Path("marks.xls")


@pytest.mark.parametrize("seed", range(120))
def test_round_trip(seed):
    rng = random.Random(seed)
    rows = random_transcript(rng)
    cells, twice = random_layout(rows, rng)
    while not any(cells[-1]):
        cells.pop()
    result = gradecast.clean(save(cells, rng))
    assert sorted(result.table.select(TIDY).rows(), key=str) == sorted(rows, key=str)
    assert result.tables["ledger"]["row"].to_list() == list(range(1, len(cells) + 1))
    summary = result.summary
    assert (summary["kept"] + summary["merged"] + summary["dropped"], summary["merged"]) == (len(cells), twice)
