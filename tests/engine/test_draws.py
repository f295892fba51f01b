"""`draws`, the `needs` of a `too-few-dice` problem, and the keys of breakdown terms."""

import pytest

from dicehall.dice.sources import SuppliedSource, create_derived_source
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from tests.support.draws import assert_runs_divide_dice
from tests.support.exports import fetch_export, find_python_failure, reveal_seed
from tests.support.notation_samples import DIALECTS, VARIABLES, generate_expressions
from tests.support.rooms import MemberClient, expect_ok
from tests.support.session import create_session

CHECKS = GameRegistry().checks
PERCENTILE = {
    "name": "Percentile",
    "steps": [
        {"name": "units", "expression": "1d10", "percentile": "units"},
        {"name": "tens", "expression": "1d10", "percentile": "tens"},
        {"name": "bonus", "expression": "1d4[blessed]"},
    ],
    "outcomes": [{"id": "rolled"}],
}


def resolve_check(check_type, inputs, source):
    check = CHECKS[check_type]
    return check.resolve(check.request.model_validate(inputs), source)


def list_runs(check_type, inputs, faces):
    draws = resolve_check(check_type, inputs, SuppliedSource(faces))["draws"]
    return [(draw["count"], draw["label"], draw["kind"], draw["cause"]) for draw in draws]


def assert_needs_describe_runs(check_type, inputs, result):
    faces = [die["face"] for die in result["dice"]]
    for draw in result["draws"][:8]:
        with pytest.raises(ProblemError) as raised:
            resolve_check(check_type, inputs, SuppliedSource(faces[: draw["start"]]))
        expected = draw | {"sides": result["dice"][draw["start"]]["sides"]}
        assert raised.value.extensions["needs"] | {"start": draw["start"]} == expected


@pytest.mark.parametrize("dialect", DIALECTS)
def test_runs_of_generated_expressions_divide_the_dice_and_match_needs(dialect):
    source, causes = create_derived_source(dialect.encode()), set()
    for text, _ in generate_expressions(dialect, 300):
        inputs = {"expression": text, "dialect": dialect, "variables": VARIABLES}
        try:
            result = resolve_check("dice.roll", inputs, source)
        except ProblemError:
            continue
        assert_runs_divide_dice(result)
        assert_needs_describe_runs("dice.roll", inputs, result)
        causes |= {draw["cause"] for draw in result["draws"]}
    assert causes == {"initial", "explosion", "reroll"}


@pytest.mark.parametrize("check_type", CHECKS)
def test_runs_of_every_check_divide_the_dice_and_match_needs(check_type):
    source, inputs = create_derived_source(check_type.encode()), CHECKS[check_type].example
    for _ in range(20):
        result = resolve_check(check_type, inputs, source)
        assert_runs_divide_dice(result)
        assert_needs_describe_runs(check_type, inputs, result)
        assert all(term["key"] for term in result.get("breakdown", ()))


@pytest.mark.parametrize(
    ("expression", "faces", "expected"),
    [
        ("4dF + 4d3", [1] * 8, [(4, "4dF", "fate", "initial"), (4, "4d3", "standard", "initial")]),
        ("1d{2,4,8}[odd]", [3], [(1, "odd", "custom", "initial")]),
        ("2d6![fire]", [6, 2, 3], [(2, "fire", "standard", "initial"), (1, "fire", "standard", "explosion")]),
        ("1d6ro1[cold]", [1, 3], [(1, "cold", "standard", "initial"), (1, "cold", "standard", "reroll")]),
        ("1d20[hit]; 1d8", [9, 3], [(1, "hit", "standard", "initial"), (1, "1d8", "standard", "initial")]),
        ("0d6 + 3", [], []),
    ],
)
def test_notation_run_has_its_term_kind_and_cause(expression, faces, expected):
    assert list_runs("dice.roll", {"expression": expression}, faces) == expected


