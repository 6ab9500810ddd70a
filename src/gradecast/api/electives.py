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
from gradecast.intake.plan_tables import OWN_ROLES
from gradecast.messages import InputError, Message
from gradecast.nets import one_thread
from gradecast.records.plans import PLAN, plan_for
from gradecast.records.terms import next_term
from gradecast.records.transcript import MARKS, Transcript
from gradecast.reports.rating_report import rating_report
from gradecast.reports.recommendation_report import recommendation_report


def read_matrix(matrix: Sources, **options: Unpack[Options]) -> pl.DataFrame:
    """A row for each plan, course and indicator, with its `support` from 0 to 1."""
    return outcome_matrix.read_matrix(matrix, Context.of(options).settings)


def read_offers(offered: Sources, **options: Unpack[Options]) -> pl.DataFrame:
    """A row for each course on offer, and each term, programme and cohort that it is confined to."""
    return offers.read_offers(offered, Context.of(options).settings)


def read_requirements(requirements: Sources, **options: Unpack[Options]) -> pl.DataFrame:
    """The `credits` that each plan requires in each `category`."""
    return credit_requirements.read_requirements(requirements, Context.of(options).settings)


def rate_courses(
    grades: Grades,
    *,
    matrix: Sources,
    register: Sources | None = None,
    offered: Sources | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Ratings]:
    """Each course's observed rating for each programme, and the net's from its outcomes, new courses included.

    With `offered`, also the outcomes that no course on offer supports.
    """
    context, seed = Context.of(options), check_seed(seed)
    loaded, curriculum = _with_curriculum(_load(grades, context, register), context, matrix, offered, None)
    on_offer = None if offered is None else curriculum.offers
    with one_thread():
        details = ratings.rate_courses(loaded.transcript, curriculum.matrix, on_offer, seed, context.progress)
    notes = (*details.notes, *programme_cautions(loaded.transcript, [curriculum.matrix]))
    return loaded.result(replace(details, notes=notes), rating_report)


def recommend(
    grades: Grades,
    *,
    matrix: Sources | None = None,
    offered: Sources | None = None,
    requirements: Sources | None = None,
    register: Sources | None = None,
    roster: Sources | None = None,
    term: str | None = None,
    top: int = 10,
    cohort: str | None = None,
    college: str | None = None,
    replay: int = 2,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result[Recommendations]:
    """The `top` electives for each student in the coming term, with reasons, and the required courses that are due.

    `roster` holds the courses in progress. The last `replay` terms' lists are made again, to show how well they do.
    """
    context, seed = Context.of(options), check_seed(seed)
    request = Request(term and read_term(term), top, cohort, college, replay)
    loaded = _with_roster(_load(grades, context, register), roster)
    loaded, curriculum = _with_curriculum(loaded, context, matrix, offered, requirements)
    forecaster = partial(_forecast, context, seed)
    with one_thread():
        details = recommendations.recommend(
            loaded.transcript, curriculum, request, context.settings, seed, context.progress, forecaster
        )
    return loaded.result(details, recommendation_report)


def _load(grades: Grades, context: Context, register: Sources | None) -> Loaded:
    """The transcript's reader knows nothing of `--column seats=…`."""
    columns = {role: header for role, header in context.settings.columns.items() if role not in OWN_ROLES}
    return Loaded.of(grades, replace(context, settings=replace(context.settings, columns=columns))).with_register(
        register
    )


def _with_roster(loaded: Loaded, roster: Sources | None) -> Loaded:
    """A roster's rows join the marks as courses in progress. One that names no term is of the next."""
    if roster is None:
        return loaded
    loaded, rows = loaded.with_roster(roster)
    transcript = loaded.transcript
    following = next_term(max(transcript.finished_terms or transcript.terms))
    marks = pl.concat([transcript.marks, rows.with_columns(pl.col("term").fill_null(following))])
    return replace(loaded, transcript=replace(transcript, marks=marks))


def _with_curriculum(
    loaded: Loaded, context: Context, matrix: Sources | None, offered: Sources | None, requirements: Sources | None
) -> tuple[Loaded, Curriculum]:
    """The offer list comes first, so that a matrix can name a new course that only the list has a code for."""
    transcript, settings = loaded.transcript, context.settings
    on_offer = supports = needed = None
    if offered is not None:
        on_offer = offers.read_offers(offered, settings, transcript)
        transcript = knowing_courses(transcript, on_offer)
    if matrix is not None:
        supports = outcome_matrix.read_matrix(matrix, settings, transcript)
        transcript = knowing_courses(transcript, supports)
    if requirements is not None:
        needed = credit_requirements.read_requirements(requirements, settings, transcript)
    tables = [_for_someone(table, transcript) for table in (supports, needed)]
    files = [file for given in (matrix, offered, requirements) if given is not None for file in source_files(given)]
    loaded = replace(loaded, transcript=transcript, files=(*loaded.files, *files))
    return loaded, Curriculum.of(tables[0], on_offer, tables[1])


def _for_someone(table: pl.DataFrame | None, transcript: Transcript) -> pl.DataFrame | None:
    """Where the marks name no programme, the only one of a table is everyone's. A table for nobody is refused."""
    if table is None:
        return None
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
