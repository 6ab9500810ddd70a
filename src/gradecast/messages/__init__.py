"""Reasons, findings and errors as a code with parameters, put into Chinese or English only when shown."""

from gradecast.messages.errors import InputError
from gradecast.messages.language import LANGUAGES, Language, default_language
from gradecast.messages.message import Message, has_wording, say, wording
from gradecast.messages.progress import Progress, no_progress

__all__ = [
    "LANGUAGES",
    "InputError",
    "Language",
    "Message",
    "Progress",
    "default_language",
    "has_wording",
    "no_progress",
    "say",
    "wording",
]
