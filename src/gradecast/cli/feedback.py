"""`feedback`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gradecast
from gradecast.cli.jobs import job
from gradecast.cli.options import Seed, help_text, option
from gradecast.messages import InputError, Message

if TYPE_CHECKING:
    from gradecast import Result

READING = "panel_reading"


@job("scale", "pass_mark", "duplicates")
def feedback(
    responses: Annotated[Path, typer.Argument(help=help_text("feedback_responses"), metavar="RESPONSES")],
    reports: Annotated[Path | None, option("feedback_reports", metavar="DIR")] = None,
    mail: Annotated[Path | None, option("feedback_mail", metavar="ADDRESSES")] = None,
    questionnaire: Annotated[Path | None, option("feedback_questionnaire", metavar="FILE")] = None,
    measures: Annotated[Path | None, option("feedback_measures", metavar="FILE")] = None,
    seed: Seed = 0,
    items: Annotated[str | None, option("feedback_items", metavar="A,B", panel=READING)] = None,
    reverse: Annotated[str | None, option("feedback_reverse", metavar="A,B", panel=READING)] = None,
    scale: Annotated[str | None, option("feedback_scale", metavar="LOW-HIGH", panel=READING)] = None,
    best: Annotated[float | None, option("feedback_best", metavar="N", panel=READING)] = None,
    options: Annotated[str | None, option("feedback_options", metavar="WORST,...,BEST", panel=READING)] = None,
    teacher: Annotated[str | None, option("feedback_teacher", metavar="NAME", panel=READING)] = None,
    course: Annotated[str | None, option("feedback_course", metavar="NAME", panel=READING)] = None,
    sheet: Annotated[str | None, option("sheet", metavar="NAME", panel=READING)] = None,
    **shared: Any,
) -> "Result[Any]":
    layout: dict[str, Any] = {"items": items, "reverse": reverse, "scale": scale, "best": best, "options": options}
    layout |= {"teacher": teacher, "course": course, "sheet": sheet}
    result = gradecast.evaluate_lessons(
        responses, questionnaire=questionnaire, measures=measures, seed=seed, **layout, **shared
    )
    notes = []
    if reports:
        count = len(gradecast.save_teacher_reports(result, reports))
        notes.append(Message("feedback.reports_written", count=count, folder=str(reports)))
    if mail:
        from gradecast.reports.mail import MailError

        result = replace(result, inputs=(*result.inputs, mail))
        try:
            used = gradecast.mail_teachers(result, mail, **shared)
        except MailError as error:
            return _failing_once_saved(result, error)
        passed = [name for name, address in used.items() if address is None]
        notes.append(Message("feedback.mailed", count=len(used) - len(passed)))
        notes += [Message("feedback.not_mailed", teachers=passed)] if passed else []
    return replace(result, input_notes=(*result.input_notes, *notes))


def _failing_once_saved(result: "Result[Any]", error: InputError) -> "Result[Any]":
    """Running again just for the `-o` files would send some teachers their mail twice."""
    from gradecast.api.result import Result

    class Unmailed(Result[Any]):
        def save(self, *paths: Any, table: str | None = None) -> None:
            try:
                super().save(*paths, table=table)
            except InputError as unsaved:
                raise InputError(*error.problems, *unsaved.problems) from None
            raise error

    return Unmailed(result.details, result.present, result.lang, result.input_notes, result.inputs)


COMMANDS = (feedback,)
