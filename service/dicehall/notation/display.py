"""The fixed text of a roll's breakdown and summary, prepared once for each expression.

A summary shortens and marks users' text, so that it cannot displace the dice or be mistaken for them.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dicehall.notation.formatter import format_statement, format_terms, join_terms
from dicehall.notation.text import LABEL
from dicehall.notation.tree import DiceNode, Formula, Node, Statement, iterate_nodes
from dicehall.notation.variables import BRACED_VARIABLE
from dicehall_schemas.text import MAX_DISPLAY_LENGTH, add_quotes, remove_invisible_characters, truncate_text

_MAX_COMMENT_LENGTH = 100
_MAX_DRAW_LABEL_LENGTH = 64
_MAX_EMBEDDED_LENGTH = 200
_MAX_COMPACT_NAME_LENGTH = 8

_USER_TEXT = re.compile(rf"{BRACED_VARIABLE}|@[\w.]+|{LABEL}")
_PLAIN_WORDS = re.compile(r"[A-Za-z ,.!?'-]*")
_SUBSTITUTES = {
    "Ps": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
    "Pe": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
}


@dataclass(slots=True)
class TermTemplate:
    expression: str
    label: str
    # `label`, truncated because every run of the term's dice repeats it.
    draw_label: str
    # The term in a summary, with its operator unless it is the first.
    summary: str
    # "sa" or "sd" if the summary sorts its dice.
    sort_order: str

    @property
    def compact_summary(self) -> str:
        return _remove_user_text(self.summary)


@dataclass(slots=True)
class FormulaTemplate:
    # The canonical text.
    expression: str
    terms: Sequence[TermTemplate]
    goal_operator: str | None


def create_templates(statement: Statement) -> list[FormulaTemplate]:
    templates: list[FormulaTemplate] = []
    previous = None
    for formula in statement.formulas:
        templates.append(templates[-1] if formula is previous else _create_template(formula))
        previous = formula
    return templates


def format_comment(comment: str) -> str:
    """`comment` for the start of a summary. It is quoted if it could be read as numbers or dice."""
    text = _sanitize_text(comment, _MAX_COMMENT_LENGTH)
    is_quoted = any(character.isnumeric() or character in "=:[(" for character in text)
    return add_quotes(text) if is_quoted else text


def format_embedded(statement: Statement) -> str:
    """The canonical text, for the summary of a check that has the expression as an input."""
    text = _USER_TEXT.sub(_sanitize_match, format_statement(replace(statement, comment=None)))
    if statement.comment:
        commented = f"{text} # {format_comment(statement.comment)}"
        text = commented if len(commented) <= _MAX_EMBEDDED_LENGTH else text
    return text if len(text) <= _MAX_EMBEDDED_LENGTH else _remove_user_text(text)


def _remove_user_text(term: str) -> str:
    """A term's text without labels, and with short variable names, for a summary that is too long."""

    def shorten_match(match: re.Match[str]) -> str:
        return "" if match[0][0] == "[" else _shorten_reference(match[0], _MAX_COMPACT_NAME_LENGTH)

    return _USER_TEXT.sub(shorten_match, term)


def _create_template(formula: Formula) -> FormulaTemplate:
    terms: list[TermTemplate] = []
    texts = format_terms(formula)
    for node, (text, label) in zip(formula.terms, texts, strict=True):
        summary = _USER_TEXT.sub(_sanitize_match, text) if "[" in text or "@" in text else text
        if terms:
            summary = f" - {summary[1:]}" if summary[0] == "-" else f" + {summary}"
        sort_order = _get_sort_order(node) if "sa" in text or "sd" in text else ""
        draw_label = (
            truncate_text(label, _MAX_DRAW_LABEL_LENGTH) if len(label) > _MAX_DRAW_LABEL_LENGTH else label
        )
        terms.append(TermTemplate(text, label, draw_label, summary, sort_order))
    return FormulaTemplate(join_terms(formula, texts), terms, formula.goal.operator if formula.goal else None)


def _get_sort_order(term: Node) -> str:
    """Dice of several pools in one term stay in draw order, so that they can be told apart."""
    pools = [node for node in iterate_nodes(term) if isinstance(node, DiceNode)]
    return pools[0].sort_order if len(pools) == 1 else ""


def _sanitize_match(match: re.Match[str]) -> str:
    if match[0][0] == "[":
        return f"[{_sanitize_text(match[0][1:-1], MAX_DISPLAY_LENGTH)}]"
    return _shorten_reference(match[0], MAX_DISPLAY_LENGTH)


def _shorten_reference(reference: str, max_length: int) -> str:
    if reference[1] != "{":
        return f"@{_sanitize_text(reference[1:], max_length)}"
    name = re.sub(r"\\.?|[{}]", "", reference[2:-1])
    return f"@{{{_sanitize_text(name, max_length)}}}"


def _sanitize_text(text: str, max_length: int) -> str:
    """At most `max_length` visible characters, which cannot reorder their neighbours or look like faces."""
    if len(text) <= max_length and _PLAIN_WORDS.fullmatch(text):
        return text
    text = truncate_text(remove_invisible_characters(text), max_length)
    # Faces are numbers in parentheses, and a bracket could appear to end a label.
    if any(character.isnumeric() for character in text):
        text = "".join([_SUBSTITUTES.get(unicodedata.category(character), character) for character in text])
    if any(unicodedata.bidirectional(character) in ("R", "AL", "AN") for character in text):
        return f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
    return text
