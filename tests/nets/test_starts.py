import numpy as np
import pytest

from gradecast.nets import AnnealedStart, GeneticStart, Network, Objective, SquaredError, nguyen_widrow
from gradecast.nets.global_starts import adaptive_rate


@pytest.mark.parametrize(("transfer", "stretch"), [("tansig", 2), ("logsig", 4)])
def test_nguyen_widrow_lengths_and_biases(transfer, stretch):
    network = Network((2, 9, 1), (transfer, "purelin"))
    matrix, bias = network.layers(nguyen_widrow(network, 1, np.random.default_rng(0)))[0]
    length = 0.7 * 3 * stretch
    assert np.linalg.norm(matrix[0], axis=1) == pytest.approx([length] * 9)
    assert np.abs(bias.ravel()) == pytest.approx(length * np.abs(np.arange(-4, 5)) / 4)


def test_the_fitter_an_individual_the_less_it_is_disturbed():
    fitness = np.array([1.0, 3, 5, 7])
    assert adaptive_rate(fitness, fitness, 0.9, 0.6) == pytest.approx([0.9, 0.9, 0.8, 0.6])
    assert adaptive_rate(np.ones(2), np.ones(2), 0.9, 0.6) == pytest.approx([0.9, 0.9])


@pytest.mark.parametrize("method", [GeneticStart(), AnnealedStart()])
def test_a_global_search_nears_a_known_minimum(method):
    inputs = np.random.default_rng(0).uniform(-1, 1, (50, 2))
    objective = Objective(Network((2, 1), ("purelin",)), inputs, SquaredError(inputs[None] @ [1.5, -2] + 0.5))
    assert method.search(objective, np.random.default_rng(0))[0] == pytest.approx([1.5, -2, 0.5], abs=0.05)
