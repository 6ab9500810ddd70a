"""From the QR code to the reply, in a browser the size of a phone."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import lxml.html
import pytest
import segno
from playwright.sync_api import expect

from gradecast.web.accounts.codes import reset_access, set_password
from gradecast.web.outbox.sending import send_due
from tests.smtp import mail_server
from tests.web.lessons import School
from tests.web.people import Person, work

PASSWORD = "a long way from home"
WECHAT = "Mozilla/5.0 (Linux; Android 14; wv) AppleWebKit/537.36 Chrome/130.0 Mobile Safari/537.36 MicroMessenger/8.0"


@pytest.fixture
def school(office):
    return School(office)


def test_from_the_code_to_the_answer_the_mail_and_the_reply(school, browser, live_server, settings, monkeypatch):
    settings.PUBLIC_URL = live_server.url
    set_password(school.li.account, PASSWORD)
    (code,) = reset_access([school.student(1).account])
    phone = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True, "locale": "en-GB"}
    teacher, student = browser.new_page(**phone), browser.new_page(**phone, user_agent=WECHAT)
    teacher.on("dialog", lambda dialog: dialog.accept())
    teacher.goto(f"{live_server.url}/lessons/")
    teacher.fill("[name=username]", "t1")
    teacher.fill("[name=password]", PASSWORD)
    teacher.tap("button.main")
    teacher.get_by_role("link", name="Ask the class").first.tap()
    teacher.fill("[name=lesson_topics]", "Limits\nSeries")
    teacher.get_by_role("button", name="Open a round").tap()
    link = teacher.input_value("#link")
    drawn = lxml.html.fromstring(segno.make(link, error="m", micro=False).svg_inline()).xpath("//path/@d")
    assert teacher.locator(".code path").last.get_attribute("d") == drawn[-1]

    student.goto(link)
    student.locator("a[href*=activate]").tap()
    for name, text in {"username": "20260001", "code": code, "new_password": PASSWORD, "repeated": PASSWORD}.items():
        student.fill(f"[name={name}]", text)
    student.tap("button.main")
    expect(student).to_have_url(link)
    for group, score in zip(student.locator("fieldset:has(.scale)").all(), ("0", "8", "8", "8"), strict=True):
        group.get_by_label(score, exact=True).tap()
    student.get_by_label("Series").tap()
    assert student.evaluate("document.documentElement.scrollWidth") == 360
    student.get_by_role("button", name="Send").tap()
    expect(student.get_by_text("Your answer is in")).to_be_visible()
    for number, slides in enumerate((2, 2, 4, 4), 2):
        given = {"score_slides": slides, "score_materials": 8, "score_worthwhile": 8, "score_difficulty": 8}
        school.student(number).get(urlsplit(link).path).press("Send", **given, not_followed=["1"] * (number < 4))

    with mail_server() as inbox:
        monkeypatch.setenv("GRADECAST_SMTP", f"smtp://127.0.0.1:{inbox.port}")
        monkeypatch.setenv("GRADECAST_MAIL_FROM", "office@example.edu")
        teacher.get_by_role("button", name="Close and see the results").tap()
        expect(teacher.get_by_text("will appear here shortly")).to_be_visible()
        work()
        expect(teacher.get_by_text("What to try")).to_be_visible()
        while send_due():
            pass
    (mail,) = inbox.mails
    body = mail.get_content()
    assert (mail["To"], "Lesson feedback: Calculus · A" in mail["Subject"]) == ("li@example.edu", True)
    for wanted in ("“The slides and board work helped me” averages 2.4", "Series: 3 students", "1. Keep each slide"):
        assert wanted in body

    teacher.goto(re.search(r"http\S+", body)[0])
    teacher.get_by_label("What will you change?").fill("Larger type from Monday.")
    teacher.get_by_role("button", name="Reply to the class").tap()
    expect(teacher.get_by_text("can now see your reply")).to_be_visible()
    student.get_by_role("link", name="My other lessons").tap()
    expect(student.get_by_text("Larger type from Monday.")).to_be_visible()
    for tab in (teacher, student):
        tab.close()


class Cas(BaseHTTPRequestHandler):
    """Vouches for the first student."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        success = "<cas:authenticationSuccess><cas:user>20260001</cas:user></cas:authenticationSuccess>"
        self.wfile.write(
            f'<cas:serviceResponse xmlns:cas="http://www.yale.edu/tp/cas">{success}</cas:serviceResponse>'.encode()
        )


def test_the_link_survives_a_wrong_password_and_cas(school, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    path = f"/lessons/a/{school.open().token}/"
    set_password(school.student(1).account, PASSWORD)
    page = Person().get(path).press("Sign in", username="20260001", password="a slip")
    assert page.press("Sign in", username="20260001", password=PASSWORD).path == path
    with HTTPServer(("127.0.0.1", 0), Cas) as server:
        settings.CAS_URL, phone = f"http://127.0.0.1:{server.server_port}/cas", Person()
        threading.Thread(target=server.handle_request, daemon=True).start()
        (button,) = phone.get(path).tree.xpath("//a[contains(@href, '/cas/')]/@href")
        (service,) = parse_qs(urlsplit(phone.get(button, follow=False).response["Location"]).query)["service"]
        page = phone.get(urlsplit(service).path, ticket="ST-1")
    assert (page.path, page.status) == (path, 200)
