import io
import re
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import openpyxl
import pytest
from django.utils import timezone

from gradecast.web.accounts.codes import setup_link
from gradecast.web.accounts.models import Access, Account, School
from tests.web.people import Person, file

PASSWORD = "plum blossom 42"
MARKS = """student,name,college,class,counsellor,course,section,teacher,term,grade
S1,Ann,Law,L1,王老师,A,A-1,张伟,2023-1,70
S2,Bo,Art,A1,王老师,B,B-1,张伟,2023-1,70
S3,Cy,Art,A2,李老师、赵老师,C,C-1,刘洋(1024)；陈静,2023-1,70
"""


def activate(username, code, password=PASSWORD):
    form = Person().get("/sign-in/activate/")
    return form.press("Activate your account", username=username, code=code, new_password=password, repeated=password)


def sign_in(username, password, path="/"):
    return Person().get(path).press("Sign in", username=username, password=password)


def sheet(page):
    return list(openpyxl.load_workbook(io.BytesIO(page.response.content)).worksheets[0].values)


@pytest.fixture
def codes(office):
    office.import_("marks", file("a.csv", MARKS))
    page = office.get("/accounts/?students").press("Make their accounts")
    return {row[0]: row[-1] for row in sheet(page.press("Download activation codes", every="1"))[1:]}


def test_the_first_account_is_made_once_by_the_printed_link():
    School(pk=1).save()
    stale, link = (urlsplit(setup_link()).path for _ in range(2))
    assert Person().get(stale).status == 404
    fields = {"school": "U", "name": "N", "username": "Dean", "new_password": PASSWORD, "repeated": PASSWORD}
    assert "Import marks" in Person().get(link).press("Create the account", **fields).text
    assert (Person().get(link).status, setup_link()) == (404, None)


def test_a_code_works_once_however_it_is_typed_and_is_not_stored(codes):
    assert codes["s1"] not in str(list(Account.objects.values()))
    assert "too common" in activate("s1", codes["s1"], "password1").text
    assert "do not match" in activate("s2", codes["s1"]).text
    assert "Where you stand" in activate(" Ｓ1", codes["s1"].lower().replace("-", " ")).text
    assert "do not match" in activate("s1", codes["s1"]).text
    assert sign_in("S1", PASSWORD, "/messages/").path == "/messages/"


def test_an_old_code_is_no_good(codes):
    Account.objects.update(code_expires=timezone.now() - timedelta(seconds=1))
    assert "do not match" in activate("s1", codes["s1"]).text


def test_codes_in_bulk_leave_those_in_use_alone(office, codes):
    activate("s1", codes["s1"])
    again = sheet(office.get("/accounts/?students").press("Download activation codes", every="1"))
    assert [row[0] for row in again[1:]] == ["s2", "s3"]
    assert "Where you stand" in sign_in("s1", PASSWORD).text


def test_wrong_tries_lock_one_account_and_not_the_campus_and_staff_can_let_it_in_again(codes):
    session = activate("s1", codes["s1"]).person
    activate("s2", codes["s2"])
    for typed in ("s1", "S1", "ｓ1", "s1 "):
        assert "do not match" in sign_in(typed, "guess").text
    assert activate("s1", "guess").status == sign_in("s1", PASSWORD).status == 429
    assert "Where you stand" in sign_in("s2", PASSWORD).text
    counsellor = Person(Account.objects.create(username="w", name="王老师", role="counsellor", college="Law"))
    shown = counsellor.get("/students/record/S1/").press("Reset this student's password")
    assert session.get("/").path == "/sign-in/"
    assert "Where you stand" in activate("s1", re.search(r"\w{4}-\w{4}-\w{4}", shown.text)[0]).text


def test_a_disabled_account_is_signed_out_and_stays_out(office, codes):
    session = activate("s1", codes["s1"]).person
    office.get("/accounts/?students").press("Disable", every="1")
    assert session.get("/").path == "/sign-in/"
    assert "do not match" in sign_in("s1", PASSWORD).text + activate("s2", codes["s2"]).text


