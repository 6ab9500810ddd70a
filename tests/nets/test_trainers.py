from itertools import islice

import numpy as np
import pytest
from scipy.optimize import least_squares
from sklearn.linear_model import BayesianRidge

from gradecast import nets
from gradecast.messages import InputError
from gradecast.nets import TRAINERS, Network, Objective, SquaredError, Stopping, random_start, train
from gradecast.nets.normal_equations import BLOCK_ROWS, NormalEquations
from gradecast.nets.objective import PASS_ROWS
from tests.gradients import numerical_gradient

# One row with input 1 and target 0: the loss is (w + b)², and both slopes are 2 (w + b).
BOWL = Objective(Network((1, 1), ("purelin",)), np.ones((1, 1)), SquaredError(np.zeros((1, 1))))


def steps(trainer, count, start=1.0):
    """The weight after each epoch on the bowl, where the bias keeps equal to it."""
    states = islice(trainer.epochs(BOWL, np.full((1, 2), start), count), 1, count + 1)
    return [state.weights[0, 0] for state in states]


def wave(rows=80, hidden=3):
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-1, 1, (rows, 2))
    targets = np.tanh(2 * inputs[:, 0]) - np.tanh(inputs.sum(axis=1) - 0.5) + rng.normal(0, 0.05, rows)
    network = Network((2, hidden, 1), ("tansig", "purelin"))
    return Objective(network, inputs, SquaredError(targets[None])), random_start(network, 1, rng).astype(float)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("traingd", [0.96, 0.96**2]),
        ("traingdm", [0.96, 0.96 - 0.9 * 0.04 - 0.1 * 0.01 * 3.84]),
        ("traingda", [0.96, 0.96 - 0.0105 * 3.84]),
        ("traingdx", [0.96, 0.96 - 0.9 * 0.04 - 0.1 * 0.0105 * 3.84]),
        ("trainrp", [0.93, 0.93 - 0.084]),
        ("sgd", [0.96, 0.96 - 0.9 * 0.04 - 0.01 * 3.84]),
        # Along (1, 1), JᵀJ is 2 and Jᵀe is 2w, so each step multiplies w by mu / (2 + mu).
        ("trainlm", [0.001 / 2.001, 0.001 / 2.001 * 0.0001 / 2.0001]),
        # The curvature is 4, and the step falls short of the minimum by lambda / (4 + lambda).
        ("trainscg", [5e-7 / (4 + 5e-7)]),
    ],
)
def test_first_steps_match_a_hand_calculation(name, expected):
    assert steps(TRAINERS[name], len(expected)) == pytest.approx(expected, rel=1e-4)


def test_first_bayesian_steps_match_a_hand_calculation():
    # At first gamma is 2, so alpha is 2 / (2 × 2); with fewer errors than weights, beta is 1.
    first = 1 - (2 + 0.5) / (2 + 0.5 + 0.005)
    # JᵀJ has eigenvalues 2 and 0.
    gamma = 2 - 0.5 * (1 / 2.5 + 1 / 0.5)
    alpha, beta = gamma / (2 * 2 * first**2), (1 - gamma) / (2 * (2 * first) ** 2)
    second = first * 0.0005 / (2 * beta + alpha + 0.0005)
    assert steps(TRAINERS["trainbr"], 2) == pytest.approx([first, second], rel=1e-4)


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_an_adaptive_rate_drops_a_bad_step_and_its_momentum(momentum):
    # A rate of 0.6 would reach -1.4. It falls to 0.42, and the next step is plain.
    assert steps(nets.GradientDescent(0.6, momentum, adaptive=True), 2) == pytest.approx([1, 1 - 0.42 * 4])


def test_resilient_steps_halve_when_the_sign_flips():
    assert steps(TRAINERS["trainrp"], 2, start=0.05) == pytest.approx([-0.02, 0.015])


def test_conjugate_gradients_solve_a_quadratic_in_as_many_steps_as_weights():
    objective, _ = wave()
    linear = Objective(Network((2, 1), ("purelin",)), objective.inputs, objective.loss)
    exact = np.linalg.lstsq(np.c_[objective.inputs, np.ones(80)], objective.loss.targets[0])[0]
    assert train(TRAINERS["trainscg"], linear, np.ones((1, 3)), 3).weights[0] == pytest.approx(exact, abs=1e-5)


def test_levenberg_marquardt_reaches_scipys_minimum():
    objective, start = wave(hidden=2)

    def errors(w):
        return np.tanh(objective.inputs @ w[:4].reshape(2, 2).T + w[4:6]) @ w[6:8] + w[8] - objective.loss.targets[0]

    theirs = least_squares(errors, start[0], method="lm", ftol=1e-14, xtol=1e-14)
    ours = train(TRAINERS["trainlm"], objective, start, 500, stopping=Stopping())
    assert ours.history.loss[-1] == pytest.approx(np.mean(theirs.fun**2), rel=1e-7)


