"""A compiled statement, and the result of rolling it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor

from dicehall.dice.protocol import DiceRecorder
from dicehall.notation.display import FormulaTemplate
from dicehall.notation.evaluation.arithmetic import COMPARISONS
from dicehall.notation.evaluation.compiler import Evaluator, FaceValues, compile_node
from dicehall.notation.limits import MAX_VALUE, check_value_range
from dicehall.notation.tree import Formula, Statement, Value


@dataclass(slots=True)
class Roll:
    total: int
    exact_total: Value
    # Both are None unless the formula has a goal.
    success: bool | None
    target: Value | None
    # Each term's value, and the length of `DiceRecorder.dice` after it. A set's terms are its parts.
    terms: Sequence[tuple[Value, int]]
    face_values: FaceValues
    # For a set, the roll of each formula.
    parts: Sequence[Roll] = ()


class _CompiledFormula:
    __slots__ = ("_goal", "_terms")

    def __init__(self, formula: Formula, terms: Sequence[Evaluator[Value]] = ()) -> None:
        self._terms = terms or [compile_node(term) for term in formula.terms]
        self._goal = (
            (COMPARISONS[goal.operator], compile_node(goal.target)) if (goal := formula.goal) else None
        )

    def roll(self, roller: DiceRecorder, templates: Sequence[FormulaTemplate] = ()) -> Roll:
        face_values: FaceValues = {}
        terms: list[tuple[Value, int]] = []
        exact_total: Value = 0
        for roll_term in self._terms:
            if templates:
                roller.label = templates[0].terms[len(terms)].draw_label
            value = roll_term(roller, face_values)
            terms.append((value, len(roller.dice)))
            exact_total += value
            if type(exact_total) is not int or abs(exact_total) > MAX_VALUE:
                check_value_range(exact_total)
        total = floor(exact_total)
        if self._goal is None:
            return Roll(total, exact_total, None, None, terms, face_values)
        compare, roll_target = self._goal
        if templates:
            roller.label = "target"
        target = roll_target(roller, face_values)
        return Roll(total, exact_total, compare(total, target), target, terms, face_values)


class _CompiledSet:
    __slots__ = ("_formulas",)

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self._formulas = [_CompiledFormula(formula) for formula in formulas]

    def roll(self, roller: DiceRecorder, templates: Sequence[FormulaTemplate] = ()) -> Roll:
        parts, terms, total = [], [], 0
        face_values: FaceValues = {}
        for index, formula in enumerate(self._formulas):
            parts.append(part := formula.roll(roller, templates[index : index + 1]))
            terms.append((part.total, len(roller.dice)))
            face_values |= part.face_values
            check_value_range(total := total + part.total)
        return Roll(total, total, None, None, terms, face_values, parts)


class Program:
    """A bound and validated `statement`. `roll(roller, templates)` rolls it.

    With `templates`, one for each formula, each draw has its term's label. Without, it has the roller's.
    """

    __slots__ = ("roll", "statement")

    def __init__(self, statement: Statement, terms: Sequence[Evaluator[Value]] = ()) -> None:
        """Pass `terms` if those of the only formula are already compiled."""
        self.statement = statement
        formulas = statement.formulas
        self.roll = (
            _CompiledSet(formulas) if statement.is_set else _CompiledFormula(formulas[0], terms)
        ).roll
