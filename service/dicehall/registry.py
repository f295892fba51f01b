"""The installed games, and the request and result unions that derive from them."""

import os
from collections.abc import Iterable
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, TypeAliasType, Union

from pydantic import BaseModel, Field, create_model

from dicehall.engine import Game
from dicehall.engine.action_runner import ActionRunner
from dicehall.engine.catalog import GameCatalog
from dicehall.engine.errors import GameDefinitionError
from dicehall.engine.game_validation import validate_game
from dicehall.engine.templates import allow_templates
from dicehall.errors import PluginError
from dicehall.packs import BUNDLED_PACK_IDS
from dicehall.packs.loader import load_bundled_pack, load_pack, load_pack_directory
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.check_lists import MAX_LISTED_CHECKS, CheckListResult
from dicehall_schemas.checks import HouseRules
from dicehall_schemas.session import ActionResult, MadeCheck, Session, Sheet

ENTRY_POINT_GROUP = "dicehall.games"
_BUILT_IN_PACKAGES = {
    "dice": "dice_notation",
    "worlds-of-legend": "worlds_of_legend",
    "we-mortal-legends": "we_mortal_legends",
    "legion": "legion",
    "wyrdafel": "wyrdafel",
    "fallen-empire": "fallen_empire",
    "table": "table",
    "custom": "custom",
}
"""The package in `dicehall.games` of each built-in game, by game id."""


def load_built_in_games(game_ids: Iterable[str] = _BUILT_IN_PACKAGES) -> list[Game]:
    """The test suite runs `validate_game` on these games, so that no command waits for it."""
    return [import_module(f"dicehall.games.{_BUILT_IN_PACKAGES[game_id]}").GAME for game_id in game_ids]


def load_bundled_game(game_id: str) -> Game | None:
    """Load one built-in game or bundled pack, unless there are plugins or packs that must be validated."""
    if entry_points(group=ENTRY_POINT_GROUP) or _get_default_games_directory():
        return None
    if game_id in _BUILT_IN_PACKAGES:
        return load_built_in_games([game_id])[0]
    return load_bundled_pack(game_id) if game_id in BUNDLED_PACK_IDS else None


def _get_default_games_directory() -> str:
    return os.environ.get("DICEHALL_GAMES_DIR", "").strip()


def _reject_bundled_id(game: Game) -> None:
    if game.id in BUNDLED_PACK_IDS:
        raise GameDefinitionError(f"The game id {game.id!r} is already used by a bundled pack.")


@cache
def load_plugin_games() -> tuple[Game, ...]:
    """Import and validate the games of the entry point group `dicehall.games`, in order of name."""
    catalog, games = GameCatalog(load_built_in_games()), []
    for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=attrgetter("name")):
        try:
            game = entry_point.load()
            if isinstance(game, Path):
                game = load_pack(game)
            if not isinstance(game, Game):
                raise TypeError(f"the entry point must be a dicehall.engine.Game, not {type(game).__name__}")
            _reject_bundled_id(game)
            catalog.add_game(game)
            validate_game(game)
        except Exception as error:
            distribution = entry_point.dist.name if entry_point.dist else "unknown"
            raise PluginError(
                f"The game plugin {entry_point.name!r} ({entry_point.value}, in the package {distribution}) "
                f"cannot be loaded: {type(error).__name__}: {error}"
            ) from error
        games.append(game)
    return tuple(games)


def create_tagged_union(name: str, models: Iterable[type[BaseModel]], tag: str = "type") -> Any:
    """Return a union that OpenAPI lists under `name`, discriminated by the field `tag`."""
    members: Any = Union[*models]
    return TypeAliasType(name, Annotated[members, Field(discriminator=tag)])


def create_check_list_type(check_type: Any) -> Any:
    return Annotated[GenericAlias(list, check_type), Field(min_length=1, max_length=MAX_LISTED_CHECKS)]


