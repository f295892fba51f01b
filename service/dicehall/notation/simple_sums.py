"""Assembles a sum such as `2d20kh1 + 1d4[bless] + 7` from terms that earlier expressions compiled.

Most new expressions are new combinations of known terms, and this is three times as fast as parsing them.
"""

import re
from functools import lru_cache

from dicehall.errors import ProblemError
from dicehall.notation.analysis.validation import validate_statement
from dicehall.notation.display import FormulaTemplate, TermTemplate, create_templates
from dicehall.notation.evaluation.compiler import Evaluator, compile_node
from dicehall.notation.parser.dialects.default import DefaultParser
from dicehall.notation.program import Program
from dicehall.notation.tree import Formula, Negation, Node, Number, Statement, Sum, Value

_CACHED_TERM_COUNT = 4_096
# A term means the same whatever its neighbours are. Ten terms of 99 dice are within the limits of a roll.
_OPERAND = (
    r"(?:[0-9]{0,2}d[0-9]{1,3}(?:[kd][hl]?[0-9]{0,2})?|[0-9]{1,9})"
    # The parser reads full-width brackets as brackets too.
    r"(?:\[[^\[\]\uff3b\uff3d]{1,32}\])?"
)
_SIMPLE_SUM = re.compile(rf"{_OPERAND}(?: ?[+-] ?{_OPERAND}){{1,9}}")
_TERM = re.compile(rf"( ?([+-]?) ?({_OPERAND}))")


# The text is the term's part of the canonical text, with its operator unless it is the first.
type CompiledTerm = tuple[Node, Evaluator[Value], TermTemplate, str]


def compile_simple_sum(text: str) -> tuple[Program, FormulaTemplate] | None:
    """Return what the default dialect compiles `text` to, or None unless it is a valid simple sum."""
    if not _SIMPLE_SUM.fullmatch(text):
        return None
    terms: list[CompiledTerm] = []
    position = 0
    try:
        for term, sign, operand in _TERM.findall(text):
            is_constant = sign and operand.isdigit()
            terms.append(_compile_constant(sign, operand) if is_constant else _compile_term(term, position))
            position += len(term)
    except ProblemError:
        return None
    nodes, evaluators, templates, texts = zip(*terms, strict=True)
    program = Program(Statement((Formula(Sum(nodes)),)), evaluators)
    return program, FormulaTemplate("".join(texts), templates, None)


@lru_cache(_CACHED_TERM_COUNT)
def _compile_term(text: str, position: int) -> CompiledTerm:
    """Compile `text` at `position` in a sum with 0. A reroll tells equal terms apart by their position."""
    index = 1 if position else 0
    statement = DefaultParser("0".ljust(position) + text if index else f"{text}+0").parse()
    validate_statement(statement)
    node, [template] = statement.formulas[0].terms[index], create_templates(statement)
    canonical = template.expression.removeprefix("0") if index else template.expression.removesuffix(" + 0")
    return node, compile_node(node), template.terms[index], canonical


@lru_cache(_CACHED_TERM_COUNT)
def _compile_constant(sign: str, digits: str) -> CompiledTerm:
    """A later term that is a number needs no parser, and has no position."""
    number = Number(int(digits))
    node, label = Negation(number) if sign == "-" else number, str(number.value)
    text = f" {sign} {label}"
    template = TermTemplate(f"-{label}" if sign == "-" else label, label, label, text, "")
    return node, compile_node(node), template, text
