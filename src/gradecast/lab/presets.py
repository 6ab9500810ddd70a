"""The networks of the published studies. `docs/networks.md` says which settings are theirs and which ours."""

from dataclasses import dataclass

from gradecast.nets import Recipe


@dataclass(frozen=True)
class Preset:
    """`split` is the training, validation and test shares. `rivals` are the study's trainers and starts."""

    recipe: Recipe
    split: tuple[float, float, float] = (70, 15, 15)
    classes: bool = False
    rivals: tuple[tuple[str, str], ...] = ()


def _plain_descent(units: int) -> Preset:
    return Preset(Recipe((units,), trainer="traingd", start="random", epochs=5000, rate=0.03), (70, 0, 30))


PRESETS = {
    "coursework": _plain_descent(20),
    "mock-exams": _plain_descent(8),
    # The study trained on 640 rows of 718. Some of those stop the training here.
    "study-habits": Preset(Recipe((9,)), (540, 100, 78)),
    "course-grade": Preset(
        Recipe((8,), trainer="traingdx", start="ga", epochs=500, goal=0.001, patience=500),
        rivals=(
            ("traingdx", "ga"),
            ("traingd", "ga"),
            ("traingd", "nguyen-widrow"),
            ("traingda", "nguyen-widrow"),
            ("traingdx", "nguyen-widrow"),
        ),
    ),
    "course-rating": Preset(
        Recipe((10,), ("tansig", "logsig"), "trainlm", epochs=3000, goal=0.001, patience=3000),
        rivals=tuple((name, "nguyen-widrow") for name in ("trainlm", "traingdm", "traingdx", "trainrp")),
    ),
    "teaching-problems": Preset(Recipe((16, 16, 16), ("tansig", "softmax"), "sgd", "random", epochs=300), classes=True),
}
