"""The links at the top of every page, by role."""

from gradecast.web.accounts.models import ADVISERS, OFFICE, RESEARCHER, STUDENT, TEACHER, Account


def menu(account: Account) -> list[str]:
    """The names of the pages, each of which is worded as `menu.NAME`."""
    role = account.role
    shown = {
        "home": role != RESEARCHER,
        "students": role in ADVISERS,
        "cases": role in ADVISERS,
        "runs": role in ADVISERS,
        "classes": account.teaches and role != TEACHER,
        "in_term": account.runs_the_site,
        "electives": role in (*ADVISERS, STUDENT),
        "feedback": role in (OFFICE, STUDENT) or account.teaches,
        "imports": account.runs_the_site,
        "accounts": role == OFFICE,
        "settings": account.runs_the_site,
        "lab": role in (OFFICE, TEACHER, RESEARCHER),
    }
    return [name for name, wanted in shown.items() if wanted]
