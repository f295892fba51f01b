"""The odds equal the frequencies from resolving every sequence of faces."""

from collections import Counter
from itertools import product

import pytest

from dicehall.dice.probability import draw_distributions
from dicehall.dice.roller import DiceRoller
from dicehall.dice.sources import SuppliedSource
from dicehall.registry import GameRegistry, load_built_in_games
from dicehall.testing import assert_odds_match_brute_force

# tests/packs compares the packs, with inputs small enough for brute force.
CHECKS = GameRegistry(load_built_in_games()).checks
TIES = {"house_rules": {"ties_succeed": True}}
DEFENDER = {"house_rules": {"defender_wins_ties": True}}
PARTY = [{"attribute": 12, "keyword": True}, {"attribute": 9, "panicked": True}]
ENTRANTS = [
    {"attribute": 7, "difficulty": 2},
    {"attribute": 3, "difficulty": 1},
    {"attribute": 9, "difficulty": 2},
]
DODGED = {"kind": "melee", "stats": {"strength": 1}, "reaction": {"kind": "dodge", "stats": {"agility": 4}}}
GRAB = {"kind": "grab", "stats": {"strength": 2}, "target_stats": {"strength": 5}}

# Beside each check's own example.
INPUTS = {
    "worlds-of-legend.action": [
        {
            "attribute_die": 4,
            "advantage": 2,
            "disadvantage": 1,
            "luck": 7,
            "add_luck": True,
            "difficulty": 20,
        },
        {"attribute_die": 6, "proficient": False, "luck": 2, "house_rules": {"twenty_exceeds": True}},
    ],
    "worlds-of-legend.contest": [
        {
            "entrants": [{"attribute_die": 4, "luck": 2}, {"attribute_die": 4, "modifier": 3}],
            "house_rules": {"twenty_exceeds": True},
        }
    ],
    "worlds-of-legend.single-die": [{"sides": 1, "difficulty": 1}],
    "worlds-of-legend.probability": [{"difficulty": 100}, {}],
    "worlds-of-legend.damage": [{"expression": "3d4kh2 * 2 - 1d@mdv", "attribute_die": 6}],
    "we-mortal-legends.check": [{"attribute": 10, "keyword": True, "overloaded": True} | TIES],
    "we-mortal-legends.attack": [{"attribute": 14, "keyword": True, "panicked": True}, {"attribute": 1}],
    "we-mortal-legends.help": [{"members": PARTY} | TIES],
    "we-mortal-legends.group": [{"members": [{"attribute": 5}, {"attribute": 11}, {"attribute": 30}]}],
    "we-mortal-legends.utility": [{"attribute": 9, "take_time": True}],
    "we-mortal-legends.travel": [{"attribute": 14, "panicked": True} | TIES],
    "we-mortal-legends.advance": [{"entry": 57}],
    "legion.task": [
        {"attribute": 4, "difficulty": 1},
        {"attribute": 15, "difficulty": 5},
        {"attribute": 7, "difficulty": 4, "stage": "double", "house_rules": {"absolute_success_wins": True}},
    ],
    "legion.conflict": [
        {"entrants": ENTRANTS},
        {"entrants": ENTRANTS, "house_rules": {"nearest_miss_wins": True}},
    ],
    "wyrdafel.attack": [
        DODGED | {"damage": "1d3-2"},
        DODGED | DEFENDER,
        DODGED | {"reaction": None, "damage": "2d4"},
    ],
    "wyrdafel.maneuver": [GRAB | DEFENDER],
    "fallen-empire.action": [{"ability": 0}, {"ability": 1}, {"ability": 3, "push": True, "assist": True}],
    "fallen-empire.resistance": [{"ability": 0}],
    "fallen-empire.group": [{"members": [{"ability": 0}, {"ability": 2}, {"ability": 1}]}],
}
# Its example has too many sequences.
NO_EXAMPLE = {"wyrdafel.attack"}
QUERIES = [(name, body) for name, bodies in INPUTS.items() for body in bodies]
QUERIES += [(name, check.example) for name, check in CHECKS.items() if name not in NO_EXAMPLE]
DISTRIBUTIONS = {
    "total": draw_distributions.enumerate_totals,
    "highest": draw_distributions.enumerate_highest,
    "lowest": draw_distributions.enumerate_lowest,
    "faces": draw_distributions.enumerate_faces,
    "pool": draw_distributions.enumerate_pools,
    "highest_with_count": draw_distributions.enumerate_highest_with_count,
}


@pytest.mark.parametrize(("name", "body"), QUERIES)
def test_odds_equal_brute_force(name, body):
    assert_odds_match_brute_force(CHECKS[name], body)


@pytest.mark.parametrize("draw", DISTRIBUTIONS)
@pytest.mark.parametrize(("count", "sides"), list(product((1, 2, 3, 5), (2, 3, 4, 7))))
def test_draw_distribution_matches_roller(draw, count, sides):
    results = (
        getattr(DiceRoller(SuppliedSource(faces)), f"roll_{draw}")(count, sides)
        for faces in product(range(1, sides + 1), repeat=count)
    )
    distribution = DISTRIBUTIONS[draw](count, sides)
    assert distribution.weights == Counter(tuple(result) if draw == "faces" else result for result in results)
    assert distribution.denominator == sides**count


@pytest.mark.parametrize("target", range(-1, 9))
def test_comparison_classes_have_weight_of_their_faces(target):
    def compare_with_target(face):
        return (face > target) - (face < target)

    distribution = draw_distributions.enumerate_comparisons(target, 6).weights
    assert {compare_with_target(face): weight for face, weight in distribution.items()} == Counter(
        map(compare_with_target, range(1, 7))
    )
