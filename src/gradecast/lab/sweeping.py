"""`sweep`: which hidden size and which pair of transfer functions suit a table."""

import math
from dataclasses import replace
from itertools import product

import polars as pl

from gradecast.lab.options import Options
from gradecast.lab.problem import Problem, prepare
from gradecast.lab.trials import Candidate, Contest, hold_contest
from gradecast.messages import Progress, no_progress

RUNS = 3
TRANSFERS, CLASS_OUTPUTS = ("logsig", "tansig", "purelin"), ("softmax", "logsig")


def sweep(
    table: pl.DataFrame, target: str, options: Options | None = None, progress: Progress = no_progress
) -> Contest:
    """One hidden layer. `options.hidden` lists the sizes to try, and `options.transfers` fixes the pair."""
    options = options or Options()
    problem, base = prepare(table, target, options), options.recipe() or options.base().recipe
    every_pair = product(TRANSFERS, CLASS_OUTPUTS if problem.classes else TRANSFERS)
    pairs = [base.transfers] if options.transfers else list(every_pair)
    entrants = [
        Candidate(f"{units} {','.join(pair)}", "bp", replace(base, hidden=(units,), transfers=pair))
        for units, pair in product(dict.fromkeys(options.hidden or _square_root_rule(problem)), pairs)
    ]
    return hold_contest(problem, entrants, options, options.runs or RUNS, progress)


def _square_root_rule(problem: Problem) -> range:
    """sqrt(inputs + outputs) + 1…10."""
    root = round(math.sqrt(len(problem.encoder(problem.table).labels()) + max(len(problem.classes), 1)))
    return range(root + 1, root + 11)
