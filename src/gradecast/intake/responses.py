"""Lesson evaluations, plain or as 问卷星 exports them, and the teachers' mail addresses."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from gradecast.intake import response_columns as columns
from gradecast.intake.cells import translate
from gradecast.intake.formats import Source
from gradecast.intake.grid import ROW, SPACES
from gradecast.intake.identifiers import read_identifiers
from gradecast.intake.lessons import order_lessons
from gradecast.intake.problems import Problems
from gradecast.intake.response_scores import Meanings, choices_on, find_bounds, parse_bounds
from gradecast.intake.rows import fill_groups
from gradecast.intake.tables import UserTable, read_table
from gradecast.intake.vocabulary import Vocabulary, header_key, load_words, plain
from gradecast.messages import InputError, Message
from gradecast.records.questionnaire import CLASS, NO_PROBLEM, Questionnaire, Responses, score_column
from gradecast.records.settings import Settings

# Between the topics that one student ticked. Commas are left alone, since a topic may hold one.
BETWEEN_TOPICS = "┋"
TOPIC = rf"[^{BETWEEN_TOPICS};；|\n]+"
# The longest course evaluations have some fifty items.
MOST_ITEMS = 200
# Merged cells leave most of a column blank. Fewer blanks are unanswered, and must not go to the teacher above.
MERGED_BLANKS = 0.7


@dataclass(frozen=True)
class Layout:
    """What the user says of a file. `given` is the teacher or course of one that names none."""

    columns: Mapping[str, str] = field(default_factory=dict)
    given: Mapping[str, str] = field(default_factory=dict)
    items: Sequence[str] = ()
    reverse: Sequence[str] = ()
    options: Sequence[str] = ()
    scale: str | None = None
    best: float | None = None
    sheet: str | None = None
    own_form: bool = False


def read_responses(
    source: Source, form: Questionnaire, layout: Layout, settings: Settings
) -> tuple[Responses, list[Message]]:
    """The answers, under a questionnaire of the file's own items and scale; and notes on how it was read."""
    vocabulary = Vocabulary(settings.words)
    if isinstance(source, pl.DataFrame):
        source = source.with_columns(pl.col(pl.List(pl.String)).list.join(BETWEEN_TOPICS))
    wanted = [*layout.columns.values(), *layout.items, *load_words("responses")["survey_headers"]]
    table = read_table(source, [*wanted, *_headers(vocabulary, *CLASS, "course_name")], settings, layout.sheet)
    named = columns.named_columns(table, layout.items, "items")
    if layout.own_form and not named:
        named = [name for name in table.columns if columns.listed_item(name, form)]
    roles = columns.find_roles(table, columns.ROLES, layout.columns, vocabulary, named or _only_scores(table, layout))
    places = {role: table.columns[name].index for role, name in roles.items()}
    places |= {f"item {name}": column.index for name, column in table.columns.items()}
    problems = Problems([(table.sheet, places)])
    rows = order_lessons(_whose(table, roles, layout.given, problems), vocabulary, problems)
    items = _items(table, named or columns.possible_items(table, roles.values(), vocabulary), form, layout)
    scores, choices = _scores(table, items, form, layout, problems)
    turned = columns.named_columns(table, layout.reverse, "reverse")
    if strangers := [name for name in turned if name not in items]:
        raise InputError(Message("responses.reversed_no_item", names=strangers))
    form = replace(form, items=[columns.as_item(name, form, name in turned) for name in items], choices=choices)
    names = rows.select("course", "course_name").drop_nulls().group_by("course").min()
    author = pl.coalesce(pl.col("student").rank("dense").cast(pl.Int64), -pl.col(ROW).cast(pl.Int64))
    rows = rows.select(*CLASS, "lesson", "turn", *_said(rows, table, form), author=author).hstack(scores)
    notes = [*table.notes, Message("responses.read_as", count=len(items), low=form.low, high=form.high)]
    if turned := [item.code for item in form.items if item.reversed]:
        notes.append(Message("responses.turned", names=turned))
    if unused := [name for name in table.columns if name not in (*items, *roles.values())]:
        notes.append(Message("responses.unused", names=unused))
    return Responses(rows, form, dict(names.rows())), notes


