"""Lesson evaluation: the analysis, a report for each teacher, and their mail."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from gradecast.api.options import Context, Names, Options, as_list, check_seed
from gradecast.api.result import Result
from gradecast.api.samples import made_folder
from gradecast.feedback.evaluation import Evaluation, evaluate
from gradecast.feedback.forms import Measures, load_measures, load_questionnaire
from gradecast.intake.formats import Source, source_files
from gradecast.intake.responses import Layout, read_addresses, read_responses
from gradecast.messages import InputError, Message
from gradecast.records.questionnaire import Questionnaire, Responses
from gradecast.reports.feedback_report import feedback_report
from gradecast.reports.feedback_texts import teacher_mail
from gradecast.reports.files import check_targets, write_files
from gradecast.reports.forms import writer
from gradecast.reports.mail import MailError, MailInDoubtError, MailRefusedError, MailServer, compose
from gradecast.reports.teacher_report import file_names, teacher_report


def evaluate_lessons(
    responses: Source,
    *,
    items: Names = None,
    reverse: Names = None,
    options: Names = None,
    best: float | None = None,
    teacher: str | None = None,
    course: str | None = None,
    sheet: str | None = None,
    questionnaire: str | os.PathLike[str] | Questionnaire | None = None,
    measures: str | os.PathLike[str] | Measures | None = None,
    seed: int = 0,
    **shared: Unpack[Options],
) -> Result[Evaluation]:
    """Each class's weak items, the problems behind them and measures to try. Nothing is written or sent.

    `options` are the answers' words from worst to best, and `best` is the end of the scale that means "agree".
    `teacher` and `course` are for a file that names none.
    """
    # The settings file's scale and columns are those of marks, and say nothing of a questionnaire.
    context, scale = Context.of(shared), shared.get("scale")
    form = load_questionnaire(questionnaire)
    layout = Layout(
        columns=shared.get("columns") or {},
        given={role: text for role, text in (("teacher", teacher), ("course", course)) if text},
        items=as_list(items) if isinstance(items, str) else items or (),
        reverse=as_list(reverse) if isinstance(reverse, str) else reverse or (),
        options=as_list(options),
        scale=context.settings.marks.scale if scale else None,
        best=best,
        sheet=sheet,
        own_form=questionnaire is not None,
    )
    context.progress(Message("forecast.stage_reading"), 0, 1)
    answers, notes = read_responses(responses, form, layout, context.settings)
    context.progress(Message("feedback.stage_analysing"), 0, 1)
    evaluation = evaluate_answers(answers, load_measures(measures, form, answers.questionnaire), seed)
    return Result(evaluation, feedback_report, context.lang, (*notes, *context.notes), tuple(source_files(responses)))


def evaluate_answers(answers: Responses, measures: Measures, seed: int = 0) -> Evaluation:
    """The same analysis, of answers that were collected under their questionnaire and need no reading."""
    return evaluate(answers, measures, check_seed(seed))


def save_teacher_reports(result: Result[Evaluation], folder: str | os.PathLike[str]) -> dict[str, Path]:
    """Write each teacher's own report into `folder`, and give the files by teacher."""
    parts = result.details.by_teacher()
    paths = {teacher: Path(folder, name) for teacher, name in file_names(parts).items()}
    made_folder(folder)
    check_targets(paths.values(), result.inputs)
    own = replace(result, present=teacher_report, input_notes=())
    write_files({path: writer(replace(own, details=parts[teacher]).report, path) for teacher, path in paths.items()})
    return paths


def mail_teachers(
    result: Result[Evaluation],
    addresses: Source | Mapping[str, str],
    *,
    server: MailServer | None = None,
    **shared: Unpack[Options],
) -> dict[str, str | None]:
    """Mail each teacher who has an address, and give the address used for each teacher, or None.

    Every mail is made before the first is sent. If some cannot go, the error says whose did.
    """
    context, server = Context.of(shared), server or MailServer.from_environment()
    if server is None:
        raise InputError(Message("mail.no_server"))
    known = addresses if isinstance(addresses, Mapping) else read_addresses(addresses, context.settings)
    parts, words = result.details.by_teacher(), result.report.words
    mails, faults = {}, list[Message]()
    for teacher in (teacher for teacher in parts if teacher in known):
        subject, body = teacher_mail(parts[teacher], teacher, words)
        warning = words("report.simulated") + "\n\n" if result.report.simulated else ""
        try:
            mails[teacher] = compose(known[teacher], subject, warning + body)
        except MailRefusedError:
            faults.append(Message("feedback.bad_address", teacher=teacher, address=known[teacher]))
    if faults or not mails:
        raise InputError(*faults or [Message("feedback.no_addresses", ours=list(parts)[:3], theirs=sorted(known)[:3])])
    sent, doubtful = list[str](), None
    for teacher, mail in mails.items():
        context.progress(Message("feedback.stage_mailing"), len(sent), len(mails))
        try:
            server.send(mail)
            sent.append(teacher)
        except MailError as error:
            faults += error.problems
            # It may have arrived, and is not to be named for sending again.
            doubtful = teacher if isinstance(error, MailInDoubtError) else None
            if not isinstance(error, MailRefusedError):
                break
    if faults:
        unsent = [teacher for teacher in mails if teacher not in (*sent, doubtful)]
        raise MailError(*faults, *[Message("feedback.partly_sent", count=len(sent), unsent=unsent)] * bool(sent))
    return {teacher: known.get(teacher) for teacher in parts}
