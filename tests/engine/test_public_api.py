import ast
from pathlib import Path

import pytest

from dicehall import engine, games
from dicehall.engine.game_validation import validate_game
from dicehall.registry import load_built_in_games

ROOT = Path(__file__).parents[2]
RULEBOOK_GAMES = [
    game.id.replace("-", "_") for game in load_built_in_games() if game.sheet and game.id != "custom"
]


@pytest.mark.parametrize("package", RULEBOOK_GAMES)
def test_game_imports_only_public_engine_names(package):
    imports = {
        f"{node.module}.{alias.name}"
        for path in Path(games.__file__).with_name(package).glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("dicehall.")
        for alias in node.names
    }
    external_imports = {name for name in imports if not name.startswith(f"dicehall.games.{package}.")}
    assert "dicehall.engine.Game" in external_imports
    assert external_imports <= {f"dicehall.engine.{name}" for name in engine.__all__}


@pytest.mark.parametrize("game", load_built_in_games(), ids=lambda game: game.id)
def test_built_in_game_passes_plugin_validation(game):
    assert validate_game(game) is None


def test_guide_documents_every_public_name():
    guide = (ROOT / "docs" / "writing-a-game.md").read_text()
    context_members = [name for name in vars(engine.ActionContext) if not name.startswith("_")]
    hooks = [name for name in vars(engine.SheetRules) if not name.startswith("_")]
    assert [name for name in (*engine.__all__, *context_members, *hooks) if f"`{name}" not in guide] == []
