"""CPU time to reach the same training loss as each peer, on one thread. Needs the `bench-nets` extra.

Each Levenberg-Marquardt peer runs 50 epochs from our starting weights, and we run until our loss is within 1%
of where it ended. Adam runs the same net, rate and batch size as scikit-learn's, until it matches that loss.
"""

import contextlib
import io
import time
import warnings
from statistics import median

import numpy as np
import pyrenn
import torch
import torch_levenberg_marquardt as tlm
from sklearn.neural_network import MLPRegressor

from gradecast import nets

EPOCHS, SEEDS, SLACK = 50, 5, 1.01
LM_CASES = [
    ((4, 9, 1), 640, True),
    ((5, 8, 1), 868, True),
    ((10, 20, 1), 300, False),
    ((5, 8, 1), 20_000, False),
]
ADAM_CASES = [((5, 8, 1), 868), ((20, 32, 1), 20_000), ((46, 16, 1), 60_000), ((20, 100, 1), 20_000)]


def problem(sizes: tuple[int, ...], rows: int, hidden: str, seed: int) -> tuple[nets.Objective, np.ndarray]:
    """A smooth, noisy function of inputs in [-1, 1], and starting weights."""
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(-1, 1, (rows, sizes[0])).astype(np.float32)
    target = np.sin(2 * inputs[:, 0]) + inputs[:, 1] * inputs[:, 2] + inputs.mean(axis=1)
    target = (target + rng.normal(0, 0.2, rows)).astype(np.float32)
    network = nets.Network(sizes, (hidden, "purelin"))
    loss = nets.SquaredError(target[None] / np.abs(target).max())
    return nets.Objective(network, inputs, loss), nets.random_start(network, 1, rng)


def timed(work) -> tuple[float, object]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def torch_lm(objective: nets.Objective, start: np.ndarray) -> tuple[float, float]:
    """With its quickest solver."""
    first, hidden, last = objective.network.sizes
    model = torch.nn.Sequential(torch.nn.Linear(first, hidden), torch.nn.Tanh(), torch.nn.Linear(hidden, last))
    for layer, (matrix, bias) in zip(model[::2], objective.network.layers(start), strict=True):
        layer.weight.data, layer.bias.data = torch.tensor(matrix[0]), torch.tensor(bias[0, :, 0])
    inputs, targets = torch.tensor(objective.inputs), torch.tensor(objective.loss.targets.T)
    module = tlm.training.LevenbergMarquardtModule(model, tlm.loss.MSELoss(), solve_method="cholesky")
    seconds, _ = timed(lambda: [module.training_step(inputs, targets) for _ in range(EPOCHS)])
    return seconds, ((model(inputs) - targets) ** 2).mean().item()


def pyrenn_lm(objective: nets.Objective, start: np.ndarray) -> tuple[float, float]:
    net = pyrenn.CreateNN(list(objective.network.sizes))
    parts = [part[0].ravel("F") for layer in objective.network.layers(start) for part in layer]
    net["w"] = np.concatenate(parts).astype(float)
    inputs, targets = objective.inputs.T.astype(float), objective.loss.targets.astype(float)
    with contextlib.redirect_stdout(io.StringIO()):
        seconds, _ = timed(lambda: pyrenn.train_LM(inputs, targets, net, k_max=EPOCHS))
    return seconds, float(np.mean((pyrenn.NNOut(inputs, net) - targets) ** 2))


def sklearn_adam(objective: nets.Objective, start: np.ndarray) -> tuple[float, float]:
    hidden = objective.network.sizes[1:-1]
    model = MLPRegressor(hidden_layer_sizes=hidden, alpha=0, max_iter=EPOCHS, n_iter_no_change=EPOCHS, random_state=0)
    seconds, _ = timed(lambda: model.fit(objective.inputs, objective.loss.targets[0]))
    return seconds, float(np.mean((model.predict(objective.inputs) - objective.loss.targets[0]) ** 2))


def race(peer, trainer: nets.Trainer, sizes: tuple[int, ...], rows: int, hidden: str) -> None:
    """Medians over the seeds. A run that never reaches the peer's loss counts as a ratio of zero."""
    results = []
    for seed in range(SEEDS):
        objective, start = problem(sizes, rows, hidden, seed)
        theirs, loss = peer(objective, start)
        history = nets.train(trainer, objective, start, 20 * EPOCHS, stopping=nets.Stopping(loss * SLACK)).history
        ours = our_seconds(trainer, objective, start, history.epochs)
        equal_epochs = theirs / our_seconds(trainer, objective, start, EPOCHS)
        results.append((theirs, ours, theirs / ours if history.stop == "goal" else 0, equal_epochs))
    theirs, ours, ratio, equal_epochs = map(median, zip(*results, strict=True))
    print(
        f"{peer.__name__}, {'-'.join(map(str, sizes))} on {rows:,} rows: {theirs * 1e3:.0f} ms against our "
        f"{ours * 1e3:.1f}; {ratio:.1f}x to the same loss, {equal_epochs:.1f}x for {EPOCHS} epochs each; "
        f"reached in {sum(result[2] > 0 for result in results)} of {SEEDS}",
        flush=True,
    )


def our_seconds(trainer: nets.Trainer, objective: nets.Objective, start: np.ndarray, epochs: int) -> float:
    return timed(lambda: nets.train(trainer, objective, start, epochs))[0]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with nets.one_thread():
        torch_lm(*problem((4, 9, 1), 100, "tansig", 0))  # Its first call pays for imports.
        for sizes, rows, small in LM_CASES:
            for rival in [torch_lm, pyrenn_lm][: 1 + small]:
                race(rival, nets.LevenbergMarquardt(), sizes, rows, "tansig")
        for sizes, rows in ADAM_CASES:
            race(sklearn_adam, nets.Adam(batch_size=200), sizes, rows, "poslin")
