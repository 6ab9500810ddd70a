"""Past terms replayed week by week, to show how early a warning can be trusted."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from gradecast.forecasting import scores
from gradecast.forecasting.backtest import DEFAULT_TERMS, Backtest, replay_to_test, score_terms, scored_rows
from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.week_net import IN_TERM
from gradecast.forecasting.week_replay import Evidence, WeekReplay
from gradecast.messages import InputError, Message, Progress
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

# Every second week of a usual term, while there is still time to act.
WEEKS = (2, 4, 6, 8, 10, 12)
USUAL_WEEK = 8


def run_week_backtest(
    transcript: Transcript,
    evidence: Evidence,
    settings: Settings,
    terms: Sequence[str],
    weeks: Sequence[int],
    seed: int,
    progress: Progress,
) -> Backtest:
    """In full for the evidence's own week, and in `weeks` a row for each of these, after week 0: before the term.

    Every week is scored on the same enrolments: all with a result in the offerings that have records.
    """
    before = replay_to_test(transcript, terms, seed, POOLED)
    replays = {
        week: WeekReplay(before, transcript, replace(evidence, week=week)) for week in sorted({*weeks, evidence.week})
    }
    main, latest, known = replays[evidence.week], replays[max(replays)], before.history.terms
    possible = latest.scorable(len(known))
    numbers = sorted(map(known.index, set(terms))) or possible[-DEFAULT_TERMS:]
    if not possible:
        raise InputError(Message("in_term.backtest_needs_terms", week=max(replays)))
    if unusable := [known[term] for term in numbers if term not in possible]:
        raise InputError(Message("forecast.backtest_bad_terms", terms=unusable, possible=[known[t] for t in possible]))
    main.prepare(numbers, progress)

    parts = []
    for done, (week, replay) in enumerate([(0, main), *replays.items()]):
        progress(Message("in_term.stage_weeks"), done, len(replays) + 1)
        replay.offerings = latest.offerings
        rows = pl.concat(scored_rows(replay, t, IN_TERM if week else POOLED, transcript, settings) for t in numbers)
        flagged, failed = pl.col("risk").is_in(["high", "medium"]), pl.col("failed")
        parts.append(
            rows.select(
                pl.lit(week).alias("week"),
                *scores.measures(transcript.scale),
                brier=((pl.col("fail_probability") - failed) ** 2).mean(),
                fails_flagged=flagged.filter(failed).mean(),
                flagged_failed=failed.filter(flagged).mean(),
            )
        )
    backtest = score_terms(main, numbers, transcript, settings, with_levels=True)
    assert backtest is not None  # A term is possible only if it has results.
    return replace(backtest, week=evidence.week, weeks=pl.concat(parts), unmatched=evidence.unmatched)
