"""How long work tells its caller where it stands."""

from collections.abc import Callable

from gradecast.messages.message import Message

# Called with the stage, its steps done and its steps in all.
Progress = Callable[[Message, int, int], None]


def no_progress(stage: Message, done: int, total: int) -> None:
    """The default: nobody is watching."""
