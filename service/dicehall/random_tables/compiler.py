"""Validates a random table, and compiles it to sorted ranges."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from dicehall.engine.expressions import get_macro_compiler
from dicehall.errors import ProblemError
from dicehall.random_tables.row_text import (
    Placeholder,
    compile_expression,
    compile_placeholder,
    split_row_text,
)
from dicehall.random_tables.text_import import SourceRow, parse_table_text
from dicehall_schemas.base import slugify
from dicehall_schemas.checks import MAX_SIDES
from dicehall_schemas.random_tables import MAX_TABLE_LENGTH, RandomTable, RowProof

MAX_PLACEHOLDERS_PER_ROW = 10
MAX_DISTINCT_PLACEHOLDERS = 100

_DEFAULT_NAME = "Table"
# In estimated microseconds, to list the totals of an expression that is not a single die.
_MAX_EXPRESSION_COST = 20_000
_MAX_REPORTED_FAULTS = 10


class Row(NamedTuple):
    low: int
    high: int
    text: str


def format_range(low: int, high: int) -> str:
    return str(low) if low == high else f"{low}-{high}"


class CompiledTable:
    """A table whose sorted `rows` cover each total of `expression` once. The constructor trusts its input."""

    def __init__(self, name: str, expression: str, rows: Sequence[Row]) -> None:
        self.name, self.expression, self.rows = name, expression, rows
        self._lows = [row.low for row in rows]
        self.nested_names: dict[str, str] = {}
        """The name of each nested table as it is written, by slug."""
        self.dice_by_nested_slugs: dict[tuple[str, ...], int] = {}
        """For each combination of nested tables in a row, the most dice of that row's inline rolls."""
        placeholders: dict[str, Placeholder] = {}
        first_rows: dict[tuple[str, ...], Row] = {}
        for row in rows:
            first_rows.setdefault(tuple(split_row_text(row.text)[1::2]), row)
        for contents, row in first_rows.items():
            try:
                self._add_placeholders(contents, placeholders)
            except ProblemError as error:
                detail = f"In the text of row {format_range(row.low, row.high)}: {error.detail}"
                raise ProblemError(error.code, detail) from None

    def _add_placeholders(self, contents: Sequence[str], placeholders: dict[str, Placeholder]) -> None:
        if len(contents) > MAX_PLACEHOLDERS_PER_ROW:
            raise ProblemError("limit", f"A row has at most {MAX_PLACEHOLDERS_PER_ROW} `[[...]]`.")
        slugs, dice_count = [], 0
        for content in contents:
            if content not in placeholders:
                placeholders[content] = compile_placeholder(content)
            if isinstance(placeholder := placeholders[content], str):
                slugs.append(slugify(placeholder))
                self.nested_names[slugs[-1]] = placeholder
            else:
                dice_count += placeholder.max_dice_count
        key = tuple(sorted(slugs))
        self.dice_by_nested_slugs[key] = max(dice_count, self.dice_by_nested_slugs.get(key, 0))
        if max(len(placeholders), len(self.dice_by_nested_slugs) - 1) > MAX_DISTINCT_PLACEHOLDERS:
            detail = f"A table has at most {MAX_DISTINCT_PLACEHOLDERS} different `[[...]]`"
            raise ProblemError("limit", f"{detail}, and as many combinations of nested tables.")

    def find_row_index(self, total: int) -> int:
        """Return the last row that starts at or below `total`, or else the first row."""
        return max(0, bisect_right(self._lows, total) - 1)

    def select_row(self, total: int) -> tuple[Row, RowProof | None]:
        return self.rows[self.find_row_index(total)], None


@lru_cache(32)
def compile_table(table: RandomTable) -> CompiledTable:
    """Raise a problem, with pointers relative to `table`, unless each total selects exactly one row."""
    name, expression = table.name, table.expression
    if table.rows is None:
        title, header_expression, source_rows = parse_table_text(table.text or "")
        name, expression, pointer = name or title, expression or header_expression, "/text"
    else:
        source_rows, pointer = (
            [SourceRow(row.low, row.high, row.weight, row.text) for row in table.rows],
            "/rows",
        )
    if sum(len(row.text) for row in source_rows) > MAX_TABLE_LENGTH:
        detail = f"The rows of a table have at most {MAX_TABLE_LENGTH:,} characters in total."
        raise ProblemError("limit", detail, pointer=pointer)
    ranged_rows = _assign_ranges(source_rows, pointer)
    indexed_rows = sorted(enumerate(ranged_rows), key=lambda entry: entry[1].low)
    rows = [row for _, row in indexed_rows]
    if expression:
        expression, totals = _list_totals(expression)
        _extend_open_ends(rows, totals, *(source_rows[indexed_rows[end][0]] for end in (0, -1)))
        gaps = _find_uncovered_totals(rows, totals)
    else:
        expression, gaps = _get_default_expression(rows), _find_gaps(rows)
    faults = [
        f"{_describe_row(source_rows, first_index, first)} and "
        f"{_describe_row(source_rows, second_index, second).lower()} overlap."
        for (first_index, first), (second_index, second) in pairwise(indexed_rows)
        if second.low <= first.high
    ]
    faults += [
        f"There is a gap: no row has {format_range(*gap)}, which {expression} can roll." for gap in gaps
    ]
    if faults := faults[:_MAX_REPORTED_FAULTS]:
        error = ProblemError("invalid-table", " ".join(faults))
        error.errors = [{"pointer": pointer, "detail": fault} for fault in faults]
        raise error
    try:
        return CompiledTable(name or _DEFAULT_NAME, expression, rows)
    except ProblemError as error:
        raise error.with_pointer_prefix(pointer) from None


