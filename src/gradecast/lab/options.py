"""What a user may ask of `train`, `sweep` and `compare`. Each field is the option of the same name."""

import math
from dataclasses import dataclass

from gradecast.lab.presets import PRESETS, Preset
from gradecast.messages import InputError, Message
from gradecast.nets import RadialRecipe, Recipe

MAX_RUNS = 100
# The `trainer` that asks for a radial-basis network, by the name of the toolbox's function.
NEWRB = "newrb"
NETWORK_SETTINGS = ("hidden", "transfers", "trainer", "start", "epochs", "goal", "rate", "patience")


@dataclass(frozen=True)
class Options:
    """None leaves a setting to the preset or the default.

    `classes` reads a numeric target as classes. `split` is training and test shares, or training, validation
    and test. Without `full_marks` there is no "within 3 points in 100". `runs` is for `sweep` and `compare`.
    """

    inputs: tuple[str, ...] = ()
    preset: str | None = None
    classes: bool = False
    hidden: tuple[int, ...] | None = None
    transfers: tuple[str, ...] | None = None
    trainer: str | None = None
    start: str | None = None
    epochs: int | None = None
    goal: float | None = None
    rate: float | None = None
    patience: int | None = None
    split: tuple[float, ...] | None = None
    full_marks: float | None = None
    runs: int | None = None
    seed: int = 0
    jobs: int = 1

    def __post_init__(self) -> None:
        if self.preset is not None and self.preset not in PRESETS:
            raise InputError(Message("nets.unknown_name", option="preset", name=self.preset, known=[*PRESETS]))
        if (split := self.split) is not None:
            sound = len(split) in (2, 3) and all(0 <= share < math.inf for share in split)
            if not (sound and split[0] and split[-1]):
                raise InputError(Message("lab.bad_split"))
        if self.runs is not None and not 1 <= self.runs <= MAX_RUNS:
            raise InputError(Message("nets.out_of_range", option="runs", least=1, most=MAX_RUNS))
        if self.full_marks is not None and not 0 < self.full_marks < math.inf:
            raise InputError(Message("lab.bad_full_marks"))
        if not 0 <= self.seed < 2**32:
            raise InputError(Message("nets.out_of_range", option="seed", least=0, most=2**32 - 1))
        if self.jobs < 1 and self.jobs != -1:
            raise InputError(Message("lab.bad_jobs"))
        self.design()

    def base(self) -> Preset:
        """The preset, or the toolbox's defaults."""
        return PRESETS[self.preset] if self.preset else Preset(Recipe())

    def design(self) -> Recipe | RadialRecipe | None:
        """The one network asked for; None where nothing was, which means the blend."""
        if self.trainer != NEWRB:
            return self.recipe()
        given = (name for name in ("preset", *NETWORK_SETTINGS) if getattr(self, name) is not None)
        if others := [f"--{name}" for name in given if name != "trainer"]:
            raise InputError(Message("lab.newrb_alone", options=others))
        return RadialRecipe()

    def recipe(self) -> Recipe | None:
        """The back-propagation network asked for, if any."""
        settings = {name: getattr(self, name) for name in NETWORK_SETTINGS}
        return Recipe.from_settings(self.base().recipe if self.preset else None, **settings)

    def shares(self) -> tuple[float, float, float]:
        """Training, validation and test shares that sum to one."""
        first, *middle, last = split = self.split or self.base().split
        return first / sum(split), sum(middle) / sum(split), last / sum(split)