def test_long_term_is_truncated_in_its_runs():
    [(_, label, _, _)] = list_runs("dice.roll", {"expression": f"max(1d6{', 1' * 40})"}, [2])
    assert (len(label), label[:7]) == (64, "max(1d6")


def test_definition_run_has_its_step_and_percentile_kind():
    assert list_runs("custom.check", {"definition": PERCENTILE}, [3, 10, 2]) == [
        (1, "units", "percentile_units", "initial"),
        (1, "tens", "percentile_tens", "initial"),
        (1, "bonus", "standard", "initial"),
    ]


def test_contest_run_has_its_entrant():
    entrants = [{"name": "Vera", "attribute_die": 6}, {"attribute_die": 8}]
    runs = list_runs("worlds-of-legend.contest", {"entrants": entrants}, [5, 3, 7, 2])
    assert [label for _, label, _, _ in runs] == ["Vera", "Vera", "Entrant 2", "Entrant 2"]


def test_attack_runs_separate_the_attack_the_reaction_and_the_damage():
    stats = {"strength": 1, "agility": 1}
    inputs = {"kind": "melee", "stats": stats, "reaction": {"kind": "dodge", "stats": stats}, "damage": "1d8"}
    runs = list_runs("wyrdafel.attack", inputs, [90, 10, 4])
    assert [label for _, label, _, _ in runs] == ["attack", "reaction", "damage"]


def test_breakdown_key_is_an_identifier_where_the_label_is_prose():
    inputs = {"attribute_die": 6, "luck": 5, "modifier": 1}
    breakdown = resolve_check("worlds-of-legend.action", inputs, SuppliedSource([5, 2]))["breakdown"]
    assert [term["key"] for term in breakdown][:2] == ["lucky_action_die", "attribute_die"]


def test_action_runs_name_each_character_whose_dice_the_member_sees(http):
    gm, ann, _ = create_session(http)
    for name, visibility in [("Ogre", "name_only"), ("Kit", "open"), ("Lux", "open")]:
        gm.add_character(name.lower(), {"game": "custom", "name": name, "visibility": visibility})
    event = gm.perform_action("table.roll-initiative", characters=["ogre", "kit", "lux"], expression="2d6")
    for member, names in [(gm, ["Ogre", "Kit", "Lux"]), (ann, ["Kit", "Lux"])]:
        result = member.get_event(event["seq"])["result"]
        assert [draw["label"] for draw in result["draws"]] == names
        assert_runs_divide_dice(result)


def test_table_runs_separate_the_table_from_an_inline_roll():
    runs = list_runs("custom.table", CHECKS["custom.table"].example, [6, 1, 2])
    assert [(count, label) for count, label, _, _ in runs] == [(1, "Road"), (2, "inline roll")]


@pytest.mark.parametrize(
    ("check_type", "inputs", "expected"),
    [
        ("mechanics.percentile", {"skill": 50}, ["percentile_units", "percentile_tens"]),
        ("worlds-of-legend.probability", {}, ["percentile_tens", "percentile_units"]),
    ],
)
def test_percentile_check_marks_its_tens_and_units(check_type, inputs, expected):
    assert [kind for _, _, kind, _ in list_runs(check_type, inputs, [3, 10])] == expected


def test_reroll_splits_a_run_at_its_new_dice_and_verifies(http):
    gm = MemberClient.create_room(http)
    first = gm.roll({"type": "dice.roll", "expression": "4d6"})
    reroll = expect_ok(gm.call("POST", "/rerolls", {"seq": first["seq"], "dice_indexes": [1, 2]}), 201)
    runs = [(draw["count"], draw["cause"]) for draw in reroll["result"]["draws"]]
    assert runs == [(1, "initial"), (2, "reroll"), (1, "initial")]
    assert_runs_divide_dice(reroll["result"])
    reveal_seed(gm)
    assert find_python_failure(fetch_export(gm)) is None
