import shutil
import socket
import ssl
import subprocess

import pytest

from gradecast.messages import InputError
from gradecast.reports.mail import MailError, MailInDoubtError, MailRefusedError, MailServer, compose
from tests.smtp import mail_server

# aiosmtpd sets an attribute that it has itself deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    file = tmp_path_factory.mktemp("tls") / "server.pem"
    line = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*line.split(), "-keyout", file.with_suffix(".key"), "-out", file], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(file, file.with_suffix(".key"))
    return file, context


@pytest.fixture
def trusted(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    return certificate[1]


def send(start, port, to="li@example.edu"):
    server = MailServer.parse(f"{start}127.0.0.1:{port}", "教务处 <office@example.edu>")
    server.send(compose(to, "课堂反馈\nBcc: other@example.edu =?utf-8?q?=0ACc:_x?=", "李老师：\n请查收。\n"))


def test_a_mail_arrives_with_its_chinese_and_no_header_from_its_subject():
    with mail_server() as inbox:
        send("smtp://", inbox.port)
    [mail] = inbox.mails
    assert (mail["From"], mail["Bcc"]) == ("教务处 <office@example.edu>", None)
    assert mail["Subject"] == "课堂反馈 Bcc: other@example.edu = ?utf-8?q?=0ACc:_x?="
    assert mail.get_content().splitlines() == ["李老师：", "请查收。"]
    assert mail["Message-ID"].endswith("@example.edu>")


@pytest.mark.parametrize(
    ("start", "option"),
    [("smtp://", "tls_context"), ("smtp://a@b:p%2Fss@", "tls_context"), ("smtps://a%40b:p%2Fss@", "ssl_context")],
)
def test_tls_is_used_whenever_it_is_offered(trusted, start, option):
    with mail_server(**{option: trusted}) as inbox:
        send(start, inbox.port)
    assert inbox.encrypted == [True]
    assert inbox.logins == [("a@b", "p/ss")] * ("@" in start)


def test_a_password_never_goes_without_tls():
    with mail_server() as inbox, pytest.raises(MailError, match="no encryption"):
        send("smtp://a:p%2Fss@", inbox.port)
    assert inbox.logins == inbox.mails == []


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_an_unknown_certificate_gets_nothing(certificate, scheme, option):
    with mail_server(**{option: certificate[1]}) as inbox, pytest.raises(MailError, match="cannot be trusted"):
        send(f"{scheme}://a:p%2Fss@", inbox.port)
    assert inbox.logins == inbox.mails == []


def test_a_wrong_password_is_named_but_not_repeated(trusted):
    with mail_server(tls_context=trusted) as inbox, pytest.raises(MailError, match="did not accept") as caught:
        send("smtp://a:hunter2@", inbox.port)
    assert "hunter2" not in str(caught.value) + repr(MailServer.parse("smtp://a:hunter2@127.0.0.1", "a@example.edu"))


@pytest.mark.parametrize(
    ("to", "kind"),
    [
        ("gone", MailRefusedError),
        ("a,b", MailRefusedError),
        ("busy", MailError),
        ("locked", MailError),
        ("mute", MailInDoubtError),
    ],
)
def test_a_final_refusal_differs_from_one_for_now_and_from_silence(to, kind):
    with mail_server() as inbox, pytest.raises(MailError) as caught:
        send("smtp://", inbox.port, f"{to}@example.edu")
    assert caught.type is kind


def test_a_server_that_is_down_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(MailError, match=r"through 127\.0\.0\.1"):
            send("smtp://", deaf.getsockname()[1])


@pytest.mark.parametrize(
    "url", ["host:25", "http://host:25", "smtp://", "smtp://a:hunter2/x@host", "smtp://a:12#x@host"]
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(InputError, match="must look like") as caught:
        MailServer.parse(url, "a@example.edu")
    assert "hunter2" not in str(caught.value)


def test_there_is_no_server_until_one_is_set(monkeypatch):
    monkeypatch.delenv("GRADECAST_SMTP", raising=False)
    monkeypatch.delenv("GRADECAST_MAIL_FROM", raising=False)
    assert MailServer.from_environment() is None
    monkeypatch.setenv("GRADECAST_SMTP", "smtps://127.0.0.1")
    with pytest.raises(InputError, match="sender's address"):
        MailServer.from_environment()
    monkeypatch.setenv("GRADECAST_MAIL_FROM", "a@example.edu")
    assert MailServer.from_environment() == MailServer("127.0.0.1", 465, "a@example.edu", implicit_tls=True)
