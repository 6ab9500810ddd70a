"""A real mail server on the loopback address, which keeps what it is sent."""

import email
import email.policy
import socket
from contextlib import contextmanager

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

REFUSALS = {"gone": "550 No such user", "busy": "450 Try later", "locked": "530 Authentication required"}


class Inbox:
    """Mail to gone@ is refused for good, to busy@ for now, and to locked@ without a login. Mail to mute@ is kept,
    and the line then cut. The one right password is p/ss.
    """

    def __init__(self, port):
        self.port, self.mails, self.encrypted, self.logins = port, [], [], []

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if refusal := REFUSALS.get(address.partition("@")[0]):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.encrypted.append(server.transport.get_extra_info("ssl_object") is not None)
        if envelope.rcpt_tos[0].startswith("mute@"):
            server.transport.close()
        return "250 OK"

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=given.password == b"p/ss", handled=False)


@contextmanager
def mail_server(**options):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        inbox = Inbox(spare.getsockname()[1])
    server = Controller(
        inbox, "127.0.0.1", inbox.port, authenticator=inbox.authenticate, auth_require_tls=False, **options
    )
    server.start()
    try:
        yield inbox
    finally:
        server.stop()
