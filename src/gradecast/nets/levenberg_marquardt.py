"""Levenberg-Marquardt (`trainlm`), and the same steps under Bayesian regularisation (`trainbr`).

After Hagan and Menhaj (1994), and Foresee and Hagan (1997). SciPy's LAPACK is imported on first use, because
most users of this package never need it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gradecast.nets.arrays import Floats
from gradecast.nets.normal_equations import NormalEquations
from gradecast.nets.objective import Objective
from gradecast.nets.training import State

# A mu of zero could never be raised again.
MIN_MU = 1e-20
# Keeps alpha and beta finite when the fit is exact or every weight has shrunk away.
LEAST_SUM = 1e-12


class Balance(NamedTuple):
    """The function minimised is beta × (sum of squared errors) + alpha × (sum of squared weights)."""

    alpha: float
    beta: float

    def cost(self, errors: float, weights: Floats) -> float:
        return self.beta * errors + (self.alpha * _squares(weights) if self.alpha else 0.0)


@dataclass(frozen=True)
class LevenbergMarquardt:
    """Solve (JᵀJ + mu I) d = -Jᵀe, raising mu until the step lowers the loss."""

    mu: float = 0.001
    mu_down: float = 0.1
    mu_up: float = 10.0
    max_mu: float = 1e10
    min_gradient: float = 1e-7

    def epochs(self, objective: Objective, weights: Floats, limit: int) -> Iterator[State]:
        from scipy.linalg.lapack import dposv

        equations = NormalEquations(objective)
        errors, mu = equations.squared_errors(weights), self.mu
        balance = None
        while True:
            curvature, slope = equations.at(weights)
            balance = self.rebalance(balance, curvature, errors, equations.n_errors, weights)
            if balance.alpha:
                slope = slope + balance.alpha / balance.beta * weights[0]
            yield State.at(weights, errors / equations.n_errors, slope * (2 / equations.n_errors))
            cost = balance.cost(errors, weights)
            while True:
                damped = _plus_diagonal(curvature, (balance.alpha + mu) / balance.beta)
                _, step, failed = dposv(damped, slope, lower=True, overwrite_a=True)
                if not failed:
                    tried = weights - step.astype(weights.dtype)
                    new_errors = equations.squared_errors(tried)
                    if balance.cost(new_errors, tried) < cost:
                        break
                mu *= self.mu_up
                if mu > self.max_mu:
                    return
            weights, errors, mu = tried, new_errors, max(mu * self.mu_down, MIN_MU)

    def rebalance(
        self, last: Balance | None, curvature: Floats, errors: float, n_errors: int, weights: Floats
    ) -> Balance:
        """The balance for the next step. Here, only the errors count."""
        return last or Balance(0.0, 1.0)


@dataclass(frozen=True)
class BayesianRegularisation(LevenbergMarquardt):
    """After each step, the evidence sets how hard to shrink the weights. It needs no validation rows."""

    mu: float = 0.005

    def rebalance(
        self, last: Balance | None, curvature: Floats, errors: float, n_errors: int, weights: Floats
    ) -> Balance:
        from scipy.linalg.lapack import dpotrf, dtrtri

        # Gamma is the number of weights that the data determine; at the start, all are taken to be.
        gamma = float(weights.size)
        if last:
            ratio = last.alpha / last.beta
            root, failed = dpotrf(_plus_diagonal(curvature, ratio), lower=True, overwrite_a=True)
            if failed:
                return last
            inverse_root = dtrtri(root, lower=True, overwrite_c=True)[0]
            gamma = max(gamma - ratio * _squares(inverse_root.T), LEAST_SUM)
        beta = (n_errors - gamma) / (2 * max(errors, LEAST_SUM)) if n_errors > gamma else 1.0
        return Balance(gamma / (2 * max(_squares(weights), LEAST_SUM)), beta)


def _squares(values: Floats) -> float:
    return float(np.vdot(values, values))


def _plus_diagonal(symmetric: Floats, amount: float) -> Floats:
    """A copy in the column order that LAPACK can overwrite."""
    result = symmetric.copy()
    result.ravel()[:: len(result) + 1] += amount
    return result.T
