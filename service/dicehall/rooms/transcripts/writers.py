"""Serializes transcript lines. Each writer escapes every string, so that users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable
from html import escape
from typing import ClassVar

from dicehall.rooms.transcripts.lines import TranscriptLine

# Blocks scripts and requests even if the file is opened from disk.
CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"

_TRIMMED_NOTICE = "The oldest events were deleted before this export."
# Marks that reorder the text after them, and line separators that some viewers apply.
_REORDERING_MARKS = re.compile("[\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# The inline syntax of CommonMark and its common extensions.
_MARKDOWN_INLINE_SYNTAX = "\\`*_[]|~$@{}<>&"
# What starts an autolink or closes a heading. `re` is fastest if each alternative starts with a literal.
_MARKDOWN_SYNTAX = re.compile(
    "|".join([*map(re.escape, _MARKDOWN_INLINE_SYNTAX), r":(?=//)|\.(?<=[wW]{3}\.)|#$"])
)
_MARKDOWN_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_MARKDOWN_BLOCK_START = re.compile(r"^(?=[-+=#:])|^\d+(?=[.)])", re.MULTILINE)
# A spreadsheet may also split at a semicolon, a tab or a line break, depending on its locale.
_BEFORE_FORMULA = re.compile(r"[;\t\n](?=[ \"]*[=+@\-\uff1d\uff0b\uff20\uff0d]|(?<=^;)[\t\n])")
_STYLE = """\
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
p { margin: 0; padding: .3rem 0; border-top: 1px solid #8883; white-space: pre-wrap; overflow-wrap: anywhere }
q { display: block; margin-left: 1rem; padding-left: .6rem; border-left: 3px solid #8886; quotes: none }
small { opacity: .75; font-variant-numeric: tabular-nums }"""


def _remove_reordering_marks(text: str) -> str:
    return text if text.isascii() else _REORDERING_MARKS.sub("", text)


class TranscriptWriter:
    extension: ClassVar[str]
    media_type: ClassVar[str]

    def format_header(self, title: str, *, is_complete: bool) -> str:
        raise NotImplementedError

    def format_lines(self, lines: Iterable[TranscriptLine]) -> str:
        raise NotImplementedError

    def format_footer(self) -> str:
        return ""


class _DocumentWriter(TranscriptWriter):
    """Groups the lines under a heading for each date."""

    def __init__(self) -> None:
        self._date = ""

    def format_lines(self, lines: Iterable[TranscriptLine]) -> str:
        parts = []
        for line in lines:
            if (date := line.at[:10]) != self._date:
                self._date = date
                parts.append(self._format_heading(f"{date} (UTC)"))
            context = ", ".join(filter(None, (line.character, line.visibility, line.label)))
            parts.append(self._format_line(line, f"{line.at[11:16]} #{line.seq}", context))
        return "".join(parts)

    def _format_heading(self, text: str) -> str:
        raise NotImplementedError

    def _format_line(self, line: TranscriptLine, prefix: str, context: str) -> str:
        raise NotImplementedError


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(_escape_markdown_character, _remove_reordering_marks(text))


def _escape_markdown_character(match: re.Match[str]) -> str:
    return _MARKDOWN_ENTITIES.get(match[0]) or f"\\{match[0]}"


class MarkdownWriter(_DocumentWriter):
    extension, media_type = "md", "text/markdown"

    def format_header(self, title: str, *, is_complete: bool) -> str:
        return f"# {_escape_markdown(title)}\n" + ("" if is_complete else f"\n{_TRIMMED_NOTICE}\n")

    def _format_heading(self, text: str) -> str:
        return f"\n## {text}\n\n"

    def _format_line(self, line: TranscriptLine, prefix: str, context: str) -> str:
        author = f"- {prefix} **{_escape_markdown(line.member)}**"
        if context:
            author += f" ({_escape_markdown(context)})"
        if not line.is_quotation and "\n" not in line.text:
            return f"{author}: {_escape_markdown(line.text)}\n"
        # In a block quote, a message cannot pass for a roll or for another event.
        unindented = "\n".join(map(str.strip, _escape_markdown(line.text).split("\n")))
        quoted = _MARKDOWN_BLOCK_START.sub(r"\g<0>\\", unindented).replace("\n", "  \n  > ")
        return f"{author}:\n  > {quoted}\n"


def _escape_html(text: str) -> str:
    return escape(_remove_reordering_marks(text))


class HtmlWriter(_DocumentWriter):
    extension, media_type = "html", "text/html"

    def format_header(self, title: str, *, is_complete: bool) -> str:
        return (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{_escape_html(title)}</title>\n<style>\n{_STYLE}\n</style>\n"
            f"<h1>{_escape_html(title)}</h1>\n" + ("" if is_complete else f"<p>{_TRIMMED_NOTICE}</p>\n")
        )

    def _format_heading(self, text: str) -> str:
        return f"<h2>{text}</h2>\n"

    def _format_line(self, line: TranscriptLine, prefix: str, context: str) -> str:
        author = f"<b><bdi>{_escape_html(line.member)}</bdi></b>"
        if context:
            author += f" (<bdi>{_escape_html(context)}</bdi>)"
        text = f"<bdi>{_escape_html(line.text)}</bdi>"
        if line.is_quotation:
            text = f"<q>{text}</q>"
        return f'<p id="event-{line.seq}"><small>{prefix}</small> {author}: {text}</p>\n'

    def format_footer(self) -> str:
        return "</html>\n"


def _escape_cell(value: object) -> object:
    if not isinstance(value, str) or not value or value.isalnum():
        return value
    # The separator stands for the start of the cell, so that `re` need only search for separators.
    return _BEFORE_FORMULA.sub(_append_apostrophe, f";{_remove_reordering_marks(value)}")[1:]


def _append_apostrophe(match: re.Match[str]) -> str:
    return f"{match[0]}'"


class CsvWriter(TranscriptWriter):
    extension, media_type = "csv", "text/csv"

    def format_header(self, title: str, *, is_complete: bool) -> str:
        # Excel reads the file as UTF-8 only if it starts with a byte order mark.
        return "\ufeff" + ",".join(TranscriptLine._fields) + "\r\n"

    def format_lines(self, lines: Iterable[TranscriptLine]) -> str:
        output = io.StringIO()
        csv.writer(output).writerows(map(_escape_cell, line) for line in lines)
        return output.getvalue()
