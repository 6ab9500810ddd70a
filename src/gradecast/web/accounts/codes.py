"""One-time codes, with which a person chooses their password. Only a code's digest is stored."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.db import connection, transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from gradecast.messages import InputError, Message
from gradecast.web.accounts.models import OFFICE, Account, Role, School, Token, username_of

# No letter here is mistaken for another, or for a digit. Twelve of them hold 59 bits.
ALPHABET, LENGTH = "23456789abcdefghjkmnpqrstuvwxyz", 12
VALID = timedelta(days=30)


def new_code() -> str:
    number = secrets.randbelow(len(ALPHABET) ** LENGTH)
    letters = "".join(ALPHABET[number // len(ALPHABET) ** place % len(ALPHABET)] for place in range(LENGTH))
    return "-".join(re.findall("....", letters)).upper()


def digest(code: str) -> str:
    return hashlib.sha256(re.sub(r"[\W_]", "", username_of(code)).encode()).hexdigest()


def no_password() -> str:
    """Django's mark of an unusable password. Being new, it also ends the account's sessions."""
    return f"!{secrets.token_hex(16)}"


@transaction.atomic
def reset_access(accounts: Sequence[Account]) -> list[str]:
    """Each loses their password, sessions, tokens and lock-out, and gets the code that is returned."""
    codes = [new_code() for _ in accounts]
    expires = connection.ops.adapt_datetimefield_value(timezone.now() + VALID)
    # The ORM's bulk update would hold the database for many seconds with a university's students.
    with connection.cursor() as cursor:
        cursor.executemany(
            "UPDATE accounts_account SET code = %s, code_expires = %s, password = %s WHERE id = %s",
            [(digest(code), expires, no_password(), one.pk) for one, code in zip(accounts, codes, strict=True)],
        )
    Token.objects.filter(account__username__among=[account.username for account in accounts]).delete()
    AccessAttempt.objects.filter(username__among=[account.username for account in accounts]).delete()
    return codes


def set_password(account: Account, password: str) -> None:
    account.set_password(password)
    account.code, account.code_expires = "", None
    account.save()


class CodeBackend(ModelBackend):
    """Checking a code this way puts it under the same throttle as a password."""

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **given: Any
    ) -> Account | None:
        if not given.get("code"):
            return None
        valid = Account.objects.filter(is_active=True, code_expires__gt=timezone.now())
        return valid.filter(username=username, code=digest(given["code"])).first()


def setup_link() -> str | None:
    """A new link for making the first account, unless someone already runs the site."""
    code = "" if Account.objects.filter(role=OFFICE, college="", is_active=True).exists() else secrets.token_hex(16)
    School.objects.update(setup_code=code and digest(code))
    return f"{settings.PUBLIC_URL}{reverse('setup', args=[code])}" if code else None


@transaction.atomic
def let_in(username: str, **details: str | None) -> str:
    """The operator's way in: make or change an account, enable it, and give its new code."""
    username, given = username_of(username), {name: value for name, value in details.items() if value is not None}
    account = Account.objects.filter(username=username).first() or Account(username=username, password=no_password())
    vars(account).update(given, is_active=True)
    if account.role not in Role.values:
        raise InputError(Message("serve.needs_role", username=username, roles=Role.values))
    if not username or max(map(len, (username, *given.values()))) > 100:
        raise InputError(Message("serve.bad_username"))
    account.save()
    return reset_access([account])[0]