def narrow_model[M: BaseModel](model: type[M], **types: Any) -> type[M]:
    """Return a subclass of `model` with the same name, whose fields have these `types`."""
    fields: dict[str, Any] = {
        name: (annotation, model.model_fields[name]) for name, annotation in types.items()
    }
    return create_model(model.__name__, __base__=model, __doc__=model.__doc__, **fields)


class GameRegistry(GameCatalog):
    def __init__(self, games: Iterable[Game] | None = None, *, games_directory: Path | None = None) -> None:
        """Register `games`, or by default the built-in games, bundled packs, plugins and operator's packs.

        `games_directory` defaults to `DICEHALL_GAMES_DIR`, since most commands do not load the settings.
        """
        if games is not None:
            super().__init__(games)
            for game in self.games.values():
                if game not in load_built_in_games():
                    validate_game(game)
            return
        super().__init__(
            (*load_built_in_games(), *map(load_bundled_pack, BUNDLED_PACK_IDS), *load_plugin_games())
        )
        if directory := games_directory or _get_default_games_directory():
            self._add_pack_directory(Path(directory))

    def _add_pack_directory(self, directory: Path) -> None:
        for path, game in load_pack_directory(directory).items():
            try:
                _reject_bundled_id(game)
                self.add_game(game)
            except GameDefinitionError as error:
                raise PluginError(f"The game pack {path} cannot be loaded: {error}") from None

    @cached_property
    def action_runner(self) -> ActionRunner:
        return ActionRunner(self)

    @cached_property
    def any_check(self) -> Any:
        return create_tagged_union("Check", (check.request for check in self.checks.values()))

    @cached_property
    def any_result(self) -> Any:
        results = [check.result for check in self.checks.values()]
        return create_tagged_union("CheckResult", [*results, CheckListResult])

    @cached_property
    def any_room_check(self) -> Any:
        """A check in a room's request, where a variable may stand for a number."""
        return allow_templates(self.any_check, self.checks)

    @cached_property
    def stored_roll_types(self) -> dict[str, Any]:
        """The types of the fields of a saved roll or a roll request."""
        checks = create_check_list_type(self.any_check)
        return {
            "check": self.any_room_check | None,
            "checks": checks | None,
            "action": self.any_action | None,
        }

    @cached_property
    def any_action(self) -> Any:
        return create_tagged_union("Action", (action.request for action in self.actions.values()))

    @cached_property
    def any_action_result(self) -> Any:
        made_check = narrow_model(MadeCheck, request=self.any_check | None, result=self.any_result | None)
        base = narrow_model(ActionResult, checks=GenericAlias(list, made_check))
        return create_tagged_union(
            "ActionResult", (action.create_result_model(base) for action in self.actions.values())
        )

    @cached_property
    def any_sheet(self) -> Any:
        return create_tagged_union("Sheet", (rules.model for rules in self.sheets.values()), "game")

    @cached_property
    def sheet_validator(self) -> RequestValidator[Sheet]:
        return RequestValidator(self.any_sheet)

    @cached_property
    def house_rules(self) -> type[HouseRules]:
        """The house rules of all games in one flat model, as a room stores them."""
        fields: dict[str, Any] = {
            name: (field.annotation, field)
            for game in self.games.values()
            for name, field in game.house_rules.model_fields.items()
        }
        return create_model("RoomHouseRules", __base__=HouseRules, __doc__=HouseRules.__doc__, **fields)

    def create_session_model(self, sheet_type: Any) -> type[Session]:
        """Return `Session` with the entities and the shared state of every game."""
        fields: dict[str, Any] = {
            group: (GenericAlias(dict, (str, entity_type.model)), Field(description=entity_type.description))
            for group, entity_type in self.entity_types.items()
        } | {
            name: (state.public_model or state.model, Field(description=state.description))
            for name, state in self.shared_states.items()
        }
        base = narrow_model(Session, characters=GenericAlias(dict, (str, sheet_type)))
        return create_model("Session", __base__=base, __doc__=Session.__doc__, **fields)
