"""The published claims, tried on real tables: the GA start, the quickest trainer, and RBF against BP."""

import math
from statistics import fmean, median

import numpy as np

from benchmarks.public_tables import Table, law_courses, tuning_tables
from benchmarks.timing import data_folder
from gradecast import lab, nets

RUNS, EPOCHS, HIDDEN = 5, 500, (8,)


def curves(table: Table, trainer: str, start: str, epochs: int = EPOCHS) -> list[nets.History]:
    """Training alone: all rows, and nothing to stop it early."""
    inputs = table.rows.select(table.inputs).to_numpy()
    examples = nets.Examples(inputs, table.rows[[table.target]].to_numpy())
    recipe = nets.Recipe(HIDDEN, trainer=trainer, start=start, epochs=epochs)
    return [recipe.fit(examples, seed=seed).history for seed in range(RUNS)]


def to_reach(histories: list[nets.History], loss: float) -> str:
    """The median epochs and milliseconds to first reach `loss`."""
    firsts = [next((n for n, value in enumerate(one.loss) if value <= loss), None) for one in histories]
    epochs = median(math.inf if first is None else first for first in firsts)
    times = [math.inf if n is None else one.seconds[n] for one, n in zip(histories, firsts, strict=True)]
    return "never" if epochs == math.inf else f"{epochs} epochs, {1e3 * median(times):.1f} ms"


def training_speed(table: Table) -> None:
    """The mark to reach is the loss of a straight line, which any network should match."""
    line = nets.Recipe((), trainer="trainlm")
    examples = nets.Examples(table.rows.select(table.inputs).to_numpy(), table.rows[[table.target]].to_numpy())
    mark = line.fit(examples).history.loss[-1]
    print(f"  least squares has loss {mark:.4f}; to match it:")
    for trainer in nets.TRAINERS:
        for start in nets.STARTS if trainer in ("traingd", "traingdx", "trainlm") else ["nguyen-widrow"]:
            runs = curves(table, trainer, start)
            first, last = (median(one.loss[at] for one in runs) for at in (0, -1))
            print(f"    {trainer} {start}: {to_reach(runs, mark)}; loss {first:.4f} to {last:.4f}")


def held_out_error(table: Table) -> None:
    """Test RMSE from `compare`, averaged over several splits."""
    options = [lab.Options(table.inputs, hidden=HIDDEN, runs=1, seed=seed) for seed in range(2 * RUNS)]
    contests = [lab.compare(table.rows, table.target, one) for one in options]
    for results in zip(*(contest.candidates for contest in contests), strict=True):
        errors = [one.trials[0].test.rmse if one.trials else np.nan for one in results]
        print(f"    {results[0].name}: test RMSE {fmean(errors):.3f}", flush=True)


def range_coverage(table: Table) -> None:
    """Train the default on two rows in three, and see how many of the rest fall in their 80% range."""
    new = np.arange(len(table.rows)) % 3 == 0
    model = lab.train(table.rows.filter(~new), table.target, lab.Options(table.inputs)).model
    rows = lab.predict(model, table.rows.filter(new)).table
    print(f"  ranges hold {rows[table.target].is_between(rows['low'], rows['high']).mean():.0%}")


if __name__ == "__main__":
    data = data_folder(__doc__)
    with nets.one_thread():
        for table in [law_courses(data), *tuning_tables(data)[:2]]:
            print(f"{table.name}, {len(table.rows):,} rows")
            training_speed(table)
            held_out_error(table)
            range_coverage(table)
