"""Back-propagation networks. Arrays in, arrays out, nothing about education."""

from gradecast.nets.adam import Adam
from gradecast.nets.losses import Loss, SquaredError
from gradecast.nets.network import Network
from gradecast.nets.objective import Objective
from gradecast.nets.starts import random_start
from gradecast.nets.training import Trainer, train

__all__ = ["Adam", "Loss", "Network", "Objective", "SquaredError", "Trainer", "random_start", "train"]
