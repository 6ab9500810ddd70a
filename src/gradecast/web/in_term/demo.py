from pathlib import Path

from gradecast.messages import Language


def fill(folder: Path, lang: Language) -> None:
    """`folder` has the simulated exports."""
