"""Campus sign-in against the answers that real CAS servers give."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from gradecast.web.accounts.models import Account
from tests.web.people import Person

ANSWER = '<cas:serviceResponse xmlns:cas="http://www.yale.edu/tp/cas">{}</cas:serviceResponse>'
SUCCESS = ANSWER.format("<cas:authenticationSuccess>{}</cas:authenticationSuccess>")
ANN = SUCCESS.format("<cas:user> T01 </cas:user><cas:attributes><cas:name>张三</cas:name></cas:attributes>")
LOGOUT = "<samlp:LogoutRequest><samlp:SessionIndex>{}</samlp:SessionIndex></samlp:LogoutRequest>"


class Campus(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.answer
        self.server.asked = urlsplit(self.path).path
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def campus(office, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Account.objects.create(username="t01", role="researcher")
    with HTTPServer(("127.0.0.1", 0), Campus) as server:
        settings.CAS_URL, server.answer = f"http://127.0.0.1:{server.server_port}/cas", (200, ANN.encode())
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_each_version_s_answers_are_read_and_a_broken_one_is_told_from_a_refusal(campus, settings, caplog):
    paths = {"1": "/cas/validate", "2": "/cas/serviceValidate", "3": "/cas/p3/serviceValidate"}
    for settings.CAS_VERSION, status, body, expected in [
        ("1", 200, b"yes\nT01\n", 302),
        ("1", 200, b"no\n\n", 403),
        ("1", 200, b"", 502),
        ("2", 200, f'\r\n\r\n<?xml version="1.0" encoding="GBK"?>{ANN}'.encode("gbk"), 302),
        ("3", 200, ANN.encode(), 302),
        ("3", 200, ANSWER.format("<cas:authenticationFailure>T01</cas:authenticationFailure>").encode(), 403),
        ("2", 200, SUCCESS.format("").encode(), 502),
        ("2", 503, b"<html><body>Down</body></html>", 502),
    ]:
        campus.answer = status, body
        assert Client().get("/sign-in/cas/", {"ticket": "ST-1"}).status_code == expected, body
        assert campus.asked == paths[settings.CAS_VERSION]
    assert "no usable answer" in caplog.text


def test_signing_out_of_cas_ends_the_session_of_that_ticket_and_no_other(campus):
    desk, phone, server = Person(), Person(), Client(enforce_csrf_checks=True)
    desk.get("/sign-in/cas/", ticket="ST-1")
    phone.get("/sign-in/cas/", ticket="ST-2")
    for notice in ("", LOGOUT.format("ST-9"), LOGOUT.format("ST-1")):
        assert server.post("/sign-in/cas/", {"logoutRequest": notice}).status_code == 200
    assert [person.client.get("/messages/").status_code for person in (desk, phone)] == [302, 200]
    onward = phone.post("/sign-out/", follow=False).response["Location"]
    assert parse_qs(urlsplit(onward).query) == {"service": ["https://gradecast.example.edu/sign-in/"]}
