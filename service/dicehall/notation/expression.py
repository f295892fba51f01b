"""A parsed expression, whose variables are numbers. `macros` handles variables that hold text."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from types import MappingProxyType

from dicehall.dice.distribution import Distribution
from dicehall.dice.protocol import DiceRecorder
from dicehall.notation.analysis.binding import bind_variables, get_values
from dicehall.notation.analysis.bounds import BoundsAnalysis
from dicehall.notation.analysis.validation import validate_statement
from dicehall.notation.display import FormulaTemplate, create_templates, format_comment, format_embedded
from dicehall.notation.errors import RewritableError, create_notation_error
from dicehall.notation.evaluation.compiler import evaluate_constant
from dicehall.notation.formatter import format_statement
from dicehall.notation.parser.base import Parser
from dicehall.notation.parser.dialects import PARSERS
from dicehall.notation.parser.dialects.default import DefaultParser
from dicehall.notation.probability import weights
from dicehall.notation.probability.planner import Judgement, Planner
from dicehall.notation.program import Program, Roll
from dicehall.notation.rewrites import offer_rewrites
from dicehall.notation.simple_sums import compile_simple_sum
from dicehall.notation.tree import Statement, has_dice
from dicehall.notation.variables import VariableValue

type Variables = Mapping[str, VariableValue]

_CACHE_SIZE = 1_024
_MAX_SHORT_LENGTH = 24
# Microseconds to serialize one value of a distribution.
_COST_PER_VALUE = 6
_NO_VARIABLES: Variables = MappingProxyType({})


class Expression:
    """Created by `parse`. Two are equal if their trees are, whatever their dialects."""

    statement: Statement
    comment_position: int | None = None
    # The first position of each variable.
    variable_positions: Mapping[str, int] = MappingProxyType({})
    _allows_fractional_sides = False
    _program: Program | None

    def __init__(self, source: str, dialect: str, parsers: Mapping[str, type[Parser]] = PARSERS) -> None:
        self._source = source, dialect
        if parsers.get(dialect) is DefaultParser and (simple_sum := compile_simple_sum(source)):
            self._program, template = simple_sum
            self.statement, self.templates, self.text = (
                self._program.statement,
                [template],
                template.expression,
            )
            return
        if dialect not in parsers:
            raise create_notation_error("unsupported", f"`dialect` must be one of {', '.join(parsers)}.")
        parser = parsers[dialect](source)
        self._allows_fractional_sides = parser.allows_fractional_sides
        self.statement = parser.parse()
        self.comment_position = parser.comment_position
        self.variable_positions = parser.variable_positions
        self._program = None if parser.variable_positions else self.bind((), parser.needs_binding)

    @cached_property
    def text(self) -> str:
        """The canonical form, in the default dialect."""
        if self.statement.is_set or self.statement.comment:
            return format_statement(self.statement)
        return self.templates[0].expression

    @cached_property
    def templates(self) -> Sequence[FormulaTemplate]:
        """The fixed text in the breakdown and the summary of each formula."""
        return create_templates(self.statement)

    @cached_property
    def summary_comment(self) -> str:
        return format_comment(self.statement.comment or "")

    @cached_property
    def summary_text(self) -> str:
        return format_embedded(self.statement)

    @cached_property
    def can_fail(self) -> bool:
        """Whether, for some variables, a failure after its first die is not negligible."""
        return self._analyze_bounds().can_fail

    @cached_property
    def max_dice_count(self) -> int:
        """For any variables, the probability that it draws more dice is negligible."""
        return self._analyze_bounds().max_dice_count

    def _analyze_bounds(self) -> BoundsAnalysis:
        return BoundsAnalysis((self._program or self).statement.formulas)

    def bind(self, values: Sequence[int], needs_binding: bool = True) -> Program:
        """Compile with `values`, in the order of `variable_positions`. `compile_program` caches this."""
        statement = self.statement
        if needs_binding:
            statement = bind_variables(statement, dict(zip(self.variable_positions, values, strict=True)))
        validate_statement(statement, allows_fractional_sides=self._allows_fractional_sides)
        return Program(statement)

    def compile_program(self, variables: Variables) -> Program:
        return self._program or _bind_cached(*self._source, get_values(self.variable_positions, variables))

    def roll(self, roller: DiceRecorder, variables: Variables = _NO_VARIABLES) -> Roll:
        return self.compile_program(variables).roll(roller)

    def roll_total(self, roller: DiceRecorder, variables: Variables = _NO_VARIABLES) -> int:
        return self.compile_program(variables).roll(roller).total

    def estimate_cost(self, variables: Variables = _NO_VARIABLES) -> int:
        """The approximate microseconds to compute and serialize the odds. The estimate itself is fast."""
        plan = Planner(self.compile_program(variables).statement).plan_judgements()
        return round(plan.cost + plan.size * (_COST_PER_VALUE + plan.bits / 500))

    def compute_judgements(self, variables: Variables = _NO_VARIABLES) -> Distribution[Judgement]:
        """The distribution of the total paired with its success. Call `estimate_cost` first."""
        return Planner(self.compile_program(variables).statement).plan_judgements().result

    def compute_distribution(self, variables: Variables = _NO_VARIABLES) -> Distribution[int]:
        """The distribution of the total. Call `estimate_cost` first."""
        return weights.map_values(self.compute_judgements(variables), lambda judgement: judgement[0])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.statement == other.statement

    def __hash__(self) -> int:
        return hash(self.text)

    def __reduce__(self) -> tuple[Callable[[str, str], Expression], tuple[str, str]]:
        return parse, self._source

    def __repr__(self) -> str:
        return f"parse({self.text!r})"


# Players use thousands of short expressions. Each takes a few KiB, and is much faster to roll than to parse.
_parse_short, _parse_long = lru_cache(8 * _CACHE_SIZE)(Expression), lru_cache(_CACHE_SIZE)(Expression)


def parse(text: str, dialect: str = "default", variables: Variables = _NO_VARIABLES) -> Expression:
    """Parse `text`, or raise a `ProblemError`. `variables` serves only to test suggested rewrites."""
    try:
        return _parse_short(text, dialect) if len(text) <= _MAX_SHORT_LENGTH else _parse_long(text, dialect)
    except RewritableError as error:
        raise offer_rewrites(error, lambda rewrite: _compile_rewrite(rewrite, variables)) from None


@lru_cache(_CACHE_SIZE)
def _bind_cached(text: str, dialect: str, values: tuple[int, ...]) -> Program:
    try:
        return parse(text, dialect).bind(values)
    except RewritableError as error:
        raise offer_rewrites(error, lambda rewrite: Expression(rewrite, "default")) from None


def _compile_rewrite(text: str, variables: Variables) -> None:
    expression = Expression(text, "default")
    if expression.variable_positions.keys() <= variables.keys():
        program = expression.bind(get_values(expression.variable_positions, variables))
        for formula in program.statement.formulas:
            if not has_dice(formula.total):
                evaluate_constant(formula.total)