def _assign_ranges(rows: list[SourceRow], pointer: str) -> list[Row]:
    if all(row.low is None and row.high is None for row in rows):
        ends = pairwise(accumulate((row.weight or 1 for row in rows), initial=0))
        return [Row(start + 1, end, row.text) for row, (start, end) in zip(rows, ends, strict=True)]
    ranged_rows = []
    for index, row in enumerate(rows):
        if row.low is None or row.weight is not None:
            detail = "If any row has a range, every row needs `low` and none may have `weight`."
            raise ProblemError("invalid-table", detail, pointer=f"{pointer}/{index}")
        if (high := row.low if row.high is None else row.high) < row.low:
            detail = f"`high` ({high}) is less than `low` ({row.low})."
            raise ProblemError("invalid-table", detail, pointer=f"{pointer}/{index}/high")
        ranged_rows.append(Row(row.low, high, row.text))
    return ranged_rows


def _describe_row(source_rows: list[SourceRow], index: int, row: Row) -> str:
    line = source_rows[index].line
    return f"{f'Line {line}' if line else f'Row {index + 1}'} ({format_range(row.low, row.high)})"


def _get_default_expression(rows: list[Row]) -> str:
    low, high = rows[0].low, max(row.high for row in rows)
    if low > 1:
        detail = (
            f"There is a gap: no row has {format_range(1, low - 1)}. If the table starts at {low}, "
            "give its dice as `expression` or in a header line, as 2d6."
        )
        raise ProblemError("invalid-table", detail, pointer="/expression")
    if (sides := high - low + 1) > MAX_SIDES:
        raise ProblemError("limit", f"The rows cover more than {MAX_SIDES:,} totals.", pointer="/rows")
    return f"1d{sides}" if low == 1 else f"1d{sides} - {1 - low}"


def _list_totals(text: str) -> tuple[str, list[int]]:
    """Return the canonical form of `text`, and every total that it can roll."""
    try:
        canonical_text = compile_expression(text).text
        compile_expression(canonical_text)
        expression = get_macro_compiler()(text, "default", {}, False, None).expression
        if expression.estimate_cost() > _MAX_EXPRESSION_COST:
            detail = "`expression` has too many totals to compare with the rows. Omit it to roll one die."
            raise ProblemError("limit", detail)
        return canonical_text, sorted(expression.compute_distribution().weights)
    except ProblemError as error:
        raise error.with_pointer_prefix("/expression") from None


def _extend_open_ends(rows: list[Row], totals: list[int], first: SourceRow, last: SourceRow) -> None:
    """Extend an end row such as `12+`, in place, over the `totals` beyond it."""
    if first.is_open_ended:
        rows[0] = rows[0]._replace(low=min(rows[0].low, totals[0]))
    if last.is_open_ended:
        rows[-1] = rows[-1]._replace(high=max(rows[-1].high, totals[-1]))


def _find_gaps(rows: list[Row]) -> list[tuple[int, int]]:
    covered_ends = accumulate((row.high for row in rows), max)
    return [
        (end + 1, row.low - 1) for end, row in zip(covered_ends, rows[1:], strict=False) if row.low > end + 1
    ]


def _find_uncovered_totals(rows: list[Row], totals: Iterable[int]) -> list[tuple[int, int]]:
    lows, covered_ends = [row.low for row in rows], list(accumulate((row.high for row in rows), max))
    gaps: list[tuple[int, int]] = []
    for total in totals:
        if total < lows[0] or total > covered_ends[bisect_right(lows, total) - 1]:
            gaps.append((gaps.pop()[0] if gaps and gaps[-1][1] == total - 1 else total, total))
    return gaps
