"""A session in memory, which runs the same rules as a room."""

from copy import copy
from typing import Any, NamedTuple, Self

from dicehall.dice.sources import FaceSource, SuppliedSource, create_random_source
from dicehall.engine import Game, ProblemError
from dicehall.engine.action_runner import ActionOptions, ActionRun
from dicehall.engine.canonical_request import serialize_request
from dicehall.engine.state.records import CHARACTERS, SHARED_STATES, Key
from dicehall.engine.state.sheet_editor import SheetEditor
from dicehall.engine.state.visibility import project_entity
from dicehall.engine.state.working_state import WorkingState
from dicehall.registry import GameRegistry, load_built_in_games
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.base import Json
from dicehall_schemas.rooms import Visibility


class Member(NamedTuple):
    id: str
    is_gm: bool = False


GM = Member("gm", is_gm=True)
PLAYER = Member("player")


class _CompleteRecords(dict[Key, Json | None]):
    """Every record is loaded, so a missing key is an absent record."""

    def __contains__(self, _key: object) -> bool:
        return True

    def __missing__(self, _key: Key) -> None:
        return None


class SimulatedSession:
    """A session with `game` and the built-in games. A refused call raises `ProblemError`."""

    def __init__(self, game: Game, house_rules: Json | None = None) -> None:
        games = load_built_in_games()
        self.registry = GameRegistry(games if game in games else [*games, game])
        self._game = game
        self._house_rules = house_rules or {}
        self._records = _CompleteRecords()
        self._validators = {
            name: RequestValidator[Any](action.request) for name, action in self.registry.actions.items()
        }

    def clone(self) -> Self:
        session = copy(self)
        session._records = _CompleteRecords(self._records)
        return session

    def put_sheet(self, character_id: str, sheet: Json, sender: Member = GM) -> None:
        state = WorkingState(self.registry.sheets, self._records, self.registry.entity_types)
        editor = SheetEditor(state, sender, character_id)
        fields = editor.fill_preserved_fields(sheet, self._game.id)
        editor.put_sheet(fields, sheet, self.registry.sheet_validator, {sender.id, sheet.get("owner") or ""})
        self._records.update(editor.collect_writes())

    def perform_action(
        self,
        action: Json,
        sender: Member = GM,
        visibility: str = Visibility.PUBLIC,
        source: FaceSource | None = None,
    ) -> ActionRun:
        """Run and commit `action`, with its own `dice`, or else those of `source`, or else random ones."""
        request = self._parse_action(action, sender)
        faces = (source or create_random_source()) if request.dice is None else SuppliedSource(request.dice)
        options = ActionOptions(
            sender=sender, house_rules=self._house_rules, visibility=Visibility(visibility)
        )
        run = self.registry.action_runner.run_action(
            request, options, self._records, lambda _salted: faces, self.registry.entity_types
        )
        self._records.update(run.writes | run.compute_index_writes())
        return run

    def get_odds_request(self, action: Json, sender: Member = GM) -> Json:
        """Return the request of the check whose odds `POST /actions/odds` would give."""
        request, options = (
            self._parse_action(action, sender),
            ActionOptions(sender=sender, house_rules=self._house_rules),
        )
        runner = self.registry.action_runner
        return serialize_request(
            runner.find_first_check(request, options, self._records, self.registry.entity_types)[1]
        )

    def get_view(self, viewer: Member = GM) -> Json:
        """Return the session as `GET /session` would give it to `viewer`."""
        view: Json = {group: {} for group in (CHARACTERS, *self.registry.entity_types)}
        for (group, name), record in self._records.items():
            if group in view and (entity := project_entity(record, viewer)):
                view[group][name] = entity
        return view | {
            name: shared_state.project_state(self._records[SHARED_STATES, name], to_gm=viewer.is_gm)
            for name, shared_state in self.registry.shared_states.items()
        }

    def _parse_action(self, action: Json, sender: Member) -> Any:
        if self.registry.actions[action["type"]].gm_only and not sender.is_gm:
            raise ProblemError("gm-only", f"Only a GM may send {action['type']}.", 403)
        return self._validators[action["type"]].validate_python(action)
