"""Association rules in a transcript, a table or a basket file."""

import re
from collections.abc import Sequence
from typing import Any, Unpack

from gradecast.api.options import Context, Names, Options, as_list, one_of, read_term
from gradecast.api.result import Result
from gradecast.api.sources import Grades, Loaded
from gradecast.api.tables import OpenTable
from gradecast.forecasting.course_rules import OUTCOMES, CourseRules, course_rules
from gradecast.intake.basket_files import looks_like_baskets, read_baskets
from gradecast.intake.formats import Source, read_grids, source_files
from gradecast.intake.headers import find_blocks
from gradecast.intake.vocabulary import Vocabulary
from gradecast.lab.columns import omitted_by_header
from gradecast.lab.table_rules import Wanted, table_rules
from gradecast.messages import LANGUAGES, InputError, Message
from gradecast.records.transcript import Transcript
from gradecast.reports.rules_report import course_rules_report, rules_report
from gradecast.rules.associations import Search
from gradecast.rules.findings import Findings, basket_rules

KINDS = ("transcript", "table", "baskets")


def association_rules(
    source: Grades,
    *,
    then: str | None = None,
    support: float = Search.support,
    confidence: float = Search.confidence,
    max_size: int = Search.max_size,
    prune: bool = True,
    cuts: str | Sequence[float] = (),
    same_term: bool = False,
    inputs: Names = None,
    kind: str | None = None,
    term: str | None = None,
    sheet: str | None = None,
    blanks: Names = None,
    **options: Unpack[Options],
) -> Result[CourseRules] | Result[Findings]:
    """Rules with their support, confidence and lift, less the redundant and the chance ones.

    `then` is what must follow: a course, a column or an item, perhaps with a value, as in `Calculus II=fail` or
    `final<60`. `kind` says what the source is, where that is not to be told from the file.
    """
    context, search, starts = Context.of(options), Search(support, confidence, max_size, prune), _read_cuts(cuts)
    kind = one_of("kind", kind, KINDS) or ("table" if inputs or sheet else "transcript" if term else None)
    single = None if kind == "transcript" else _single(source)
    if single is None and kind in ("table", "baskets"):
        raise InputError(Message("rules.one_file"))
    if single is not None:
        kind = kind or _kind_of(single, context)
        if kind == "table":
            return _of_table(single, context, search, then, inputs, starts, sheet, blanks)
        if kind == "baskets":
            found = basket_rules(read_baskets(read_grids(single, context.settings.encoding)[0]), search, then)
            return Result(found, rules_report, context.lang, context.notes, tuple(source_files(single)))
    loaded = Loaded.of(source, context, term and read_term(term))
    context.progress(Message("rules.stage_mining"), 0, 1)
    course, outcomes = _course_and_outcomes(then, loaded) if then else (None, OUTCOMES)
    return loaded.result(
        course_rules(loaded.transcript, search, course, outcomes, starts, same_term), course_rules_report
    )


def _single(source: Grades) -> Source | None:
    """The one file or data frame that was given. Several can only be a transcript."""
    if isinstance(source, Result | Transcript):
        return None
    given: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    given = source_files(source) if len(given) == 1 and source_files(source) else given
    return given[0] if len(given) == 1 else None


def _kind_of(source: Source, context: Context) -> str:
    """A file that names courses and their marks is a transcript even where it is a faulty one."""
    settings = context.settings
    grids, vocabulary = read_grids(source, settings.encoding), Vocabulary(settings.words)
    of_coursework = Vocabulary(settings.words, "in_term").roles_of
    for block in (block for grid in grids for block in find_blocks(grid, vocabulary.roles_of)):
        roles = {role for column in block.columns for text in column.readings for role in vocabulary.roles_of(text)}
        roles |= set(settings.columns)
        if any("item" in of_coursework(column.header) for column in block.columns):
            continue
        if "student" in roles and roles & {"course", "course_name"} and roles & {"grade", "hundred_point_grade"}:
            return "transcript"
    if looks_like_baskets(grids[0]):
        return "baskets"
    try:
        Loaded.of(source, context)
    except InputError:
        return "table"
    return "transcript"


def _course_and_outcomes(then: str, loaded: Loaded) -> tuple[str, Sequence[str]]:
    wanted, vocabulary = Wanted.parse(then), Vocabulary(loaded.context.settings.words)
    course = loaded.transcript.find_course(wanted.column)
    if not wanted.sign:
        return course, OUTCOMES
    under_the_pass_mark = (wanted.sign, wanted.value) == ("<", f"{loaded.transcript.scale.pass_mark:g}")
    words = {Message(f"rules.typed_{name}").text(lang): name for name in OUTCOMES for lang in LANGUAGES}
    if under_the_pass_mark or (wanted.sign == "=" and vocabulary.grades.get(wanted.value) == "fail"):
        return course, ["fail"]
    if wanted.sign != "=" or wanted.value.casefold() not in words:
        raise InputError(Message("rules.bad_course_outcome", course=wanted.column))
    return course, [words[wanted.value.casefold()]]


def _of_table(
    source: Source,
    context: Context,
    search: Search,
    then: str | None,
    inputs: Names,
    cuts: Sequence[float],
    sheet: str | None,
    blanks: Names,
) -> Result[Findings]:
    wanted = Wanted.parse(then) if then else None
    opened = OpenTable.of(source, [*as_list(inputs), *([wanted.column] if wanted else [])], context, sheet, blanks)
    table, named = opened.table, opened.find_all(inputs, "inputs")
    if then and wanted:
        # A header may itself hold a sign.
        wanted = Wanted(table.find(then)) if table.find(then) in table.columns else wanted
        wanted = Wanted(table.find(wanted.column), wanted.sign, wanted.value)
        opened.find_all([wanted.column], "then")
    names = [*(named or table.columns), *([wanted.column] if wanted else [])]
    unread = [name for name in names if not named and omitted_by_header(table.cells[name])]
    typed = table.typed(names, words=unread)
    context.progress(Message("rules.stage_mining"), 0, 1)
    with opened.naming_the_file():
        found = table_rules(typed, search, wanted, named, cuts)
    return opened.result(found, rules_report)


def _read_cuts(cuts: str | Sequence[float]) -> list[float]:
    if not isinstance(cuts, str):
        return list(cuts)
    if not all(re.fullmatch(r"-?\d+(\.\d+)?", cut) for cut in as_list(cuts)):
        raise InputError(Message("rules.bad_cuts", cuts=cuts))
    return list(map(float, as_list(cuts)))
