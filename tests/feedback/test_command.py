import os
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from gradecast.api.feedback import evaluate_lessons
from gradecast.cli import app
from gradecast.demo import Size, simulate
from gradecast.demo.responses import write_responses
from gradecast.reports.feedback_texts import teacher_mail
from gradecast.reports.teacher_report import file_names
from gradecast.reports.words import Words
from tests.smtp import mail_server

MANUAL = (Path(__file__).parents[2] / "docs/feedback.md").read_text("utf-8")


def run(*arguments):
    return CliRunner().invoke(app, ["feedback", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def answers():
    lines = [f"Li,Maths,1,{score},8,<b>louder</b>" for score in (2, 4, 4, 6, 2)] + ["Wu,Art,1,10,8,lovely"] * 6
    Path("r.csv").write_text("\n".join(["teacher,course,lesson,slides,difficulty,comment", *lines]), "utf-8")
    return "r.csv"


@pytest.fixture
def inbox(monkeypatch):
    with mail_server() as inbox:
        monkeypatch.setenv("GRADECAST_SMTP", f"smtp://127.0.0.1:{inbox.port}")
        monkeypatch.setenv("GRADECAST_MAIL_FROM", "office@example.edu")
        yield inbox


def mail(answers, *lines):
    Path("a.csv").write_text("\n".join(["姓名,邮箱", *lines]), "utf-8")
    return run(answers, "--mail", "a.csv")


def test_the_csv_and_a_report_each_and_no_mail_unasked(answers, inbox):
    result = run(answers, "--reports", "teachers")
    header, first, *_ = result.stdout.splitlines()
    assert header.startswith("teacher,course,item,responses,mean,weak,")
    assert first.startswith("Li,Maths,slides,5,3.6,true,")
    li, wu = (Path("teachers", name).read_text("utf-8") for name in ("Li.html", "Wu.html"))
    assert "&lt;b&gt;louder" in li
    assert "lovely" in wu
    assert "lovely" not in li
    assert "Maths" not in wu
    assert inbox.mails == []


def test_each_teacher_is_mailed_their_own_weak_items_and_measures(answers, inbox):
    assert "Mailed 2 teachers" in mail(answers, "Li,li@example.edu", "Wu,wu@example.edu").stderr
    li, wu = inbox.mails
    assert (li["To"], li["Subject"]) == ("li@example.edu", "Lesson feedback: Maths · Lesson 1")
    assert "“The slides and board work helped me” averages 3.6" in li.get_content()
    assert "1. Keep each slide to one point" in li.get_content()
    assert "No item is weak" in wu.get_content()


def test_a_teacher_without_an_address_is_named(answers, inbox):
    assert "for want of an address: Wu" in mail(answers, "Li,li@example.edu").stderr
    assert len(inbox.mails) == 1


@pytest.mark.parametrize(
    "lines", [["Li,li@example.edu", "Wu,wu at example"], ["Li,a@example.edu", "Li,b@example.edu"], ["Ma,m@example.edu"]]
)
def test_a_fault_in_the_addresses_stops_every_mail(answers, inbox, lines):
    result = mail(answers, *lines)
    assert (result.exit_code, inbox.mails) == (2, [])
    assert "No mail was sent" in result.stderr


def test_one_refused_mail_does_not_stop_the_rest(answers, inbox):
    result = mail(answers, "Li,gone@example.edu", "Wu,wu@example.edu")
    assert (result.exit_code, len(inbox.mails)) == (2, 1)
    assert "1 mail was sent, but none to Li" in result.stderr


def test_a_refused_mail_keeps_the_files(answers, inbox):
    Path("a.csv").write_text("teacher,email\nLi,gone@example.edu\nWu,wu@example.edu", "utf-8")
    result = run(answers, "--mail", "a.csv", "-o", "means.csv")
    assert (result.exit_code, "none to Li" in result.stderr) == (2, True)
    assert pl.read_csv("means.csv").row(0)[:5] == ("Li", "Maths", "slides", 5, 3.6)


def test_mail_needs_a_server(answers, monkeypatch):
    monkeypatch.delenv("GRADECAST_SMTP", raising=False)
    assert "No mail server is set" in mail(answers, "Li,li@example.edu").stderr


def test_the_mail_is_about_the_latest_lesson_or_the_one_named():
    rows = pl.DataFrame({"teacher": "王老师", "course": "高数", "lesson": [1] * 5 + [2] * 4, "slides": 2})
    found = evaluate_lessons(rows).details
    _, body = teacher_mail(found, "王老师", Words("zh"))
    assert body.startswith("王老师，您好")
    assert "作答不足 5 人" in body
    assert "2.0" not in body
    assert "“课件和板书对我有帮助”：2.0 分" in teacher_mail(found, "王老师", Words("zh"), "高数", "1")[1]


def test_every_report_gets_a_file_of_its_own_inside_the_folder():
    names = file_names(["Li", "li", "../li", "CON", "王 芳", "?"])
    assert list(names.values()) == ["li.html", "teacher.html", "CON-2.html", "Li-2.html", "li-3.html", "王-芳.html"]


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_the_manual_runs_on_the_demo(lang, monkeypatch):
    monkeypatch.setenv("GRADECAST_LANG", lang)
    write_responses(simulate(Size(2, 40, 4), lang, 0), Path(), lang, 0)
    for line in "".join(re.findall("```sh\n(.*?)```", MANUAL, re.DOTALL)).splitlines():
        assert run(*shlex.split(line)[2:]).exit_code == 0
    scope = {}
    exec("".join(re.findall("```python\n(.*?)```", MANUAL, re.DOTALL)), scope)
    assert (scope["result"].summary["method"], scope["result"].summary["withheld"]) == ("net", 8)
    assert all('class="simulated"' in page.read_text("utf-8") for page in Path("teachers").iterdir())


@pytest.mark.skipif("GRADECAST_DATA" not in os.environ, reason="needs the folder of public data in GRADECAST_DATA")
def test_gazi_as_it_is():
    file = Path(os.environ["GRADECAST_DATA"], "feedback/gazi.csv")
    result = run(file, "--column", "teacher=instr", "--column", "course=class")
    table, raw = pl.read_csv(result.stdout.encode()), np.loadtxt(file, delimiter=",", skiprows=1, quotechar='"')
    for teacher, course, item, mean in table.select("teacher", "course", "item", "mean").rows():
        assert mean == pytest.approx(raw[(raw[:, 1] == teacher) & (raw[:, 2] == course), 5 + int(item[1:])].mean())
    assert (table.height, table["weak"].sum()) == (392, 91)
    assert "51% of answers give one score" in result.stderr
