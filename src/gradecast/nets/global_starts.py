"""Searches for starting weights. Each scores all its candidates in one batched forward pass."""

from dataclasses import dataclass

import numpy as np

from gradecast.nets.arrays import Floats, at_most
from gradecast.nets.objective import Objective
from gradecast.nets.starts import random_start

# A start is rough, so more rows than these would not change which candidate wins.
SEARCH_ROWS = 2000


@dataclass(frozen=True)
class GeneticStart:
    """The adaptive genetic algorithm of Srinivas and Patnaik (1994), with the weights as real genes.

    `crossover` and `mutation` are each the rate for an individual of at most average fitness, then the rate
    for the fittest. Fitness is 1 / loss. Parents win a tournament of two, and the best always survives.
    """

    population: int = 40
    generations: int = 100
    crossover: tuple[float, float] = (0.9, 0.6)
    mutation: tuple[float, float] = (0.1, 0.001)
    mutation_size: float = 0.2

    def search(self, objective: Objective, rng: np.random.Generator) -> Floats:
        """The best `(1, n_weights)` found."""
        rows = at_most(SEARCH_ROWS, len(objective.inputs), rng)
        genes = random_start(objective.network, self.population, rng).astype(objective.inputs.dtype)
        for _ in range(self.generations):
            genes = self._breed(genes, 1 / (objective.value(genes, rows) + 1e-12), rng)
        return genes[[objective.value(genes, rows).argmin()]]

    def _breed(self, genes: Floats, fitness: Floats, rng: np.random.Generator) -> Floats:
        left, right = rng.integers(len(genes), size=(2, 2, len(genes)))
        mothers, fathers = np.where(fitness[left] >= fitness[right], left, right)
        fitter = np.maximum(fitness[mothers], fitness[fathers])
        crossed = rng.random(len(genes)) < adaptive_rate(fitter, fitness, *self.crossover)
        # A child lies on the line through its parents, up to a quarter beyond either.
        mix = crossed * rng.uniform(-0.25, 1.25, len(genes))
        children = genes[mothers] + mix[:, None].astype(genes.dtype) * (genes[fathers] - genes[mothers])
        mutated = rng.random(genes.shape) < adaptive_rate(fitness[mothers], fitness, *self.mutation)[:, None]
        children[mutated] += rng.normal(0, self.mutation_size, mutated.sum())
        children[0] = genes[fitness.argmax()]
        return np.asarray(children)


def adaptive_rate(fitness: Floats, population: Floats, highest: float, lowest: float) -> Floats:
    """`highest` up to the mean fitness, falling in a line to `lowest` at the best.

    Where all are equally fit the search has stalled, so all get the highest rate.
    """
    mean, best = population.mean(), population.max()
    if best - mean <= 1e-6 * best:
        return np.full_like(fitness, highest)
    return np.asarray(np.interp(fitness, [mean, best], [highest, lowest]))


@dataclass(frozen=True)
class AnnealedStart:
    """Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983) on log loss, in several chains.

    A move nudges a `moved` share of the weights. The temperature falls geometrically between its two values.
    """

    chains: int = 8
    steps: int = 500
    temperature: tuple[float, float] = (0.05, 0.0005)
    moved: float = 0.1
    move_size: float = 0.1

    def search(self, objective: Objective, rng: np.random.Generator) -> Floats:
        """The best `(1, n_weights)` that any chain visited."""
        rows = at_most(SEARCH_ROWS, len(objective.inputs), rng)
        weights = random_start(objective.network, self.chains, rng).astype(objective.inputs.dtype)
        losses = objective.value(weights, rows)
        best, least = weights[[losses.argmin()]], losses.min()
        for temperature in np.geomspace(*self.temperature, self.steps):
            tried = weights.copy()
            moved = rng.random(weights.shape) < max(self.moved, 1 / weights.shape[1])
            tried[moved] += rng.normal(0, self.move_size, moved.sum())
            new_losses = objective.value(tried, rows)
            # Metropolis: accept with probability (old / new) ^ (1 / temperature).
            accepted = new_losses * rng.random(self.chains) ** temperature < losses
            weights[accepted], losses[accepted] = tried[accepted], new_losses[accepted]
            if losses.min() < least:
                best, least = weights[[losses.argmin()]], losses.min()
        return best
