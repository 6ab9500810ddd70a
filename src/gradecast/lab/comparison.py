"""`compare`: trainers, starts and other methods on the same rows."""

from dataclasses import replace

import polars as pl

from gradecast.lab.options import Options
from gradecast.lab.problem import prepare
from gradecast.lab.trials import Candidate, Contest, hold_contest
from gradecast.messages import Progress, no_progress
from gradecast.nets import STARTS, TRAINERS

RUNS = 5


def compare(
    table: pl.DataFrame, target: str, options: Options | None = None, progress: Progress = no_progress
) -> Contest:
    """One network under every trainer, and under its own trainer from every start; then RBF and the blend.

    A preset whose study compared certain trainers has those instead. Run n of each has the same seed.
    """
    options = options or Options()
    problem, base = prepare(table, target, options), options.recipe() or options.base().recipe
    own_trainer, own_start = str(base.trainer_for(bool(problem.classes))), str(base.start)
    everyone = [*((name, own_start) for name in TRAINERS), *((own_trainer, name) for name in STARTS)]
    pairs = dict.fromkeys([*(options.base().rivals or everyone), (own_trainer, own_start)])
    entrants = [
        Candidate(f"{trainer} {start}", "bp", replace(base, trainer=trainer, start=start)) for trainer, start in pairs
    ]
    entrants += [Candidate("rbf", "rbf"), Candidate("blend", "blend")]
    return hold_contest(problem, entrants, options, options.runs or RUNS, progress)
