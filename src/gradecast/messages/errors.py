"""The one error that bad input raises."""

from gradecast.messages.language import Language, default_language
from gradecast.messages.message import Message, say


class InputError(ValueError):
    """Something in the user's files or options must change. Each problem names the place and the way out."""

    def __init__(self, *problems: Message) -> None:
        super().__init__(*problems)
        self.problems = problems

    def text(self, lang: Language) -> str:
        lines = [problem.text(lang) for problem in self.problems]
        if len(lines) == 1:
            return lines[0]
        heading = say("common.problems", lang, count=len(lines))
        return "\n".join([heading, *(f"{number}. {line}" for number, line in enumerate(lines, 1))])

    def __str__(self) -> str:
        return self.text(default_language())
