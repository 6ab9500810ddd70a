"""The two languages, and which one to use when nobody has chosen."""

import locale
import os
from typing import Literal

Language = Literal["zh", "en"]
LANGUAGES: tuple[Language, ...] = ("zh", "en")


def default_language() -> Language:
    """Chinese where `GRADECAST_LANG` or the system's locale is Chinese, and English elsewhere."""
    chosen = (os.environ.get(name) for name in ("GRADECAST_LANG", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, chosen), None) or locale.setlocale(locale.LC_CTYPE)
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"
