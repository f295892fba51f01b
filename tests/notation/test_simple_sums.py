"""A sum that is assembled from cached terms must equal the same text as the parser reads it."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dicehall.dice.roller import DiceRoller
from dicehall.dice.sources import create_derived_source
from dicehall.errors import ProblemError
from dicehall.notation.expression import Expression
from dicehall.notation.parser.dialects.default import DefaultParser
from dicehall.notation.simple_sums import compile_simple_sum
from dicehall.notation.tree import DiceNode, iterate_nodes


class GeneralParser(DefaultParser):
    """An expression with any parser but `DefaultParser` itself is not assembled."""


OPERANDS = st.tuples(
    st.from_regex(r"[0-9]{0,2}d(6|20|66|[0-9]{1,3})([kd][hl]?[0-9]{0,2})?|[0-9]{1,9}", fullmatch=True),
    st.just("") | st.text("a Z1+-d#(\n\u05d0\uff3b\uff3d", min_size=1, max_size=8).map("[{}]".format),
).map("".join)
LATER_TERMS = st.tuples(st.sampled_from(["+", "-", " + ", " - ", " +", "- "]), OPERANDS).map("".join)
SUMS = st.tuples(OPERANDS, st.lists(LATER_TERMS, min_size=1, max_size=4).map("".join)).map("".join)


def describe_expression(text, parser):
    try:
        expression = Expression(text, "default", {"default": parser})
    except ProblemError as error:
        return error.to_problem()
    roller, [template] = DiceRoller(create_derived_source(b"key")), expression.templates
    roll = expression.compile_program({}).roll(roller, expression.templates)
    nodes = iterate_nodes(expression.statement.formulas[0].total)
    positions = [node.position for node in nodes if isinstance(node, DiceNode)]
    return (
        expression.statement,
        expression.text,
        list(template.terms),
        positions,
        roll,
        roller.dice,
        roller.draws,
    )


@given(SUMS)
@example("4d6kh3+4d6kh3-007")
@example("1d6[a\uff3d+1d4\uff3bb]+2")
@example("1d6[a\uff3d#b]+2")
@example("+".join(["99d6"] * 10))
@example("+".join(["99d6"] * 11))
def test_assembled_sum_equals_the_parsed_sum(text):
    assert describe_expression(text, DefaultParser) == describe_expression(text, GeneralParser)


@pytest.mark.parametrize("text", ["1d20+5", "2d20kh1 + 1d4[bless] - 1", "3+d6", "4d6dl1-2d8"])
def test_common_sums_are_assembled(text):
    assert compile_simple_sum(text)
