"""Surprises after the exam."""

from typing import Unpack

from gradecast.api.options import Context, Options, check_seed, read_term
from gradecast.api.result import Result
from gradecast.api.sources import Grades, Loaded
from gradecast.forecasting.forecast import Scope
from gradecast.forecasting.surprises import Surprises, find_surprises, term_to_review
from gradecast.intake.formats import Sources
from gradecast.nets import one_thread
from gradecast.reports.surprises_report import surprises_report


def surprises(
    grades: Grades,
    *,
    term: str | None = None,
    register: Sources | None = None,
    course: str | None = None,
    cohort: str | None = None,
    college: str | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Surprises]:
    """Students far outside their range, coursework far above the exam, and classes below expectation.

    `course`, `cohort` and `college` narrow the lists; a student is still set against their whole class.
    """
    context, term, seed = Context.of(options), term and read_term(term), check_seed(seed)
    loaded = Loaded.of(grades, context).with_register(register)
    transcript = loaded.transcript
    term, scope = term_to_review(transcript, term), Scope(course and transcript.find_course(course), cohort, college)
    shares = None
    with one_thread():
        found = find_surprises(transcript, term, scope, context.settings, seed, context.progress, shares)
    return loaded.result(found, surprises_report)
