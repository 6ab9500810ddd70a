"""The courses that go with one course."""

from gradecast.forecasting.related_courses import Related
from gradecast.messages import Message
from gradecast.reports.listing import Listing
from gradecast.reports.names import title_of, with_course
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words

SHOWN = ("course", "course_name", "students", "high_confidence", "low_confidence", "support", "confidence", "lift")


def related_report(related: Related, words: Words) -> Report:
    transcript, course = related.transcript, title_of(related.course, related.transcript)
    styles: dict[str, Style] = dict.fromkeys(("support", "confidence", "high_confidence", "low_confidence"), "percent")
    table = Table("related", with_course(related.courses, transcript), styles | {"lift": 2})
    headline = [
        Message(
            "forecast.related_first",
            other=title_of(row["course"], transcript),
            course=course,
            low=row["low_confidence"],
            high=row["high_confidence"],
        )
        for row in related.courses.head(1).iter_rows(named=True)
    ]
    section = (Listing(table, SHOWN), words("forecast.related_hint"), words("forecast.related_none", course=course))
    return Report(
        title=words("forecast.related_title", course=course),
        words=words,
        headline=headline,
        notes=related.notes,
        summary={"course": related.course, "students": related.students},
        tables=[table],
        template="lists.html",
        page=lambda: {"sections": [section]},
    )
