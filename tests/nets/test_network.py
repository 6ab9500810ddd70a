import numpy as np
import pytest

from gradecast.nets import Adam, Network, Objective, SquaredError, random_start, train
from gradecast.nets.transfers import TRANSFERS
from tests.gradients import numerical_gradient


def test_forward_pass_matches_a_hand_calculation():
    network = Network((2, 2, 1), ("poslin", "purelin"))
    weights = np.array([[1, 2, -3, 1, 0.5, 0, 2, 7, -1]])
    # Hidden sums are 1 + 4 + 0.5 and -3 + 2; the second is cut to zero.
    assert network.predict(weights, np.array([[1.0, 2.0]])).item() == 2 * 5.5 - 1


@pytest.mark.parametrize("hidden", TRANSFERS)
@pytest.mark.parametrize("output", TRANSFERS)
def test_gradient_matches_finite_differences(hidden, output):
    rng = np.random.default_rng(0)
    network = Network((3, 4, 3, 2), (hidden, "tansig", output))
    objective = Objective(network, rng.normal(size=(7, 3)), SquaredError(rng.normal(size=(2, 7))))
    weights = rng.normal(size=(2, network.n_weights))
    assert objective.gradient(weights) == pytest.approx(numerical_gradient(objective, weights), abs=1e-7)


def test_first_two_adam_steps_match_a_hand_calculation():
    objective = Objective(Network((1, 1), ("purelin",)), np.ones((1, 1)), SquaredError(np.zeros((1, 1))))
    _, first, second = (s.weights for s in Adam(rate=0.1, decay=0.5).epochs(objective, np.ones((1, 2)), 2))
    # The gradient is 4, so both move by the rate; the weight, and not the bias, first decays by 5%.
    assert first[0] == pytest.approx([0.85, 0.9])
    mean, square = (0.9 * 0.4 + 0.1 * 3.5) / 0.19, (0.999 * 0.016 + 0.001 * 3.5**2) / (1 - 0.999**2)
    step = 0.1 * mean / square**0.5
    assert second[0] == pytest.approx([0.85 * 0.95 - step, 0.9 - step])


def test_members_trained_side_by_side_equal_members_trained_alone():
    rng = np.random.default_rng(1)
    inputs = rng.uniform(-1, 1, (200, 2))
    network = Network((2, 8, 1), ("tansig", "purelin"))
    objective = Objective(network, inputs, SquaredError(inputs.prod(axis=1)[None]))
    start = random_start(network, 3, rng).astype(float)
    adam = Adam(rate=0.03, batch_size=50, cool=True)
    together = train(adam, objective, start, 150).weights
    assert train(adam, objective, start[1:2], 150).weights[0] == pytest.approx(together[1], abs=1e-6)
    assert objective.value(together).max() < 0.002
