from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from gradecast.web.accounts.models import STAFF
from gradecast.web.jobs import queue
from gradecast.web.jobs.models import Job
from gradecast.web.pages.visit import Visit, page


def _own(visit: Visit, number: int) -> Job:
    jobs = Job.objects.filter(owner=visit.account)
    if visit.account.runs_the_site:
        jobs |= Job.objects.exclude(task__startswith=queue.LAB)
    return get_object_or_404(jobs, pk=number)


@page(*STAFF, post=True)
def job(visit: Visit, number: int) -> HttpResponse:
    """Its progress, which a page also polls. A post cancels it."""
    found = _own(visit, number)
    if visit.posted:
        queue.cancel(found)
        return visit.redirect(found.back)
    if visit.request.headers.get("HX-Request"):
        if not found.active:
            return HttpResponse(headers={"HX-Refresh": "true"})
        return visit.render("jobs/progress.html", job=found)
    return visit.redirect(found.back) if found.state == queue.DONE else visit.render("jobs/job.html", job=found)
