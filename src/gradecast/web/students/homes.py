"""Each role's home, which opens with the answer to their question."""

from collections.abc import Callable

from django.http import HttpResponse

from gradecast.web.accounts.models import COUNSELLOR, EVERYONE, OFFICE, STUDENT, TEACHER
from gradecast.web.pages.visit import Visit, page
from gradecast.web.students.classes import classes_page
from gradecast.web.students.counsellor_home import counsellor_home
from gradecast.web.students.office_home import office_home
from gradecast.web.students.student import own_page

HOMES: dict[str, Callable[[Visit], HttpResponse]] = {
    OFFICE: office_home,
    COUNSELLOR: counsellor_home,
    TEACHER: classes_page,
    STUDENT: own_page,
}


@page(*EVERYONE, post=True)
def home(visit: Visit) -> HttpResponse:
    role = visit.account.role
    return HOMES[role](visit) if role in HOMES else visit.redirect("lab")