def test_bayesian_regularisation_of_a_linear_net_is_bayesian_ridge():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(40, 12))
    targets = inputs @ rng.normal(size=12) + rng.normal(0, 2, 40)
    objective = Objective(Network((12, 1), ("purelin",)), inputs, SquaredError(targets[None]))
    ridge = BayesianRidge(fit_intercept=False, tol=1e-10).fit(np.c_[inputs, np.ones(40)], targets)
    ours = train(TRAINERS["trainbr"], objective, np.ones((1, 13)), 100).weights[0]
    assert ours == pytest.approx(ridge.coef_, abs=1e-4)


@pytest.mark.parametrize("name", TRAINERS)
def test_every_trainer_learns_and_leaves_the_start_alone(name):
    objective, start = wave()
    before = start.copy()
    history = train(TRAINERS[name], objective, start, 300, stopping=Stopping()).history
    assert history.loss[-1] < history.loss[0] / 3
    assert (start == before).all()


@pytest.mark.parametrize("bypass", [False, True])
def test_normal_equations_in_blocks_match_a_numerical_jacobian(bypass):
    rng = np.random.default_rng(0)
    network = Network((3, 4, 2, 2), ("tansig", "logsig", "softmax"), bypass)
    inputs, targets = rng.normal(size=(BLOCK_ROWS + 5, 3)), rng.normal(size=(2, BLOCK_ROWS + 5))
    weights, nudges = rng.normal(size=(1, network.n_weights)), 1e-6 * np.eye(network.n_weights)
    moved = network.predict(weights + nudges, inputs) - network.predict(weights - nudges, inputs)
    jacobian = moved.reshape(network.n_weights, -1) / 2e-6
    curvature, slope = NormalEquations(Objective(network, inputs, SquaredError(targets))).at(weights)
    assert curvature == pytest.approx(jacobian @ jacobian.T, abs=1e-5)
    assert slope == pytest.approx(jacobian @ (network.predict(weights, inputs) - targets).ravel(), abs=1e-5)


def test_cross_entropy_with_a_bypass_has_the_right_gradient_in_blocks():
    rng = np.random.default_rng(0)
    network, rows = Network((2, 3, 3), ("tansig", "softmax"), bypass=True), PASS_ROWS + 9
    objective = Objective(network, rng.normal(size=(rows, 2)), nets.CrossEntropy(np.eye(3)[:, np.arange(rows) % 3]))
    weights = rng.normal(size=(1, network.n_weights))
    assert objective.value_and_gradient(0 * weights)[0] == pytest.approx(np.log(3))
    assert objective.value_and_gradient(weights)[1] == pytest.approx(numerical_gradient(objective, weights), abs=1e-7)


def test_a_net_too_large_for_levenberg_marquardt_is_refused_naming_trainscg():
    objective, start = wave(hidden=1000)
    with pytest.raises(InputError) as refusal:
        train(TRAINERS["trainlm"], objective, start, 1)
    assert "trainscg" in refusal.value.text("en")


@pytest.mark.parametrize(
    ("trainer", "stopping", "stop", "epochs"),
    [
        # Under traingd the loss is 4 × 0.96^2n and the gradient's norm 4√2 × 0.96^n.
        (TRAINERS["traingd"], Stopping(goal=1), "goal", 17),
        (TRAINERS["traingd"], Stopping(), "gradient", 325),
        (TRAINERS["traingd"], Stopping(seconds=0), "time", 0),
        (nets.GradientDescent(1e-5), Stopping(), "epochs", 400),
        # The weight is multiplied by -39 each epoch.
        (nets.GradientDescent(10), Stopping(), "diverged", 1),
    ],
)
def test_training_stops_when_a_rule_says_so(trainer, stopping, stop, epochs):
    history = train(trainer, BOWL, np.ones((1, 2)), 400, stopping=stopping).history
    assert (history.stop, history.epochs) == (stop, epochs)


def test_levenberg_marquardt_stops_when_no_step_helps():
    objective, start = wave(hidden=2)
    assert train(nets.LevenbergMarquardt(min_gradient=0), objective, start, 10_000).history.stop == "mu"


def test_validation_keeps_the_best_weights_and_stops_six_epochs_later():
    # The output, 2 × 0.96^n, is nearest to 1 at epoch 17.
    stopping = Stopping(validation=Objective(BOWL.network, BOWL.inputs, SquaredError(np.ones((1, 1)))))
    weights, history = train(TRAINERS["traingd"], BOWL, np.ones((1, 2)), 100, stopping=stopping)
    assert (history.stop, history.kept_epoch, history.epochs) == ("validation", 17, 23)
    assert weights[0, 0] == pytest.approx(0.96**17)


def test_without_stopping_rules_adam_never_computes_the_loss():
    class GradientOnly:
        gradient = BOWL.loss.gradient

    seen = []
    objective = Objective(BOWL.network, BOWL.inputs, GradientOnly)
    train(nets.Adam(), objective, np.ones((1, 2)), 3, lambda epoch, weights: seen.append(epoch))
    assert seen == [1, 2, 3]
