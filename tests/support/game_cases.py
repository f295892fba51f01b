"""The worked examples in tests/games/cases."""

from pathlib import Path

from dicehall.registry import load_built_in_games
from dicehall.testing import load_cases

CASE_DIRECTORY = Path(__file__).parents[1] / "games" / "cases"
RULEBOOK_GAMES = {game.id: game for game in load_built_in_games() if game.sheet and game.id != "custom"}
CASES = [
    case
    for game_id, game in RULEBOOK_GAMES.items()
    for case in load_cases(game, CASE_DIRECTORY / f"{game_id}.toml")
]