def read_addresses(source: Source, settings: Settings) -> dict[str, str]:
    """Each teacher's address, under their name, their number, and both together as the responses may have them."""
    vocabulary = Vocabulary(settings.words)
    table = read_table(source, [*_headers(vocabulary, "teacher"), "email", "邮箱"], settings)
    roles = columns.find_roles(table, ("teacher_id", "teacher", "name", "email"), {}, vocabulary)
    roles |= {"teacher": roles["name"]} if "name" in roles and "teacher" not in roles else {}
    if "email" not in roles or not {"teacher", "teacher_id"} & set(roles):
        raise InputError(Message("responses.bad_addresses", place=table.sheet.place(), found=list(table.columns)))
    rows, problems = _texts(table, roles, ("teacher_id", "teacher", "email")), Problems([(table.sheet, {})])
    rows = rows.with_columns(read_identifiers(rows, role, problems) for role in ("teacher", "teacher_id"))
    problems.raise_any()
    keyed = pl.concat(rows.select(key=key, email="email") for key in ("teacher", "teacher_id", _name_and_number()))
    # Namesakes come out with both addresses, which no mail is sent to.
    email = pl.col("email").str.normalize("NFKC").unique().sort().str.join(", ")
    return dict(keyed.drop_nulls().group_by("key").agg(email).rows())


def _headers(vocabulary: Vocabulary, *roles: str) -> list[str]:
    return [header for role in roles for rank in vocabulary.headers[role] for header in rank]


def _name_and_number() -> pl.Expr:
    return pl.format("{} ({})", "teacher", "teacher_id")


def _texts(table: UserTable, roles: Mapping[str, str], wanted: Sequence[str]) -> pl.DataFrame:
    found = {}
    for role, name in roles.items():
        cells = table.cells[name].cast(pl.String)
        different = cells.drop_nulls().unique()
        found[role] = cells.replace(different, table.reader.words(different)) if len(different) else cells
    rows = pl.DataFrame({ROW: table.rows, **found}).with_columns(block=0)
    return rows.with_columns(pl.lit(None, pl.String).alias(role) for role in wanted if role not in found)


def _whose(table: UserTable, roles: Mapping[str, str], given: Mapping[str, str], problems: Problems) -> pl.DataFrame:
    """The roles' cells, with a teacher and a course in every row."""
    rows = _texts(table, roles, columns.ROLES)
    for role, stand_in in (("teacher", "teacher_id"), ("course", "course_name")):
        if role not in roles and stand_in in roles:
            rows = rows.with_columns(pl.col(stand_in).alias(role), pl.lit(None, pl.String).alias(stand_in))
        elif role not in roles and role in given:
            rows = rows.with_columns(pl.lit(given[role]).alias(role))
        elif role not in roles:
            what, found = Message(f"responses.role_{role}"), [name[:30] for name in table.columns][:30]
            problems.add(Message("responses.no_role", place=table.sheet.place(), what=what, role=role, found=found))
        if role in given and (role in roles or stand_in in roles):
            problems.add(Message("responses.given_twice", role=role, header=roles.get(role) or roles[stand_in]))
    problems.raise_any()
    for role in (*CLASS, "teacher_id", "term", "lesson"):
        if rows[role].null_count() > MERGED_BLANKS * rows.height and not columns.is_survey(table):
            rows = fill_groups(rows, role)
    rows = rows.with_columns(read_identifiers(rows, role, problems) for role in (*CLASS, "teacher_id"))
    for role in CLASS:
        problems.cells(rows.filter(pl.col(role).is_null()), role, "intake.blank_key", what=Message(f"role.{role}"))
    problems.raise_any()
    namesakes = pl.col("teacher_id").drop_nulls().n_unique().over("teacher") > 1
    return rows.with_columns(teacher=pl.coalesce(pl.when(namesakes).then(_name_and_number()), "teacher"))


def _meanings(table: UserTable, name: str, layout: Layout) -> Meanings:
    return Meanings.of(table.cells[name].cast(pl.String), table.reader.blanks | _skipped(table), layout.options)


def _skipped(table: UserTable) -> set[str]:
    words = load_words("responses")
    return {*words["skipped"], *(words["skipped_numbers"] if columns.is_survey(table) else ())}


def _only_scores(table: UserTable, layout: Layout) -> list[str]:
    """Items that read like a request for comments, as 教师能听取学生的意见 does."""
    exact, loose = load_words("responses")["roles"]["comment"]
    alike = [n for n in table.columns if re.search(loose, header_key(n)) and not re.search(exact, header_key(n))]
    return [
        name
        for name in alike
        if (read := _meanings(table, name, layout)).are_scores(table.cells[name]) and not read.unread
    ]


