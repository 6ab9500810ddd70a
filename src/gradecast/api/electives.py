"""Course ratings and each student's electives."""

from dataclasses import replace
from functools import partial
from typing import Unpack

import polars as pl

from gradecast.api.options import Context, Options, check_seed, read_term
from gradecast.api.result import Result
from gradecast.api.sources import Grades, Loaded
from gradecast.electives import ratings, recommendations
from gradecast.electives.advice import Curriculum, knowing_courses
from gradecast.electives.cautions import programme_cautions
from gradecast.electives.ratings import Ratings
from gradecast.electives.recommendations import Recommendations, Request
from gradecast.forecasting.history import History
from gradecast.forecasting.replay import Replay
from gradecast.forecasting.roster import find_roster
from gradecast.forecasting.rows import forecast_rows
from gradecast.intake import credit_requirements, offers, outcome_matrix
from gradecast.intake.formats import Sources, source_files
from gradecast.messages import InputError, Message
from gradecast.nets import one_thread
from gradecast.records.plans import PLAN, plan_for
from gradecast.records.terms import next_term
from gradecast.records.transcript import MARKS, Transcript
from gradecast.reports.rating_report import rating_report
from gradecast.reports.recommendation_report import recommendation_report

# Files, folders or data frames; or what `read_curriculum` made of them.
Tables = Sources | Curriculum


def read_matrix(matrix: Sources, **options: Unpack[Options]) -> pl.DataFrame:
    """A row for each plan, course and indicator, with its `support` from 0 to 1."""
    return outcome_matrix.read_matrix(matrix, Context.of(options).settings)


def read_offers(offered: Sources, **options: Unpack[Options]) -> pl.DataFrame:
    """A row for each course on offer, and each term, programme and cohort that it is confined to."""
    return offers.read_offers(offered, Context.of(options).settings)


def read_requirements(requirements: Sources, **options: Unpack[Options]) -> pl.DataFrame:
    """The `credits` that each plan requires in each `category`."""
    return credit_requirements.read_requirements(requirements, Context.of(options).settings)


def read_curriculum(
    grades: Grades,
    *,
    matrix: Tables | None = None,
    offered: Tables | None = None,
    requirements: Tables | None = None,
    **options: Unpack[Options],
) -> Curriculum:
    """The tables, with courses and programmes spelt as in the marks. The result can be given in place of any."""
    context = Context.of(options)
    return _with_curriculum(Loaded.of(grades, context), context, matrix, offered, requirements)[1]


def rate_courses(
    grades: Grades,
    *,
    matrix: Tables,
    register: Sources | None = None,
    offered: Tables | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Ratings]:
    """Each course's observed rating for each programme, and the net's from its outcomes, new courses included.

    With `offered`, also the outcomes that no course on offer supports.
    """
    context, seed = Context.of(options), check_seed(seed)
    loaded, curriculum = _with_curriculum(
        Loaded.of(grades, context).with_register(register), context, matrix, offered, None
    )
    on_offer = curriculum.offers if curriculum.offers.height else None
    with one_thread():
        details = ratings.rate_courses(loaded.transcript, curriculum.matrix, on_offer, seed, context.progress)
    notes = (*details.notes, *programme_cautions(loaded.transcript, [curriculum.matrix]))
    return loaded.result(replace(details, notes=notes), rating_report)


def recommend(
    grades: Grades,
    *,
    matrix: Tables | None = None,
    offered: Tables | None = None,
    requirements: Tables | None = None,
    register: Sources | None = None,
    roster: Sources | Transcript | None = None,
    term: str | None = None,
    top: int = 10,
    cohort: str | None = None,
    college: str | None = None,
    replay: int = 2,
    for_students: bool = False,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Recommendations]:
    """The `top` electives for each student in the coming term, with reasons, and the required courses that are due.

    `roster` holds the courses in progress. The last `replay` terms' lists are made again, to show how well they do.
    With `for_students`, the forecast has no say in which courses are listed, or in their order.
    """
    context, seed = Context.of(options), check_seed(seed)
    request = Request(term and read_term(term), top, cohort, college, replay, for_students)
    loaded = _with_roster(Loaded.of(grades, context).with_register(register), roster)
    loaded, curriculum = _with_curriculum(loaded, context, matrix, offered, requirements)
    forecaster = partial(_forecast, context, seed)
    with one_thread():
        details = recommendations.recommend(
            loaded.transcript, curriculum, request, context.settings, seed, context.progress, forecaster
        )
    return loaded.result(details, recommendation_report)


def _with_roster(loaded: Loaded, roster: Sources | Transcript | None) -> Loaded:
    """A roster's rows join the marks as courses in progress. One that names no term is of the next."""
    if roster is None:
        return loaded
    loaded, rows = loaded.with_roster(roster)
    transcript = loaded.transcript
    following = next_term(max(transcript.finished_terms or transcript.terms))
    marks = pl.concat([transcript.marks, rows.with_columns(pl.col("term").fill_null(following))])
    return replace(loaded, transcript=replace(transcript, marks=marks))


def _with_curriculum(
    loaded: Loaded, context: Context, matrix: Tables | None, offered: Tables | None, requirements: Tables | None
) -> tuple[Loaded, Curriculum]:
    """The offer list comes first, so that a matrix can name a new course that only the list has a code for."""
    transcript, files, tables = loaded.transcript, list(loaded.files), dict[str, pl.DataFrame | None]()
    for name, given, read in (
        ("offers", offered, offers.read_offers),
        ("matrix", matrix, outcome_matrix.read_matrix),
        ("requirements", requirements, credit_requirements.read_requirements),
    ):
        if given is None:
            continue
        if isinstance(given, Curriculum):
            table = getattr(given, name)
        else:
            table = read(given, context.settings, transcript)
            files += source_files(given)
        if table.height:
            transcript = transcript if name == "requirements" else knowing_courses(transcript, table)
            tables[name] = table if name == "offers" else _for_someone(table, transcript)
    return replace(loaded, transcript=transcript, files=tuple(files)), Curriculum.of(**tables)


def _for_someone(table: pl.DataFrame, transcript: Transcript) -> pl.DataFrame:
    """Where the marks name no programme, the only one of a table is everyone's. A table for nobody is refused."""
    ours, theirs = (rows["programme"].unique().sort() for rows in (transcript.students, table))
    if not ours.count() and len(theirs) == 1:
        return table.with_columns(programme=pl.lit(None, pl.String))
    plans = table.select(PLAN).unique().rows()
    if not any(plan_for(programme, None, plans) for programme in ours):
        code = "no_shared_programmes" if ours.count() else "programmes_needed"
        raise InputError(
            Message(f"electives.{code}", theirs=theirs[:5].to_list(), ours=ours.drop_nulls()[:5].to_list())
        )
    return table


def _forecast(
    context: Context, seed: int, transcript: Transcript, term: str, pairs: pl.DataFrame
) -> pl.DataFrame | None:
    """The pairs are no real roster, so the forecast reads no load or class size from them."""
    if not any(finished < term for finished in transcript.finished_terms):
        return None
    given = pl.concat([transcript.marks.clear(), pairs], how="diagonal").with_columns(
        attempt=pl.lit("first", MARKS["attempt"]), status=pl.lit("enrolled", MARKS["status"])
    )
    history = History.of(transcript, find_roster(transcript, term, given).rows)
    replay, last = Replay(history, seed, inferred=True), len(history.terms) - 1
    replay.prepare([last], context.progress)
    return forecast_rows(replay, last, transcript.scale, context.settings.risk)
