"""Which dice keep their faces when new faces change what a rule draws."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicehall.dice.rerolling import reroll_faces
from dicehall.dice.sources import SuppliedSource, create_derived_source
from dicehall.registry import GameRegistry

REGISTRY = GameRegistry()


def bind_check(inputs):
    check = REGISTRY.checks[inputs["type"]]
    return check, check.request.model_validate(inputs)


def reroll_dice(inputs, earlier_faces, indexes, new_faces):
    check, request = bind_check(inputs)
    source = SuppliedSource(new_faces)
    rerolled = reroll_faces([partial(check.rule, request)], earlier_faces, indexes, source)
    source.reject_unused_dice()
    return rerolled


@pytest.mark.parametrize(
    ("expression", "earlier_faces", "indexes", "new_faces", "faces", "sources"),
    [
        ("3d6", [1, 5, 2], [2, 0], [6, 4], [6, 5, 4], [None, 1, None]),
        ("1d6! + 1d6", [6, 2, 5], [0], [3], [3, 5], [None, 2]),
        ("1d6! + 1d6", [3, 5], [0], [6, 6, 1], [6, 6, 1, 5], [None, None, None, 1]),
        ("1d6! + 1d6!", [6, 2, 6, 5], [0], [1], [1, 6, 5], [None, 2, 3]),
        ("2d6!", [6, 6, 3, 4], [0], [2], [2, 6, 4], [None, 1, 3]),
        ("2d6!", [2, 6, 4], [0], [6, 1], [6, 6, 1, 4], [None, 1, None, 2]),
        ("2d6!!", [6, 6, 3, 4], [0], [2], [2, 6, 4], [None, 1, 3]),
        ("2d6ro1", [1, 1, 3, 4], [0], [5], [5, 1, 4], [None, 1, 3]),
        ("(1d4)d6 + 1d6", [3, 1, 2, 3, 6], [0], [1], [1, 1, 6], [None, 1, 4]),
        ("(1d4)d6 + 1d6", [1, 1, 6], [0], [2, 4], [2, 1, 4, 6], [None, 1, None, 2]),
        ("1d(1d4 * 2)", [4, 8], [0], [1, 2], [1, 2], [None, None]),
    ],
)
def test_a_kept_face_stays_with_its_own_die(expression, earlier_faces, indexes, new_faces, faces, sources):
    inputs = {"type": "dice.roll", "expression": expression}
    assert reroll_dice(inputs, earlier_faces, indexes, new_faces) == (faces, sources)


def test_a_kept_face_stays_in_its_step_when_an_earlier_step_stops_rolling():
    expressions = {"hit": "1d20", "damage": "if(@hit >= 10, 1d6, 0)", "location": "1d6"}
    steps = [{"name": name, "expression": expression} for name, expression in expressions.items()]
    definition = {"name": "Attack", "steps": steps, "outcomes": [{"id": "done"}]}
    inputs = {"type": "custom.check", "definition": definition}
    assert reroll_dice(inputs, [15, 2, 5], [0], [3]) == ([3, 5], [None, 2])


@given(st.sampled_from(sorted(REGISTRY.checks)), st.binary(max_size=4), st.data())
def test_a_reroll_of_any_check_gives_exactly_the_faces_that_its_rule_draws(check_type, key, data):
    check, request = bind_check({"type": check_type, **REGISTRY.checks[check_type].example})
    earlier_faces = [die["face"] for die in check.resolve(request, create_derived_source(key))["dice"]]
    rules, source = [partial(check.rule, request)], create_derived_source(b"reroll" + key)
    assert reroll_faces(rules, earlier_faces, (), source).sources == list(range(len(earlier_faces)))
    indexes = data.draw(st.sets(st.integers(0, len(earlier_faces))))
    faces, sources = reroll_faces(rules, earlier_faces, indexes, source)
    _, result = check.evaluate_rule(request, SuppliedSource(faces))
    assert [die["face"] for die in result["dice"]] == faces
    kept = {index: face for index, face in zip(sources, faces, strict=True) if index is not None}
    assert indexes.isdisjoint(kept)
    assert kept.items() <= dict(enumerate(earlier_faces)).items()
