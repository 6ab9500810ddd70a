"""How far a few answers can be trusted."""

from statistics import NormalDist

import polars as pl

from gradecast.records.questionnaire import Questionnaire

# The share of such ranges that should hold what the whole class would have said.
COVERAGE = 0.9


def t_quantile(probability: float, freedom: pl.Expr) -> pl.Expr:
    """Student's t by its Cornish-Fisher series, which spares importing SciPy: within 3% from 2 degrees of freedom."""
    z, inverse = NormalDist().inv_cdf(probability), 1 / freedom
    first, second = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    fourth = (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160
    return z + inverse * (first + inverse * (second + inverse * (third + inverse * fourth)))


def padded(count: pl.Expr, total: pl.Expr, squares: pl.Expr, form: Questionnaire) -> tuple[pl.Expr, pl.Expr]:
    """A mean and its variance, with half an answer added at each end of the scale.

    Without that, five students who happen to agree would leave no doubt at all.
    """
    mean = (total + form.midpoint) / (count + 1)
    spread = squares + (form.low**2 + form.high**2) / 2 - (count + 1) * mean**2
    return mean, spread / count / (count + 1)
