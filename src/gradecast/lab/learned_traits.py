"""Networks that learn a school's own ratings of the traits, each tested against the index that it would replace."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.behaviour.indicators import INDICATORS
from gradecast.behaviour.traits import place, places
from gradecast.lab.model import Model, predict
from gradecast.lab.options import Options
from gradecast.lab.training import Training, train
from gradecast.messages import Progress

# With fewer rated or marked students, a test on held-out ones is mostly luck.
FEWEST_EXAMPLES = 30
# An index is easier to explain, so a network must cut the error by this share to take its place.
LEAST_LEAD = 0.05
SCORES = {"trait": pl.String, "rated": pl.Int64, "network_rmse": pl.Float64, "index_rmse": pl.Float64}
SCORES |= {"linear_rmse": pl.Float64, "mean_rmse": pl.Float64, "used": pl.Boolean}


@dataclass(frozen=True)
class LearnedTraits:
    """`traits` has the place of the network's rating for each trait whose network is `used`, and that rating as
    `TRAIT_rating`. `scores` has errors on held-out students, in the ratings' own unit.
    """

    traits: pl.DataFrame
    scores: pl.DataFrame
    models: dict[str, Model]


def learn_traits(
    indicators: pl.DataFrame, traits: pl.DataFrame, ratings: pl.DataFrame, seed: int, progress: Progress
) -> LearnedTraits:
    """The three tables match row for row. The inputs are places in the class, which mean the same in any course."""
    inputs, scores, models = places(indicators), list[tuple[object, ...]](), {}
    for rating in ratings:
        trait, training = rating.name, learn_from(inputs, rating, seed, progress)
        if training is None:
            scores.append((trait, rating.count(), None, None, None, None, False))
            continue
        errors = {name: score.error for name, score in training.scores.items()}
        index_error = _line_error(traits[trait], rating, training.held_out["row"])
        used = errors["network"] < (1 - LEAST_LEAD) * min(index_error, errors["mean"])
        scores.append(
            (trait, rating.count(), errors["network"], index_error, errors["least-squares"], errors["mean"], used)
        )
        if used:
            models[trait] = training.model
            observed = inputs.select(pl.any_horizontal(pl.col(training.inputs).is_not_null())).to_series()
            rated = inputs.with_columns(
                rating=pl.when(observed).then(
                    predict(training.model, inputs.select(training.inputs)).table["predicted"]
                )
            )
            traits = traits.with_columns(
                rated.select(place(pl.col("rating")).alias(trait), pl.col("rating").alias(f"{trait}_rating"))
            )
    return LearnedTraits(traits, pl.DataFrame(scores, SCORES, orient="row"), models)


def learn_from(indicators: pl.DataFrame, answers: pl.Series, seed: int, progress: Progress) -> Training | None:
    """A network from the indicators to `answers`; None where too few students have both, or nothing varies."""
    observed = indicators.select(pl.any_horizontal(pl.col(INDICATORS).is_not_null())).to_series()
    answers = answers.set(~observed, None)
    known = indicators.filter(answers.is_not_null())
    names = tuple(name for name in INDICATORS if known[name].drop_nulls().n_unique() > 1)
    if not names or answers.count() < FEWEST_EXAMPLES or answers.drop_nulls().n_unique() < 2:
        return None
    return train(indicators.select(*names, answers), answers.name, Options(names, seed=seed), progress)


def _line_error(index: pl.Series, rating: pl.Series, tested: pl.Series) -> float:
    """The RMSE, on the `tested` rows, of a straight line from the index to the rating fitted to all other rows."""
    rated = rating.is_not_null().to_numpy()
    design = np.column_stack([np.ones(len(index)), index.fill_null(50).to_numpy() - 50]) * rated[:, None]
    inverse, answers = np.linalg.pinv(design), rating.fill_null(0).to_numpy()
    leverage = np.minimum(np.einsum("ij,ji->i", design, inverse), 0.99)
    errors = (answers - design @ (inverse @ answers)) / (1 - leverage)
    return float(np.sqrt(np.mean(errors[tested.to_numpy()] ** 2)))
