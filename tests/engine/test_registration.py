from dataclasses import replace

import pytest

from dicehall.engine import EntityType, Game
from dicehall.engine.errors import GameDefinitionError
from dicehall.games.legion import GAME as LEGION
from dicehall.games.we_mortal_legends.state import JOURNEYS
from dicehall.registry import GameRegistry, load_built_in_games, load_bundled_game
from tests.support.toy_game import ROLL, SCORE, ToySheet, create_toy_game, format_roll


def replace_check(**changes):
    return {"checks": [replace(ROLL, **changes)]}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"id": "legion"}, "game id 'legion' .* already used"),
        ({"id": "Toy Game"}, "lowercase words"),
        ({"id": "other"}, "'toy.roll' of the game 'other' must be `other.`"),
        ({"checks": [ROLL, ROLL]}, "check 'toy.roll' .* already used"),
        ({"house_rules": LEGION.house_rules}, "house rule .* already used by 'legion'"),
        ({"shared_states": [replace(SCORE, name="round")]}, "'round' .* already used by 'wyrdafel'"),
        ({"shared_states": [replace(SCORE, name="journeys")]}, "already used by 'we-mortal-legends'"),
        ({"shared_states": [replace(SCORE, name="characters")]}, "reserved"),
        ({"entity_types": [replace(JOURNEYS, group="seeds")]}, "reserved"),
        ({"entity_types": [replace(JOURNEYS, group="trips")]}, "entity kind 'journey'"),
        (
            {"entity_types": [EntityType(kind="toy", group="toys", description="", model=ToySheet)]},
            "`open` and `hidden`",
        ),
        (replace_check(measure="totl"), "no field 'totl'"),
        (replace_check(example={"bonuss": 1}), "bonuss"),
        (replace_check(rule=lambda request, dice: ROLL.rule(request, dice)), "pickle"),
    ],
)
def test_invalid_game_is_rejected_on_registration(overrides, message):
    with pytest.raises(GameDefinitionError, match=message):
        GameRegistry([*load_built_in_games(), create_toy_game(**overrides)])


def test_rule_without_annotations_is_rejected():
    with pytest.raises(GameDefinitionError, match="type annotations"):
        Game(id="toy", name="", description="").add_check(
            lambda request, dice: None, summary=format_roll, example={}
        )


def test_each_bundled_game_loads_alone_by_its_id():
    games = GameRegistry().games
    assert {game_id: load_bundled_game(game_id) for game_id in games} == games
    assert load_bundled_game("unknown") is None
