import re
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from django.db.models.signals import post_init

from gradecast.messages import Message
from gradecast.reports.mail import MailServer
from gradecast.web.accounts.models import Account, School
from gradecast.web.cases.models import Case
from gradecast.web.outbox.models import Letter
from gradecast.web.outbox.sending import Note, send_again, send_due, write
from tests.smtp import mail_server
from tests.web.people import Person


@pytest.fixture
def inbox(monkeypatch):
    with mail_server() as inbox:
        monkeypatch.setenv("GRADECAST_SMTP", f"smtp://127.0.0.1:{inbox.port}")
        monkeypatch.setenv("GRADECAST_MAIL_FROM", "office@example.edu")
        yield inbox


def send_all(later=timedelta()):
    for letter in Letter.objects.all():
        Letter.objects.filter(pk=letter.pk).update(due=letter.due - later)
    while send_due():
        pass


def letter_to(address):
    account = Account.objects.create(username=address, role="student", email=address)
    write([Note(account, "matter", Message("letter.notice"), "/")] * 2)


def test_a_notices_mail_has_a_link_from_the_public_address_and_nothing_of_the_record(cast, inbox):
    School.objects.update(student_mail_domain="stu.example.edu")
    case = Case.objects.filter(state="draft").first()
    page = cast.office.get(f"/cases/{case.pk}/").press("Mark as checked")
    cast.office.client.post(page.path, {"action": "issue", "provisional": "1"}, headers={"Host": "localhost"})
    send_all()
    (mail,) = (mail for mail in inbox.mails if mail["To"] == f"{case.student}@stu.example.edu")
    link = f"https://gradecast.example.edu/notices/{case.pk}/"
    assert link in mail.get_content()
    assert not re.search(rf"\d|{case.level}|warning", mail["Subject"] + mail.get_content().replace(link, ""), re.I)


def test_mail_waits_for_a_server_that_is_down_and_then_arrives_once(office, monkeypatch):
    with mail_server() as inbox:
        monkeypatch.setenv("GRADECAST_SMTP", f"smtp://127.0.0.1:{inbox.port}")
        monkeypatch.setenv("GRADECAST_MAIL_FROM", "office@example.edu")
    letter_to("ann@example.edu")
    send_all()
    send_all()
    (row,) = office.get("/settings/outbox/").rows("outbox")
    assert (row["mail"], row["attempts"], "127.0.0.1" in row["why"]) == ("Waiting", "1", True)
    server = Controller(inbox, "127.0.0.1", inbox.port)
    server.start()
    try:
        send_all(later=timedelta(minutes=1))
        send_all(later=timedelta(days=1))
    finally:
        server.stop()
    assert [mail["To"] for mail in inbox.mails] == ["ann@example.edu"]
    assert office.get("/settings/outbox/").rows("outbox")[0]["mail"] == "Sent"


def test_a_refused_address_is_shown_to_the_office_and_holds_up_nobody_else(office, inbox):
    for name in ("gone", "busy", "ann"):
        letter_to(f"{name}@example.edu")
    send_all()
    send_all()
    assert [mail["To"] for mail in inbox.mails] == ["ann@example.edu"]
    first = office.get("/").follow("mail that could not be sent").rows("outbox")[0]
    assert (first["mail"], "550" in first["why"]) == ("Failed", True)


def test_a_mail_that_was_being_sent_when_the_worker_died_is_not_sent_again_unasked(office, inbox, monkeypatch):
    letter_to("ann@example.edu")
    sending = MailServer.send

    def die_after(server, mail):
        sending(server, mail)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(MailServer, "send", die_after)
        send_due()
    send_all(later=timedelta(days=1))
    outbox = office.get("/settings/outbox/")
    assert (len(inbox.mails), outbox.rows("outbox")[0]["mail"]) == (1, "Interrupted: may have arrived")
    outbox.press("Send again", every="1")
    send_all()
    assert len(inbox.mails) == 2
    assert inbox.mails[0]["Message-ID"] == inbox.mails[1]["Message-ID"]


def test_a_mail_that_the_server_took_without_a_word_is_not_sent_again_unasked(office, inbox):
    letter_to("mute@example.edu")
    send_all()
    send_all(later=timedelta(days=1))
    assert (len(inbox.mails), Letter.objects.get().state) == (1, "unsure")
    assert send_again([*range(-3000, 0), Letter.objects.get().pk]) == 1


def test_two_workers_that_pick_one_letter_mail_it_once(office, inbox):
    letter_to("ann@example.edu")

    def other_worker(**_):
        post_init.disconnect(other_worker, Letter)
        send_due()

    post_init.connect(other_worker, Letter)
    send_due()
    assert len(inbox.mails) == 1


def test_without_a_server_a_message_appears_in_the_site_and_is_never_mailed_later(office, request):
    letter_to("ann@example.edu")
    ann = Person(Account.objects.get(username="ann@example.edu"))
    assert "Messages 1" in ann.get("/").text
    assert "A notice about your studies New" in ann.get("/messages/").text
    assert "Messages 1" not in ann.get("/").text
    inbox = request.getfixturevalue("inbox")
    send_all()
    assert inbox.mails == []


def test_a_forgotten_password_is_reset_by_a_mailed_link_that_works_once(office, inbox):
    letter_to("earlier@example.edu")
    Account.objects.create(username="7", role="student", email="ann@example.edu", language="en")
    said = {
        Person().get("/messages/").follow("Forgot").press("Send the link", username=name).text
        for name in ("7", "7", "8")
    }
    send_all()
    mail, _ = inbox.mails
    path = re.search(r"example.edu(/\S+)", mail.get_content())[1]
    assert (len(said), path in office.get("/settings/outbox/").response.text) == (1, False)
    assert Person().get(path).press("Save", new_password="plum blossom", repeated="plum blossom").path == "/messages/"
    assert "has been used" in Person().get(path).text
