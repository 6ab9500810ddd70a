"""Dividing rows into training, validation and test. Every part gets its share of each class."""

from dataclasses import dataclass

import numpy as np

from gradecast.lab.encoding import Encoder
from gradecast.lab.problem import Problem
from gradecast.messages import InputError, Message
from gradecast.nets import Examples
from gradecast.nets.arrays import Positions

MIN_TRAINING_ROWS = 5


@dataclass(frozen=True)
class Parts:
    """A split's rows as numbers, by an encoder that saw only the training rows."""

    encoder: Encoder
    training: Examples
    validation: Examples
    test: Examples


@dataclass(frozen=True)
class Split:
    training: Positions
    validation: Positions
    test: Positions

    @property
    def sizes(self) -> tuple[int, int, int]:
        return len(self.training), len(self.validation), len(self.test)

    def encode(self, problem: Problem) -> Parts:
        tables = [problem.table[rows] for rows in (self.training, self.validation, self.test)]
        encoder = problem.encoder(tables[0])
        return Parts(encoder, *map(encoder.examples, tables))


def by_shares(problem: Problem, shares: tuple[float, float, float], seed: int, most: int | None = None) -> Split:
    """Of at most `most` rows. A validation or test share above zero gets two rows or more."""
    order = _shuffle(problem, seed)[:most]
    validation, test = (max(round(share * len(order)), 2) if share else 0 for share in shares[1:])
    training = len(order) - validation - test
    if training < MIN_TRAINING_ROWS:
        raise InputError(Message("lab.split_too_small", least=MIN_TRAINING_ROWS))
    return Split(*map(np.sort, np.split(order, [training, training + validation])))


def by_folds(problem: Problem, folds: int, seed: int) -> list[Split]:
    """Each row is a test row once."""
    order = _shuffle(problem, seed)
    return [Split(np.setdiff1d(order, test), order[:0], np.sort(test)) for test in np.array_split(order, folds)]


def _shuffle(problem: Problem, seed: int) -> Positions:
    """A random order along which each class is evenly spread."""
    rng = np.random.default_rng(seed)
    if not problem.classes:
        return rng.permutation(len(problem.table))
    place = np.empty(len(problem.table))
    for name in problem.classes:
        members = (problem.table[problem.target] == name).arg_true().to_numpy()
        place[members] = (rng.permutation(len(members)) + 0.5) / len(members)
    return np.argsort(place, kind="stable")