@pytest.mark.parametrize("onward", ["https://elsewhere.example/", "//elsewhere.example/", "/\\elsewhere.example"])
def test_signing_in_leads_only_to_this_site(codes, onward):
    activate("s1", codes["s1"])
    answer = Person().post("/sign-in/", follow=False, username="s1", password=PASSWORD, next=onward).response
    assert answer["Location"] == "/"


def test_only_the_demos_own_command_lets_anyone_in_without_a_password(cast, settings):
    assert cast.nobody.post("/sign-in/", action="office").path == "/sign-in/"
    settings.DEMO = True
    assert Person().post("/sign-in/", action="office").path == "/"
    School.objects.update(demo=False)
    assert Person().post("/sign-in/", action="office").path == "/sign-in/"


def reaches(username):
    scope = Person(Account.objects.get(username=username)).scope
    return scope.numbers.to_list() + scope.classes["course"].to_list()


def upload_list(office, text):
    return office.get("/accounts/").press("Upload", account_list=file("名单.csv", text.encode("gb18030"))).finished()


def test_a_list_gives_staff_their_students_and_a_shared_name_gives_nobody_anothers(office, codes):
    people = """工号,姓名,角色,学院,负责班级或课程
    c1,王老师,辅导员,Law,
    c2,王老师,辅导员,Art,
    c3,赵老师,辅导员兼教师,,"L1、B-1"
    t1,张伟,教师,,A
    t2,张伟,任课教师,,
    1024,Liu,教师,,
    t4,陈静,教师,,"""
    preview = upload_list(office, people)
    assert Account.objects.exclude(role="student").count() == 1
    assert "two people: 张伟." in preview.text
    preview.press("Confirm")
    assert {name: reaches(name) for name in ("c1", "c2", "c3", "t1", "t2", "1024", "t4")} == {
        "c1": ["S1"],
        "c2": ["S2"],
        "c3": ["S1", "S3", "B"],
        "t1": ["A"],
        "t2": [],
        "1024": ["C"],
        "t4": ["C"],
    }
    assert "0 to add, 0 to change, 7 already so" in upload_list(office, people).text


def test_a_name_that_the_files_show_to_be_shared_gives_the_first_account_nothing_of_the_others(office, codes):
    more = """student,course,teacher,department,term,grade,counsellor,college
    S1,D,赵 敏,Maths,2023-1,70,,
    S2,E,赵敏,Maths,2023-1,70,,
    S1,F,孙丽,Maths,2023-1,70,,
    S1,G,孙丽,Music,2023-1,70,,
    S4,H,周平(2001),,2023-1,70,吴静(3001),Law
    S5,I,2002/周平/讲师,,2023-1,70,吴静(3002),Law"""
    office.import_("marks", file("b.csv", more))
    people = (
        "t1,张伟,教师,\nt2,赵敏,教师,\nt3,孙丽,教师,Music\n2001,周平,教师,Law\n3001,吴静,辅导员,Law\nc9,无名,辅导员,"
    )
    listed = upload_list(office, f"工号,姓名,角色,学院\n{people}").press("Confirm").rows("accounts")
    assert [reaches(name) for name in ("t1", "t2", "t3", "2001", "3001")] == [[], ["D", "E"], ["G"], ["H"], ["S4"]]
    doubts = {row["username"]: row["match"][:8] for row in listed if row["match"]}
    assert doubts == {"t1": "Name may", "t3": "Name may", "c9": "Named in"}
    Account.objects.create(username="t4", name="赵 敏", role="teacher")
    assert reaches("t2") == []


def test_a_course_that_two_namesakes_were_given_goes_to_neither_by_name(codes):
    for username in ("t1", "t2"):
        Account.objects.create(username=username, name="张伟", role="teacher", assigned=["A"])
    assert reaches("t1") == []


def test_a_counsellor_who_becomes_a_teacher_no_longer_sees_aid(office):
    Account.objects.create(username="c1", role="counsellor", sees_aid=True)
    upload_list(office, "工号,角色\nc1,教师\n").press("Confirm")
    assert not Account.objects.get(username="c1").sees_aid


