"""Sending one mail through the server that the operator has named. Without one, nothing leaves the machine."""

import os
import re
import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from urllib.parse import unquote, urlsplit

from gradecast.messages import InputError, Message

SERVER, SENDER = "GRADECAST_SMTP", "GRADECAST_MAIL_FROM"
PORTS = {"smtp": smtplib.SMTP_PORT, "smtps": smtplib.SMTP_SSL_PORT}
# RFC 5321, 4.5.3.2.6, gives a server ten minutes to accept a mail that it has been handed.
TIMEOUT_SECONDS, ACCEPTANCE_SECONDS = 30, 600
# Final by its number, but about our own settings and not about the one mail.
LOGIN_REQUIRED = 530
ADDRESS = re.compile(r"[\w+'-]+(\.[\w+'-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII)


class MailError(InputError):
    """A mail was not sent."""


class MailRefusedError(MailError):
    """The server turned down this one mail for good. Others may still go, and trying it again will not help."""


class MailInDoubtError(MailError):
    """The server was handed the mail and never answered. Trying again might deliver it twice."""


class _Plain(smtplib.SMTP):
    handed_over = False

    def getreply(self) -> tuple[int, bytes]:
        code, reply = super().getreply()
        # 354 asks for the text, and the next reply says whether it was taken.
        self.handed_over = code == 354
        if self.sock:
            self.sock.settimeout(ACCEPTANCE_SECONDS if self.handed_over else TIMEOUT_SECONDS)
        return code, reply


class _Encrypted(_Plain, smtplib.SMTP_SSL):
    pass


def compose(to: str, subject: str, body: str) -> EmailMessage:
    """A plain-text mail to one address. A line break in the subject becomes a space."""
    if not ADDRESS.fullmatch(to):
        raise MailRefusedError(Message("mail.bad_address", address=to))
    message = EmailMessage()
    # The library would decode =?utf-8?q?=0A?= into a line break, and send what follows as a header of its own.
    message["To"], message["Subject"] = to, " ".join(subject.split()).replace("=?", "= ?")
    # Some campus servers still carry only seven bits.
    message.set_content(body, cte="base64")
    return message


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    sender: str
    implicit_tls: bool = False
    user: str = ""
    password: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls) -> "MailServer | None":
        """None where no server is set."""
        url = os.environ.get(SERVER, "").strip()
        return cls.parse(url, os.environ.get(SENDER, "").strip()) if url else None

    @classmethod
    def parse(cls, url: str, sender: str) -> "MailServer":
        """From `smtp://user:password@host:587` or `smtps://...`. No error repeats the URL, for its password."""
        try:
            parts = urlsplit(url)
            port = parts.port or PORTS[parts.scheme]
        except (ValueError, KeyError):
            raise InputError(Message("mail.bad_url")) from None
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        left_over = parts.path.strip("/") or parts.query or parts.fragment
        if parts.scheme not in PORTS or not parts.hostname or left_over or not (user + password).isascii():
            raise InputError(Message("mail.bad_url"))
        if not sender.isprintable() or not ADDRESS.fullmatch(parseaddr(sender)[1]):
            raise InputError(Message("mail.bad_sender"))
        return cls(parts.hostname, port, sender, parts.scheme == "smtps", user, password)

    def send(self, message: EmailMessage) -> None:
        """Raises `MailError`. The message gains the From, Date and Message-ID that it lacks."""
        domain = parseaddr(self.sender)[1].partition("@")[2]
        usual = {"From": self.sender, "Date": formatdate(localtime=True), "Message-ID": make_msgid(domain=domain)}
        for name in (name for name in usual if name not in message):
            message[name] = usual[name]
        try:
            self._deliver(message)
        except smtplib.SMTPAuthenticationError:
            raise MailError(Message("mail.bad_login", host=self.host)) from None
        except ssl.SSLCertVerificationError as error:
            raise MailError(Message("mail.bad_certificate", host=self.host, why=error.verify_message)) from None
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(message, *next(iter(error.recipients.values()))) from None
        except smtplib.SMTPDataError as error:
            raise _refusal(message, error.smtp_code, error.smtp_error) from None
        except (OSError, UnicodeError) as error:
            raise MailError(Message("mail.failed", host=self.host, port=str(self.port), why=str(error))) from None

    def _deliver(self, message: EmailMessage) -> None:
        connection = (
            _Encrypted(self.host, self.port, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context())
            if self.implicit_tls
            else _Plain(self.host, self.port, timeout=TIMEOUT_SECONDS)
        )
        with closing(connection):
            connection.ehlo_or_helo_if_needed()
            if not self.implicit_tls and connection.has_extn("starttls"):
                connection.starttls(context=ssl.create_default_context())
            if self.user:
                if not isinstance(connection.sock, ssl.SSLSocket):
                    raise MailError(Message("mail.no_tls", host=self.host))
                connection.login(self.user, self.password)
            try:
                connection.send_message(message)
            except OSError:
                if connection.handed_over:
                    raise MailInDoubtError(Message("mail.in_doubt", address=str(message["To"]))) from None
                raise
            # The mail has been accepted, and a failed goodbye must not have it sent again.
            with suppress(OSError):
                connection.quit()


def _refusal(message: EmailMessage, code: int, reply: bytes | str) -> MailError:
    """Codes from 500 are final; those under it mean "try later"."""
    why = f"{code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}"
    kind = MailRefusedError if code >= 500 and code != LOGIN_REQUIRED else MailError
    return kind(Message("mail.refused", address=str(message["To"]), why=why))
