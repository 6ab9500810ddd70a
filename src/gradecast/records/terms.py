"""Terms. A term is `YYYY-N`: the year in which the academic year starts, and its Nth term.

Terms sort as text. Terms 1 and 2 are the regular ones; a third or fourth is usually a short summer term.
"""

import re
import unicodedata

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SPAN = _YEAR + r" ?(?:-|/|~|至)? ?(?P<end>(?:19|20)\d\d|\d\d(?!\d))"
_NUMBER = r"(?:第|term ?|semester ?|sem ?|s|t|hk ?)?(?P<number>0?[1-4]|[一二三四上下])"
_SEASON = r"(?P<season>秋|春|夏|暑|小|短|fall|autumn|spring|summer)[季期假]?"
_GAP = r"(?:学年度?|年度?)?[ ._/,(-]*"
_END = r" ?(?:学期|term|semester)?\)?(?:\(.{1,4}学期\))?"

_NUMBERS = {"一": 1, "二": 2, "三": 3, "四": 4, "上": 1, "下": 2}
_SEASONS = {"秋": 1, "fall": 1, "autumn": 1, "春": 2, "spring": 2}
_SUMMER = 3

# In order of trial. A year that stands with a season is a calendar year, unless it is a span.
_SPELLINGS = [
    re.compile(pattern + _END)
    for pattern in (
        _SPAN + _GAP + _NUMBER + r"(?:-\d)?",
        _SPAN + _GAP + _SEASON,
        _SEASON + r"(?: term| semester)?[ ,_-]*" + _SPAN,
        _YEAR + _GAP + _SEASON,
        _SEASON + r"(?: term| semester)?[ ,_-]*" + _YEAR,
        # 2024年上学期 is spring to some schools and autumn to others, so 上 and 下 need a span.
        _YEAR + _GAP + r"(?![上下]|第[上下])" + _NUMBER,
        _NUMBER + r"[ ,/]+" + _YEAR,
        # Excel turns a typed 2023-1 into the first of that month.
        _YEAR + r"[-/年](?P<number>0?[1-4])(?:[-/]0?1(?:[ t]0?0:00(?::00[.0]*)?)?|月)",
    )
]
_EXCEL_MONTH = re.compile(r"(jan|feb|mar)-(\d\d)")
_IN_TEXT = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?: ?[-~至] ?(?:19|20)\d\d)?[ 学年度]*"
    r"(?:第? ?[1-4一二三四上下] ?学期"
    r"|[-_][1-4](?![\d班月]|-\d)|[秋春夏]季?(?:学期)?|(?:fall|autumn|spring|summer))"
    r"|(?:fall|autumn|spring|summer) (?:19|20)\d\d"
)


def parse_term(label: str) -> str | None:
    """The term that a label spells, or None."""
    text = _plain(label)
    if month := _EXCEL_MONTH.fullmatch(text):
        return f"20{month[2]}-{('jan', 'feb', 'mar').index(month[1]) + 1}"
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(text):
            parts = match.groupdict()
            year, end = int(parts["year"]), parts.get("end")
            if end and int(end) % 100 != (year + 1) % 100:
                continue
            if season := parts.get("season"):
                number = _SEASONS.get(season, _SUMMER)
                return f"{year - (number > 1 and not end)}-{number}"
            return f"{year}-{_NUMBERS.get(parts['number']) or int(parts['number'])}"
    return None


def term_label_in(text: str) -> str | None:
    """The label of the one term that a title, sheet name or file name mentions."""
    labels = {label for label in _IN_TEXT.findall(_plain(text)) if parse_term(label)}
    return labels.pop() if len(labels) == 1 else None


def year_of(term: str) -> int:
    return int(term[:4])


def number_of(term: str) -> int:
    return int(term[-1])


def next_term(term: str) -> str:
    """The regular term that follows."""
    return f"{year_of(term)}-2" if number_of(term) == 1 else f"{year_of(term) + 1}-1"


def year_before(term: str) -> str:
    return f"{year_of(term) - 1}-{number_of(term)}"


def clock(term: str) -> float:
    """Time in regular terms. Later terms of a year fall between its second and the next year's first."""
    return 2 * year_of(term) + {1: 0.0, 2: 1.0, 3: 1.5, 4: 1.75}[number_of(term)]


def _plain(label: str) -> str:
    text = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", label)).casefold()
    # Spreadsheets leave ".0" on a whole number.
    return re.sub(r"\.0+\b|\.$", "", " ".join(text.split()))