def test_a_counsellors_name_in_two_colleges_needs_a_college(codes):
    Account.objects.create(username="c1", name="王老师", role="counsellor")
    assert reaches("c1") == []


def test_a_blank_cell_does_not_widen_a_colleges_office_to_the_school(office, codes):
    upload_list(office, "工号,角色,学院\no1,教务,Law\n").press("Confirm")
    preview = upload_list(office, "工号,角色,学院\no1,教务,\no2,教务,\no3,教务,Art\n")
    assert "1 office account has no college" in preview.text
    preview.press("Confirm")
    assert reaches("o1") == ["S1"]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("9,校长,", '"校长" is not a role'),
        ("9,教师,a@", "not a mail address"),
        ("S1,教师,", "a student's number"),
        ("office,教师,", "your own"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(office, codes, row, said):
    assert said in upload_list(office, f"工号,角色,邮箱\n{row}\n").text


def test_the_draft_list_names_the_staff_in_the_files_and_can_be_uploaded_once_numbered(office, codes):
    book = openpyxl.load_workbook(io.BytesIO(office.speaking("zh").get("/accounts/draft/").response.content))
    for row in range(2, book.active.max_row + 1):
        book.active.cell(row, 1, f"n{row}")
    book.save(saved := io.BytesIO())
    office.get("/accounts/").press("Upload", account_list=file("a.xlsx", saved.getvalue())).finished().press("Confirm")
    staff = Account.objects.filter(username__startswith="n")
    assert sorted((account.name, *reaches(account.username)) for account in staff) == sorted(
        [
            ("王老师", "S1"),
            ("王老师", "S2"),
            ("李老师", "S3"),
            ("赵老师", "S3"),
            ("张伟",),
            ("刘洋", "C"),
            ("陈静", "C"),
        ]
    )


def test_views_and_exports_are_logged_by_whose_records_they_held(cast):
    cast.counsellor.get(f"/students/record/{cast.number}/")
    cast.college.get("/students/", **{"students.q": "no such name"})
    cast.college.get("/students/", **{"students.export": "xlsx"})
    cast.other_college.get("/students/", **{"students.export": "csv"})
    cast.student.get("/")
    log = cast.office.get("/settings/access-log/", student=cast.number).rows("access_log")
    assert [(row["username"], row["action"]) for row in log] == [("college", "Exported"), ("counsellor", "Viewed")]
    assert Access.objects.count() == 3


class CampusSignIn(BaseHTTPRequestHandler):
    """CAS 2.0's validation: the ticket ST-name is good for that name, at our own address."""

    def do_GET(self):
        asked = parse_qs(urlsplit(self.path).query)
        ticket, ours = asked["ticket"][0], asked["service"] == ["https://gradecast.example.edu/sign-in/cas/"]
        success = f"<cas:authenticationSuccess><cas:user>{ticket[3:]}</cas:user></cas:authenticationSuccess>"
        said = success if ticket.startswith("ST-") and ours else '<cas:authenticationFailure code="INVALID_TICKET"/>'
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            f'<cas:serviceResponse xmlns:cas="http://www.yale.edu/tp/cas">{said}</cas:serviceResponse>'.encode()
        )

    def log_message(self, *arguments):
        pass


def test_campus_sign_in_lets_in_those_who_have_an_account(codes, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), CampusSignIn) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings.CAS_URL, ann = f"http://127.0.0.1:{server.server_port}/cas", Person()
        (link,) = ann.get("/messages/").tree.xpath("//a[contains(., 'campus account')]/@href")
        assert ann.get(link, follow=False).response["Location"].startswith(f"{settings.CAS_URL}/login?service=https")
        assert [ann.get("/sign-in/cas/", ticket=ticket).status for ticket in ("forged", "ST-stranger")] == [403, 403]
        assert ann.get("/sign-in/cas/", ticket="ST-S1").path == "/messages/"
        assert ann.post("/sign-out/", follow=False).response["Location"].startswith(f"{settings.CAS_URL}/logout")
        server.shutdown()
    assert ann.get("/sign-in/cas/", ticket="ST-S1").status == 502
    assert not Account.objects.filter(username="stranger").exists()
