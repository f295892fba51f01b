"""Parses a random table from pasted lines, CSV or a Markdown table."""

import csv
import io
import re
from typing import NamedTuple

from dicehall.errors import ProblemError
from dicehall_schemas.base import UNPRINTABLE, normalize_text
from dicehall_schemas.random_tables import MAX_ROW_LENGTH, MAX_ROWS

_MAX_LINES = 3 * MAX_ROWS
_MAX_HEADING_LINES = 5
_DASH = "[-\u2010-\u2015\u2212~]"
_RANGE = (
    rf"(?P<low>[-\u2212]?\d{{1,7}})(?:\s?(?:{_DASH}{{1,2}}|to|\.\.)\s?(?P<high>[-\u2212]?\d{{1,7}}))?"
    r"(?P<open>\+| or (?:more|higher|less|lower))?"
)
_RANGE_CELL = re.compile(rf"{_RANGE}[.):]?")
_RANGE_LINE = re.compile(rf"{_RANGE}(?:[.):,;]?\s{_DASH}\s|[.):,;]?\s|[.):,;](?!\d)|$)(?P<text>.*)")
_DELIMITER_AFTER_RANGE = re.compile(rf'\|? *"?{_RANGE}[.):]?"? *(?P<delimiter>[\t;,|])')
_DICE = re.compile(r"(?<!\w)\d{0,3}d(?:\d{1,7}|%)(?: ?\+ ?(?:\d{0,3}d)?\d{1,7}){0,3}(?!\w)", re.IGNORECASE)
_RULER = re.compile(r"[\s|:=,;\"-]*|```\w*")
_BULLET = re.compile("^[-*\u2022] ")
# A spreadsheet converts a range such as 1-3 to a date.
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE_CELL = re.compile(
    rf'"?(?P<date>\d{{1,4}}[/.-]\d{{1,2}}[/.-]\d{{1,4}}|\d{{1,2}}-{_MONTH}|{_MONTH}-\d{{1,2}})"?[\t;,]'
)
_LOW_HEADERS = frozenset({"low", "min", "from"})
_WEIGHT_HEADERS = frozenset({"weight", "weights"})
_D66 = "1d6 * 10 + 1d6"


class SourceRow(NamedTuple):
    """A row before validation. `line` counts from 1, and is None unless the row is from text."""

    low: int | None
    high: int | None
    weight: int | None
    text: str
    line: int | None = None
    is_open_ended: bool = False


class ImportedTable(NamedTuple):
    title: str | None
    expression: str | None
    rows: list[SourceRow]


class _Line(NamedTuple):
    number: int
    cells: list[str]


def parse_table_text(text: str) -> ImportedTable:
    """Parse `text`, or raise `invalid-table` with the line number. The caller validates the ranges."""
    lines = _split_cells(text.removeprefix("\ufeff"))
    lines = _move_range_column_first(lines)
    first_ranged_index = next((index for index, line in enumerate(lines) if _match_range(line)), None)
    header_index = next(
        (index for index, line in enumerate(lines[:_MAX_HEADING_LINES]) if _find_weight_column(line) >= 0), -1
    )
    if header_index >= 0:
        heading_count = header_index + 1
        rows = [_parse_weighted_row(line, lines[header_index]) for line in lines[heading_count:]]
        if (
            rows
            and rows[-1].text.casefold() == "total"
            and rows[-1].weight == sum(row.weight or 0 for row in rows[:-1])
        ):
            rows.pop()
    elif first_ranged_index is None:
        if 0 < len(lines) <= _MAX_HEADING_LINES and _is_header_row(lines[-1], is_only_line=len(lines) == 1):
            raise _create_error(f"Line {lines[-1].number} is a header, and no row follows it.")
        heading_count = int(bool(lines) and _is_list_heading(lines))
        rows = [
            SourceRow(None, None, 1, _BULLET.sub("", _join_cells(line.cells)), line.number)
            for line in lines[heading_count:]
        ]
    else:
        heading_count = first_ranged_index
        rows = _parse_ranged_rows(lines[:heading_count], lines[heading_count:])
    if not 1 <= len(rows) <= MAX_ROWS:
        raise _create_error(f"A table has from 1 to {MAX_ROWS:,} rows, not {len(rows):,}.")
    for row in rows:
        if len(row.text) > MAX_ROW_LENGTH:
            raise _create_error(f"Line {row.line} has more than {MAX_ROW_LENGTH:,} characters of text.")
    headings = [" ".join(line.cells).strip("# ") for line in lines[:heading_count]]
    has_title = heading_count > 0 and len(lines[0].cells) == 1 and not _DICE.match(headings[0])
    return ImportedTable(headings[0][:80] if has_title else None, _find_expression(headings), rows)


