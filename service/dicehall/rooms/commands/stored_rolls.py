"""The stored form of a roll or an action, which saved rolls and roll requests share."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache

import orjson

from dicehall.dice.sources import create_random_source
from dicehall.engine import find_name
from dicehall.engine.actions.action import find_references
from dicehall.engine.canonical_request import serialize_request
from dicehall.engine.errors import create_not_found_error
from dicehall.engine.state.counters import ROOM_COUNTERS
from dicehall.engine.state.records import CHARACTERS, Key
from dicehall.engine.state.visibility import project_entity
from dicehall.engine.templates import serialize_check_field
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry, narrow_model
from dicehall.rooms.commands.character_rolls import bind_sheet_variables, resolve_visibility
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.records.cached_room import ANYONE
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.base import Json
from dicehall_schemas.check_lists import CHECK_LIST
from dicehall_schemas.checks import CheckRequest
from dicehall_schemas.rooms import RollContent, RollOptions, SavedRoll, Visibility
from dicehall_schemas.session import ActionRequest

_OPTION_NAMES = {"visibility", "label", "character"}


@cache
def get_saved_roll_model(registry: GameRegistry) -> type[SavedRoll]:
    return narrow_model(SavedRoll, **registry.stored_roll_types)


def serialize_roll_content(roll: RollContent) -> Json:
    """Return the check, checks or action of `roll` in canonical form."""
    if action := getattr(roll, "action", None):
        return {"action": serialize_request(action)}
    if roll.checks:
        return {"checks": [item for check in roll.checks for item in serialize_check_field(check).values()]}
    return serialize_check_field(check) if (check := roll.check or roll.template) else {}


def select_stated_options(body: RollOptions) -> Json:
    return body.model_dump(mode="json", include=body.model_fields_set & _OPTION_NAMES, exclude_none=True)


def serialize_stored_roll(roll: SavedRoll, registry: GameRegistry, max_bytes: int) -> Json:
    """Return `roll` for storage. An invalid check is reported now, and not when it is first rolled."""
    stored = roll.model_dump(mode="json", include=_OPTION_NAMES, exclude_none=True) | serialize_roll_content(
        roll
    )
    if len(orjson.dumps(stored)) > max_bytes:
        pointer = "/action" if roll.action else "/checks" if roll.checks else "/check"
        raise ProblemError("limit", f"A stored roll takes at most {max_bytes:,} bytes.", pointer=pointer)
    parts = {"/action": roll.action} if roll.action else roll.get_checks_by_pointer()
    for pointer, part in parts.items():
        if getattr(part, "dice", None) is not None:
            raise ProblemError(
                "invalid-request", "A stored roll cannot hold dice.", pointer=f"{pointer}/dice"
            )
    if roll.action and roll.character:
        raise ProblemError("invalid-request", "Give `character` inside `action`.", pointer="/character")
    trial_checks = [
        _run_trial_roll(check, pointer, registry)
        for pointer, check in parts.items()
        if isinstance(check, CheckRequest)
    ]
    return stored | {"visibility": resolve_roll_visibility(roll, trial_checks)}


def resolve_roll_visibility(roll: RollOptions, bound_checks: list[CheckRequest]) -> Visibility:
    """Return the stated visibility, or else the first that a command such as `/gmroll` implies."""
    stated = roll.visibility if "visibility" in roll.model_fields_set else None
    for check in bound_checks:
        if (visibility := resolve_visibility(check, stated)) is not Visibility.PUBLIC:
            stated = visibility
    return stated or Visibility.PUBLIC


def parse_stored_roll(
    stored: Json,
    registry: GameRegistry,
    options: Json,
    variables: Mapping[str, int | str] | None = None,
    dice: tuple[int, ...] | None = None,
) -> SavedRoll:
    """Return `stored` with the caller's `options`, and with the `variables` and `dice` that belong inside it.

    Notation takes `variables` as its own. An action takes them as inputs, by name.
    """
    # A stored roll has `public` even if it was not stated.
    roll = {
        name: value for name, value in stored.items() if (name, value) != ("visibility", "public")
    } | options
    if action := roll.get("action"):
        character = {"character": roll.pop("character")} if "character" in roll else {}
        roll["action"] = {**action, **(variables or {}), **character, "type": action["type"]}
    elif variables and "check" in roll:
        roll["check"] = _merge_variables(roll["check"], variables)
    elif variables and "checks" in roll:
        roll["checks"] = [_merge_variables(check, variables) for check in roll["checks"]]
    for name in roll.keys() & {"action", "check", "template"} if dice is not None else ():
        roll[name] = roll[name] | {"dice": dice}
    return _get_validator(registry).validate_python(roll)


def get_roll_type(roll: SavedRoll) -> str:
    request = roll.action or roll.check or roll.template
    return str(request.type) if request else CHECK_LIST


async def load_named_sheets(reader: RecordReader, roll: SavedRoll) -> dict[str, Json]:
    """Return the record of each character that `roll` names, by the pointer to its id."""
    pointers = {(CHARACTERS, roll.character): "/character"} if roll.character else {}
    if roll.action:
        pointers.update(find_references(roll.action, {"character": CHARACTERS}, "/action"))
    sheets = {}
    for key, sheet in (await reader.read_records(pointers)).items():
        if sheet is None or project_entity(sheet, reader.member) is None:
            raise create_not_found_error("character", key[1], pointers[key])
        sheets[pointers[key]] = sheet
    return sheets


async def reject_hidden_entities(reader: RecordReader, registry: GameRegistry, roll: SavedRoll) -> None:
    """Raise if the action of `roll`, which players will see, names a hidden journey or room counter."""
    if roll.action is None:
        return
    counter_ids = await reader.read_group(ROOM_COUNTERS.group) if hasattr(roll.action, "counter") else ()
    pointers = _find_entity_references(roll.action, registry, counter_ids)
    for key, entity in (await reader.read_records(pointers)).items():
        if entity and project_entity(entity, ANYONE) is None:
            detail = f"Players would see this action, and {entity['name']} is hidden."
            raise ProblemError("mixed-secrecy", detail, 409, pointer=pointers[key])


def names_any_entity(stored: Json, registry: GameRegistry, keys: Collection[Key]) -> bool:
    """Return whether the stored roll names a character or another entity that is in `keys`."""
    named_keys = {(CHARACTERS, stored["character"])} if "character" in stored else set()
    if "action" in stored:
        # The action of an uninstalled plugin cannot be parsed.
        with suppress(ProblemError):
            action = parse_stored_roll(stored, registry, {}).action
            counter_ids = [name for group, name in keys if group == ROOM_COUNTERS.group]
            named_keys.update(key for key, _ in find_references(action, {"character": CHARACTERS}))
            named_keys.update(_find_entity_references(action, registry, counter_ids))
    return not named_keys.isdisjoint(keys)


def _find_entity_references(
    action: ActionRequest, registry: GameRegistry, counter_ids: Collection[str]
) -> dict[Key, str]:
    """Return the pointer to each entity, other than a character, that `action` names."""
    groups_by_kind = {entity_type.kind: group for group, entity_type in registry.entity_types.items()}
    pointers = dict(find_references(action, groups_by_kind, "/action"))
    # An action names a room counter loosely, not by its id.
    name = None if getattr(action, "character", None) else getattr(action, "counter", None)
    if name and (counter_id := find_name(name, counter_ids)):
        pointers[ROOM_COUNTERS.group, counter_id] = "/action/counter"
    return pointers


def _merge_variables(check: Json, variables: Mapping[str, int | str]) -> Json:
    is_notation = check["type"] == "dice.roll"
    return check | {"variables": {**check.get("variables", {}), **variables}} if is_notation else check


def _run_trial_roll(check: CheckRequest, pointer: str, registry: GameRegistry) -> CheckRequest:
    """Return `check` with its variables bound, or unchanged if it needs more or a room's stored rule."""
    try:
        bound_check = bind_sheet_variables(check, None, registry)
        registry.checks[check.type].resolve(bound_check, create_random_source())
    except ProblemError as error:
        if error.code in ("unknown-variable", "needs-room"):
            return check
        raise error.with_pointer_prefix(pointer) from None
    return bound_check


@cache
def _get_validator(registry: GameRegistry) -> RequestValidator[SavedRoll]:
    return RequestValidator(get_saved_roll_model(registry))