def _items(table: UserTable, names: Sequence[str], form: Questionnaire, layout: Layout) -> dict[str, Meanings]:
    """Those of the columns that were named, are in the questionnaire, or mostly hold scores."""
    if len(layout.options) == 1 or len(set(map(plain, layout.options))) < len(layout.options):
        raise InputError(Message("responses.bad_options"))
    items = {}
    for name in names:
        meanings = _meanings(table, name, layout)
        # A column in which even one option is known is an item, whose other options must be asked about.
        has_options = bool(meanings.words) and len(meanings.unread) < 10
        if layout.items or columns.listed_item(name, form) or has_options or meanings.are_scores(table.cells[name]):
            items[name] = meanings
    if not 0 < len(items) <= MOST_ITEMS:
        raise InputError(Message("responses.no_items", place=table.sheet.place(), most=MOST_ITEMS))
    return items


def _scores(
    table: UserTable, items: Mapping[str, Meanings], form: Questionnaire, layout: Layout, problems: Problems
) -> tuple[list[pl.Series], Sequence[float]]:
    place, cells = table.sheet.place(), {name: table.cells[name].cast(pl.String) for name in items}

    def complain(name: str, texts: Sequence[str], code: str, **params: object) -> None:
        if texts:
            rows = pl.DataFrame({ROW: table.rows, "cell": cells[name]}).filter(pl.col("cell").is_in(texts))
            problems.cells(rows.with_columns(block=0), f"item {name}", code, "cell", column=name, **params)

    for name, meanings in items.items():
        complain(name, meanings.unread, "responses.unread")
        if rivals := meanings.rival_words():
            problems.add(Message("responses.rival_words", place=place, words=rivals))
    problems.raise_any()
    numbers = {number for meanings in items.values() for number in meanings.numbers.values()}
    levels = (len(layout.options) or 5) if any(meanings.words for meanings in items.values()) else 0
    bounds = parse_bounds(layout.scale) if layout.scale else find_bounds(numbers, form, layout.own_form, levels)
    if bounds is None:
        problems.add(Message("responses.which_scale", place=place, least=min(numbers), most=max(numbers)))
    # 问卷星 may export an option's position, and the first option is often the best. Positions count 1, 2, 3.
    are_choices = numbers <= set(form.choices) - {1} and bounds == (form.low, form.high) and form.low != 1
    if columns.is_survey(table) and numbers and not are_choices and min(numbers) > 0 and layout.best is None:
        problems.add(Message("responses.which_best", place=place, most=bounds[1] if bounds else max(numbers)))
    if bounds is None or problems.found:
        raise InputError(*problems.found)
    low, high = bounds
    if layout.best not in (None, low, high):
        raise InputError(Message("responses.bad_best", low=low, high=high))
    for name, meanings in items.items():
        outside = [text for text, number in meanings.numbers.items() if not low <= number <= high]
        complain(name, outside, "responses.outside", low=low, high=high)
    problems.raise_any()
    scores = [
        meanings.scores(cells[name], low, high, layout.best == low).alias(score_column(number))
        for number, (name, meanings) in enumerate(items.items())
    ]
    return scores, choices_on(low, high, {score for column in scores for score in column.drop_nulls().unique()}, form)


def _said(rows: pl.DataFrame, table: UserTable, form: Questionnaire) -> list[pl.Series]:
    """The main difficulty, the topics and the comment."""
    words, skipped = load_words("responses"), _skipped(table)
    nothing = {*words["no_problem"], *skipped}
    known = dict.fromkeys(map(header_key, words["no_problem"]), NO_PROBLEM)
    known |= {header_key(text): p.code for p in form.problems for text in (p.code, p.zh, p.en) if text}

    def problem(text: str) -> str | None:
        # 问卷星 puts what was typed after "other" in 〖〗.
        text = text.partition("〖")[0].strip()
        # An option's number does not say which difficulty it stands for, or whether it is "none".
        unusable = plain(text) in skipped or (text.isdigit() and columns.is_survey(table))
        return None if unusable else known.get(header_key(text), text or None)

    def said(text: str) -> str | None:
        return None if plain(text) in nothing else text

    ticks = translate(rows["topics"], said, pl.String).str.extract_all(TOPIC)
    return [
        translate(rows["problem"], problem, pl.String),
        ticks.list.eval(pl.element().str.strip_chars(SPACES).replace("", None)).list.drop_nulls().list.unique(),
        translate(rows["comment"], said, pl.String),
    ]