def _split_cells(text: str) -> list[_Line]:
    raw_lines = text.splitlines()
    if len(raw_lines) > _MAX_LINES:
        raise _create_error(f"`text` has more than {_MAX_LINES:,} lines.")
    for number, match in enumerate(map(_DATE_CELL.match, raw_lines), 1):
        if match:
            detail = f"Line {number} starts with the date {match['date']}, not a range."
            raise _create_error(f"{detail} Format the spreadsheet's column as text and enter it again.")
    records = list(enumerate(([line] for line in raw_lines), 1))
    if delimiter := _find_delimiter(raw_lines):
        # Only files quote their cells. In a Markdown table a quotation mark is text.
        quoting = csv.QUOTE_NONE if delimiter == "|" else csv.QUOTE_MINIMAL
        stream = io.StringIO(text, newline=None)
        reader = csv.reader(stream, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
        try:
            records = [(reader.line_num, cells) for cells in reader]
        except csv.Error:
            detail = f"Line {reader.line_num} has an unbalanced quotation mark. Quote the whole cell."
            raise _create_error(detail) from None
    lines = []
    for number, raw_cells in records:
        cells = [" ".join(words) for words in map(str.split, raw_cells) if words]
        joined = "".join(cells)
        if match := UNPRINTABLE.search(joined):
            raise _create_error(f"Line {number} holds the control character U+{ord(match[0]):04X}.")
        if not _RULER.fullmatch(joined) and joined != "sep=":
            lines.append(_Line(number, cells))
    return lines


def _find_delimiter(lines: list[str]) -> str | None:
    """Return the delimiter that follows the range on most numbered lines, or that of a header row."""
    for line in lines[:_MAX_HEADING_LINES]:
        for delimiter in "\t;,|":
            cells = [cell.strip(' "').casefold() for cell in line.split(delimiter)]
            if len(cells) > 1 and (_WEIGHT_HEADERS.intersection(cells) or _is_range_header(cells[-1])):
                return delimiter
    stripped = [line.lstrip(" \t,;") for line in lines]
    delimiters = [match["delimiter"] for match in map(_DELIMITER_AFTER_RANGE.match, stripped) if match]
    numbered_count = sum(line.lstrip('|" ')[:1].isdigit() for line in stripped)
    return max("\t;,|", key=delimiters.count) if 2 * len(delimiters) > numbered_count else None


def _is_range_header(cell: str) -> bool:
    return cell.casefold() in ("roll", "range") or _DICE.fullmatch(cell) is not None


def _is_header_row(line: _Line, *, is_only_line: bool) -> bool:
    """Spaces separate cells only if `is_only_line`, since `2d6 goblins` may be the last row of a list."""
    separator = "[ ;,|]" if is_only_line else "[;,|]"
    cells = [text for cell in re.split(separator, "|".join(line.cells)) if (text := cell.strip(' "'))]
    return len(cells) > 1 and (
        cells[0].casefold() in _LOW_HEADERS or _is_range_header(cells[0]) or _is_range_header(cells[-1])
    )


def _move_range_column_first(lines: list[_Line]) -> list[_Line]:
    """Reorder the cells if a header such as `Result,d100` puts the ranges last."""
    for index, (_, cells) in enumerate(lines[:_MAX_HEADING_LINES]):
        if (
            len(cells) > 1
            and _is_range_header(cells[-1])
            and not _RANGE_CELL.fullmatch(cells[0])
            and all(_RANGE_CELL.fullmatch(line.cells[-1]) for line in lines[index + 1 :])
        ):
            return [_Line(number, [cells[-1], *cells[:-1]]) for number, cells in lines]
    return lines


def _match_range(line: _Line) -> re.Match[str] | None:
    return _RANGE_CELL.fullmatch(line.cells[0]) or _RANGE_LINE.match(line.cells[0])


def _find_weight_column(line: _Line) -> int:
    is_header = len(line.cells) > 1 and not _match_range(line)
    columns = (index for index, cell in enumerate(line.cells) if cell.casefold() in _WEIGHT_HEADERS)
    return next(columns, -1) if is_header and not _DICE.fullmatch(line.cells[0]) else -1


def _parse_weighted_row(line: _Line, header: _Line) -> SourceRow:
    cells, column = list(line.cells), _find_weight_column(header)
    # An unquoted delimiter in the text moves a final weight to the right.
    weight = cells.pop(-1 if column == len(header.cells) - 1 else min(column, len(cells) - 1))
    weight = weight.removesuffix(".0")
    if not (weight.isdecimal() and len(weight) <= 6 and int(weight)):
        raise _create_error(f"The weight on line {line.number} is not a whole number from 1 to 999,999.")
    return SourceRow(None, None, int(weight), _join_cells(cells), line.number)


def _is_list_heading(lines: list[_Line]) -> bool:
    first = lines[0].cells[0]
    dice = _DICE.search(first)
    names_list_die = dice is not None and dice[0].lower().removeprefix("1") == f"d{len(lines) - 1}"
    is_above_bullets = not _BULLET.match(first) and all(_BULLET.match(line.cells[0]) for line in lines[1:])
    return len(lines) > 1 and (first[0] == "#" or first[-1] == ":" or names_list_die or is_above_bullets)


def _parse_ranged_rows(headings: list[_Line], lines: list[_Line]) -> list[SourceRow]:
    if len(headings) > _MAX_HEADING_LINES:
        raise _create_error(f"Line {headings[-1].number} has no range, but line {lines[0].number} has one.")
    has_two_columns = (headings and headings[-1].cells[0].casefold() in _LOW_HEADERS) or all(
        len(line.cells) > 2 and line.cells[0].isdecimal() and line.cells[1].isdecimal() for line in lines
    )
    rows: list[SourceRow] = []
    for line in lines:
        if headings and line.cells == headings[-1].cells:
            continue
        if has_two_columns and len(line.cells) > 2 and line.cells[1].isdecimal():
            line = _Line(line.number, ["-".join(line.cells[:2]), *line.cells[2:]])
        if match := _match_range(line):
            rows.append(_parse_ranged_row(line, match, is_first=not rows))
        elif len(line.cells) == 1 and line.cells[0][0].islower() and rows:
            # Text that is copied from a page continues on the next line.
            rows[-1] = rows[-1]._replace(text=f"{rows[-1].text} {line.cells[0]}"[: MAX_ROW_LENGTH + 1])
        else:
            raise _create_error(f"Line {line.number} does not start with a number or a range, such as 1-3.")
    return rows


def _parse_ranged_row(line: _Line, match: re.Match[str], *, is_first: bool) -> SourceRow:
    low = normalize_text(match["low"])
    high = normalize_text(match["high"]) if match["high"] else low
    # After the first row, 0, 00 and 000 are the highest faces of d10, d100 and d1000.
    bounds = [int(number) or (0 if is_first else 10 ** len(number)) for number in (low, high)]
    if is_first and bounds[0] > bounds[1] == 0:
        bounds[1] = 10 ** len(high)
    text = match.groupdict().get("text") or ""
    if bounds[0] > bounds[1]:
        if not (text and match.string[match.end("low")] == " "):
            raise _create_error(f"The range {low}-{high} on line {line.number} ends before it starts.")
        # In `6 - 2 bandits`, the second number starts the text.
        bounds[1], text = bounds[0], match.string[match.start("high") :]
    text = _join_cells([text, *line.cells[1:]])
    return SourceRow(bounds[0], bounds[1], None, text, line.number, is_open_ended=bool(match["open"]))


def _join_cells(cells: list[str]) -> str:
    return ", ".join(filter(None, cells))


def _find_expression(headings: list[str]) -> str | None:
    for heading in reversed(headings):
        if match := _DICE.search(heading):
            expression = match[0].lower()
            return _D66 if expression in ("d66", "1d66") else expression
    return None


def _create_error(detail: str) -> ProblemError:
    return ProblemError("invalid-table", detail, pointer="/text")
