"""Rebuilds the stored records that an action reads, from the room as the export shows it."""

from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from dicehall.engine.state.records import CHARACTERS, DAILY_RESET_INDEX, SHARED_STATES, Key, Writes
from dicehall.engine.state.visibility import project_entity
from dicehall.fairness.room_replica import ABSENT, PartialNode, parse_pointer
from dicehall.fairness.state_verifier import StateVerifier
from dicehall.registry import GameRegistry
from dicehall_schemas.base import Json
from dicehall_schemas.session import NameOnlySheet


class UnknownRecordError(Exception):
    """The export does not show enough of a record to run a rule on it."""


class RecordSource:
    def __init__(self, state: StateVerifier, registry: GameRegistry) -> None:
        self.viewer = state.viewer
        self._state, self._registry = state, registry
        self._written_shared_states: dict[str, Json] = {}

    def get_visible_record(self, key: Key) -> Json | None:
        """Return a copy of a sheet, an entity or a shared state as the replayed room shows it now."""
        value = self._state.room.get_value("session", *get_session_path(key))
        if key[0] == SHARED_STATES and isinstance(value, PartialNode):
            # In a complete log, a field that is unknown here is newer than the export.
            fields = self._registry.shared_states[key[1]].project_state(None, to_gm=False)
            if self._state.is_complete or fields.keys() <= value.keys():
                value = dict(value)
        if value is ABSENT:
            return None
        if isinstance(value, PartialNode) or any(map(_is_unknown, value.values())):
            raise UnknownRecordError
        record: Json = deepcopy(value)
        return record

    def load_record(self, key: Key) -> Json | None:
        """Return the stored record, or the best estimate if `is_exact` is false for it."""
        if key == DAILY_RESET_INDEX:
            sheets = self._get_group(CHARACTERS)
            return {"ids": [name for name, sheet in sheets.items() if not _is_name_only(sheet)]}
        record = self.get_visible_record(key)
        if key[0] == SHARED_STATES:
            return self._estimate_shared_state(key, record)
        if record and _is_name_only(record):
            raise UnknownRecordError
        return record

    def list_keys(self, group: str) -> list[Key]:
        return [(group, name) for name in self._get_group(group)]

    def list_changed_keys(self, event: Json) -> set[Key | None]:
        """Return the records that the `changes` of `event` touch. None stands for any other path."""

        def find_key(pointer: str) -> Key | None:
            match parse_pointer(pointer):
                case ["session", name, *_] if name in self._registry.shared_states:
                    return SHARED_STATES, name
                case ["session", group, name, *_]:
                    return group, name
            return None

        # An answer closes its request, and hiding an entity unshares saved rolls. No rule does either.
        ignored_paths = (
            ["roll_requests", str(event.get("answers"))],
            *(["saved_rolls", scope] for scope in ("mine", "room")),
        )
        pointers = (change["path"] for change in event["changes"])
        return {find_key(pointer) for pointer in pointers if parse_pointer(pointer)[:2] not in ignored_paths}

    def get_house_rules(self) -> Json:
        house_rules: Json = self._state.room.get_value("house_rules")
        if _is_unknown(house_rules):
            raise UnknownRecordError
        return house_rules

    def is_exact(self, key: Key, record: Json | None) -> bool:
        """Whether `record`, from `load_record`, is certain to be what the service read."""
        if key[0] == SHARED_STATES:
            shared_state = self._registry.shared_states[key[1]]
            return not (shared_state.public_model or shared_state.redact)
        # An entity that seems absent may be hidden.
        return record is not None or self.viewer.is_gm

    def project_record(self, key: Key, record: Json | None) -> Json | None:
        if key[0] == SHARED_STATES:
            return self._registry.shared_states[key[1]].project_state(record, to_gm=self.viewer.is_gm)
        return project_entity(record, self.viewer)

    def remember_writes(self, writes: Writes) -> None:
        """Keep the private fields of the shared state that a replayed action wrote, for later actions."""
        for (group, name), record in writes.items():
            if group == SHARED_STATES and record:
                self._written_shared_states[name] = record

    def forget_writes(self, keys: set[Key | None]) -> None:
        for group, name in filter(None, keys):
            if group == SHARED_STATES:
                self._written_shared_states.pop(name, None)

    def _estimate_shared_state(self, key: Key, visible: Json | None) -> Json | None:
        if written := self._written_shared_states.get(key[1]):
            return written
        try:
            self._registry.shared_states[key[1]].model.model_validate(visible or {})
        except ValidationError:
            raise UnknownRecordError from None
        return visible

    def _get_group(self, group: str) -> Json:
        entities: Json = self._state.room.get_value("session", group)
        if entities is ABSENT or (self._state.is_complete and entities == PartialNode()):
            # The release that wrote the export had no such group.
            return {}
        if _is_unknown(entities):
            raise UnknownRecordError
        return entities


def get_session_path(key: Key) -> tuple[str, ...]:
    """Return the keys under `session` at which the record `key` is shown."""
    return key[1:] if key[0] == SHARED_STATES else key


def _is_unknown(value: Any) -> bool:
    return value is ABSENT or isinstance(value, PartialNode)


def _is_name_only(record: Json) -> bool:
    return record["visibility"] == "name_only" and record.keys() <= NameOnlySheet.model_fields.keys()
