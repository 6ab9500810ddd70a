"""HTML tables and Excel 2003 XML, both of which registrars' systems save as `.xls`."""

from collections.abc import Iterator

from lxml import etree

from gradecast.intake.grid import Cells, Grid
from gradecast.intake.limits import MEGABYTE, check_limit
from gradecast.messages import InputError, Message

SPREADSHEET = "{urn:schemas-microsoft-com:office:spreadsheet}"


def safe_parser() -> etree.XMLParser:
    """Entities are not expanded, so a document can neither read other files nor grow."""
    return etree.XMLParser(resolve_entities=False, encoding="utf-8")


def read_markup(file: str, text: str) -> list[Grid]:
    data = text.lstrip().encode()
    check_limit(file, markup_megabytes=len(data) / MEGABYTE)
    if b"<Worksheet" in data or b":Worksheet " in data:
        try:
            sheets = etree.fromstring(data, safe_parser()).iter(SPREADSHEET + "Worksheet")
        except etree.XMLSyntaxError:
            raise InputError(Message("intake.damaged", file=file)) from None
        return [Grid.of_rows(file, sheet.get(SPREADSHEET + "Name"), _xml_rows(file, sheet)) for sheet in sheets]
    lowered = data.lower()
    if b"<table" not in lowered:
        raise InputError(Message("intake.no_html_table", file=file))
    # The HTML parser accepts anything, so a download that was cut short would lose rows unnoticed.
    if lowered.rfind(b"</table") < lowered.rfind(b"<tr"):
        raise InputError(Message("intake.damaged", file=file))
    page = etree.fromstring(data, etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True))
    etree.strip_elements(page, "script", "style", with_tail=False)
    return [Grid.of_rows(file, None, _html_rows(file, page))]


def _html_rows(file: str, page: etree._Element) -> Iterator[Cells]:
    """All tables as one sheet, as Excel opens them. A heading between tables is a row of its own."""
    spans: dict[int, tuple[int, str | None]] = {}
    for element in page.iter("tr", "caption", "h1", "h2", "h3", "h4", "p"):
        if element.tag != "tr":
            if next(element.iterancestors("td", "th"), None) is None:
                yield [_text(element)]
            continue
        if element.find(".//tr") is not None:
            continue
        cells: dict[int, str | None] = {column: text for column, (_, text) in spans.items()}
        spans = {column: (left - 1, text) for column, (left, text) in spans.items() if left > 1}
        column = 0
        for cell in element.iterchildren("td", "th"):
            while column in cells:
                column += 1
            across, down = _count(cell.get("colspan"), 1), _count(cell.get("rowspan"), 1)
            check_limit(file, columns=column + across)
            for offset in range(across):
                cells[column + offset] = None if offset else _text(cell)
                if down > 1:
                    spans[column + offset] = (down - 1, cells[column + offset])
        yield [cells.get(index) for index in range(max(cells, default=-1) + 1)]


def _xml_rows(file: str, sheet: etree._Element) -> Iterator[Cells]:
    written = 0
    for row in sheet.iter(SPREADSHEET + "Row"):
        number = max(written + 1, _count(row.get(SPREADSHEET + "Index"), 0))
        check_limit(file, rows=number)
        yield from ([] for _ in range(number - written - 1))
        written = number
        cells: list[str | None] = []
        for cell in row.iterchildren(SPREADSHEET + "Cell"):
            skipped = max(0, _count(cell.get(SPREADSHEET + "Index"), 0) - 1 - len(cells))
            merged = _count(cell.get(SPREADSHEET + "MergeAcross"), 0)
            check_limit(file, columns=len(cells) + skipped + merged)
            data = cell.find(SPREADSHEET + "Data")
            cells += [*[None] * skipped, None if data is None else _text(data), *[None] * merged]
        yield cells


def _text(element: etree._Element) -> str:
    return " ".join("".join(map(str, element.itertext())).split())


def _count(attribute: str | None, default: int) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and int(attribute) else default
