import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest
from django.test import Client
from django.urls import reverse

from gradecast.web.accounts.codes import reset_access
from gradecast.web.accounts.models import Access, Account
from tests.operation.sites import environment
from tests.web.people import file, work

ROW = {"student": "007", "course": "A", "term": "2023-1", "grade": 55, "credits": 12}


class Program:
    def __init__(self, person, *uses):
        page = person.get("/api/tokens/").press("Make a token", token_name="nightly", uses=list(uses))
        token = page.tree.find_class("token")[0].text
        self.client = Client(headers={"Authorization": f"Bearer {token}", "Accept-Language": "en"})

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", query)

    def post(self, path, **body):
        return self.client.post(f"/api/v1/{path}", body, "application/json")

    def finish(self, path, answer):
        assert (answer.status_code, answer.json()["state"]) == (202, "working")
        work()
        return self.get(f"{path}/{answer.json()['id']}").json()

    def push(self, *rows, **options):
        return self.finish("imports", self.post("imports", rows=rows, **options))


@pytest.fixture
def nightly(office):
    return Program(office, "read", "import", "run")


def test_rows_are_imported_with_no_person_and_twice_is_once(nightly):
    assert [nightly.push(ROW)["state"] for _ in range(2)] == ["imported", "unchanged"]
    (row,) = nightly.get("standing").json()["items"]
    assert (row["student"], row["credits_failed"], row["level"]) == ("007", 12, "yellow")


def test_a_result_is_replaced_only_when_the_caller_says_what_differences_are(nightly):
    nightly.push(ROW)
    refused = nightly.push(ROW | {"grade": 70})
    assert (refused["state"], "1 result differs" in refused["problems"][0]) == ("refused", True)
    assert nightly.get("standing").json()["items"][0]["average"] == 55
    assert nightly.push(ROW | {"grade": 70}, differences="corrections")["changed"] == 1
    assert nightly.get("standing").json()["items"][0]["average"] == 70


def test_two_pushes_at_once_both_arrive(nightly):
    first, second = (nightly.post("imports", rows=[ROW | {"student": student}]) for student in "12")
    assert [nightly.finish("imports", answer)["state"] for answer in (first, second)] == ["imported"] * 2
    assert nightly.get("standing").json()["count"] == 2


def test_the_most_rows_fit_in_one_request(nightly):
    row = ROW | dict.fromkeys(("姓名", "课程名称", "学院", "专业", "班级"), "计算机科学与技术")
    assert nightly.post("imports", rows=[row] * 10_000).status_code == 202


def test_bad_rows_are_refused_with_their_place(nightly):
    assert 'cell D3: "seventy"' in nightly.push(ROW, ROW | {"student": "8", "grade": "seventy"})["problems"][0]


def test_false_is_no_mark_and_a_misspelt_option_is_not_passed_over(nightly):
    assert nightly.post("imports", rows=[ROW | {"grade": False}]).status_code == 422
    assert nightly.post("imports", rows=[ROW], passmark=50).status_code == 422
    assert nightly.post("runs", colege="Law").status_code == 422


def test_files_then_a_run_then_its_forecasts(nightly, school, school_forecast):
    for kind, path in (("marks", school.grades), ("register", school.register), ("roster", school.roster)):
        answer = nightly.client.post("/api/v1/imports/files", {"kind": kind, "files": file("x.csv", path.read_bytes())})
        assert nightly.finish("imports", answer)["state"] == "imported"
    assert nightly.finish("runs", nightly.client.generic("POST", "/api/v1/runs"))["current"]
    answer, expected = nightly.get("forecasts", offset=5, limit=3).json(), school_forecast.table
    assert answer["count"] == expected.height
    assert answer["items"] == expected[5:8].select(list(answer["items"][0])).rows(named=True)
    assert Access.objects.get().students.split() == sorted(set(expected["student"][5:8]))
    assert 'no course "Alchemy"' in nightly.post("runs", course="Alchemy").json()["detail"]


def test_recommendations_are_those_on_the_advisers_page(cast):
    items = Program(cast.counsellor, "read").get("recommendations", student=cast.number).json()["items"]
    page = cast.counsellor.get(reverse("elective_plan", args=[cast.number]))
    shown = [row["course"] for name in ("recommendations", "required_due") for row in page.rows(name)]
    assert [item["course"] for item in items] == shown != []


def test_a_token_is_good_only_for_its_uses_and_a_session_is_no_token(office):
    reader = Program(office, "read")
    assert [reader.post("imports", rows=[ROW]).status_code, reader.post("runs").status_code] == [403, 403]
    assert office.client.get("/api/v1/runs").status_code == 401


@pytest.mark.parametrize("ending", ["revoked", "disabled", "reset", "moved to a college"])
def test_a_token_ends(office, nightly, ending):
    endings = {
        "revoked": lambda: office.get("/api/tokens/").press("Revoke"),
        "disabled": lambda: Account.objects.update(is_active=False),
        "reset": lambda: reset_access([office.account]),
        "moved to a college": lambda: Account.objects.update(college="Law"),
    }
    endings[ending]()
    assert nightly.post("imports", rows=[ROW]).status_code in (401, 403)


def test_the_command_imports_and_forecasts_with_no_server_running(school):
    def run(*arguments):
        line = [sys.executable, "-m", "gradecast", *map(str, arguments), "--data", "site"]
        done = subprocess.run(line, capture_output=True, text=True, env=environment(), check=False)
        return done.returncode, done.stderr

    assert run("import", school.grades) == (2, ANY)
    making = "from pathlib import Path; from gradecast.web.launch import open_site; open_site(Path('site'), True)"
    subprocess.run([sys.executable, "-c", making], env=environment(), check=True)
    gbk_name = os.fsdecode("成绩.csv".encode("gbk"))
    Path(gbk_name).write_text("who,course,term,grade\n1,A,2020-1,55\n")
    code, said = run("import", school.grades, "--forecast")
    assert (code, "0 changed" in said, "forecast is ready" in said) == (0, True, True)
    assert run("import", gbk_name, "--column", "student=who") == (0, "Imported: 1 added, 0 changed, 0 removed.\n")
    Path("one.csv").write_text("student,course,term,grade\n1,A,2020-1,65\n")
    code, said = run("import", "one.csv")
    assert (code, "1 result differs" in said) == (2, True)
    assert all(name.isprintable() for _, _, names in os.walk("site") for name in names)
