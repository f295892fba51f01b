"""Records what an action changed, and restores it on `table.undo`."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from dicehall.engine.state.records import SHARED_STATES, Key, Writes
from dicehall.engine.state.reverting import FieldPath, revert_paths, shorten_to_value
from dicehall.engine.state.working_state import WorkingState
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.rooms.commands.later_changes import find_later_changes, iterate_changed_paths
from dicehall.rooms.commands.record_loading import run_with_records
from dicehall.rooms.commands.saved_rolls import unshare_rolls_of_hidden_entities
from dicehall.rooms.core.event_log import get_entry
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.records.cached_room import ANY_GM
from dicehall.rooms.views.event_views import StoredEvent
from dicehall_schemas.base import Json
from dicehall_schemas.games.table import TableUndoAction
from dicehall_schemas.rooms import Visibility, VisibilityOptions
from dicehall_schemas.session import Sheet


class UndoRecord(NamedTuple):
    """What an action did to one record. It is stored by position, so add fields only at the end."""

    group: str
    name: str
    version_before: str | None
    version_after: str | None
    fields_before: Json | None
    """The previous values of the fields that changed. None if the action created the record."""
    added_fields: Sequence[str] = ()

    def restore_record(self, current: Json | None) -> Json | None:
        if self.fields_before is None:
            return None
        kept_fields = {
            name: value for name, value in (current or {}).items() if name not in self.added_fields
        }
        return kept_fields | self.fields_before


def put_undoable_writes(transaction: Transaction, writes: Writes) -> None:
    """Add `writes` to `transaction`, and their undo records to the notes of its event."""
    for key, after in writes.items():
        before, new_version = transaction.records[key], transaction.put_record(key, after)
        remaining = after or {}
        undo_record = UndoRecord(
            *key,
            version_before=transaction.get_version(key),
            version_after=new_version if after else None,
            fields_before=before
            and {
                name: value
                for name, value in before.items()
                if name not in remaining or remaining[name] != value
            },
            added_fields=sorted(remaining.keys() - before.keys()) if before else (),
        )
        transaction.notes.setdefault("undo", []).append(tuple(undo_record))


async def undo_action(
    transaction: Transaction, registry: GameRegistry, request: TableUndoAction, body: VisibilityOptions
) -> None:
    if body.visibility is not Visibility.PUBLIC:
        raise ProblemError(
            "cannot-be-hidden", "An undo is always public. It shows only which event it undid."
        )
    if request.dice and not request.allow_unused:
        raise ProblemError("unused-dice", "An undo rolls no dice.", pointer="/dice")
    stored, undo_records = await _load_undo_records(transaction, request.seq)
    await transaction.load_records(list(undo_records))
    changed_keys = {
        key for key, record in undo_records.items() if transaction.get_version(key) != record.version_after
    }
    writes: Writes = {
        key: record.restore_record(transaction.records[key]) for key, record in undo_records.items()
    }
    if changed_keys:
        writes |= await _revert_changed_records(transaction, stored, undo_records, changed_keys)

    def validate_and_index(loaded_groups: Collection[str]) -> Writes:
        restored_state = WorkingState(registry.sheets, transaction.records | writes, loaded_groups)
        for key in writes:
            if entity_type := registry.entity_types.get(key[0]):
                entity = restored_state.get_entity(entity_type, key[1])
                find_conflict = entity_type.find_undo_conflict
                if conflict := entity and find_conflict and find_conflict(entity, restored_state):
                    raise _create_changed_since_error(conflict, request.seq)
            elif key in changed_keys and (sheet := restored_state.get_character(key[1])):
                writes[key] = _validate_reverted_sheet(sheet, restored_state, request.seq)
        return WorkingState(registry.sheets, transaction.records).update_daily_reset_index(writes)

    indexes = await run_with_records(transaction, validate_and_index, use_thread=bool(changed_keys))
    for key, index in indexes.items():
        transaction.put_record(key, index)
    # With their old versions restored, the previous action on these records can be undone next.
    for key, record in writes.items():
        transaction.put_record(key, record, None if key in changed_keys else undo_records[key].version_before)
    await unshare_rolls_of_hidden_entities(transaction, registry, writes)
    transaction.set_event("undo", {"undone": request.seq, "label": body.label})


async def _revert_changed_records(
    transaction: Transaction, stored: StoredEvent, undo_records: dict[Key, UndoRecord], changed_keys: set[Key]
) -> Writes:
    """Revert only the action's own fields. Raise `changed-since` if a later event changed one of them."""
    seq, records = stored.entry.seq, transaction.records
    for key in changed_keys:
        # The fields of shared state depend on one another, so it counts as one value.
        is_whole = key[0] == SHARED_STATES or undo_records[key].fields_before is None
        if is_whole or records[key] is None or undo_records[key].version_after is None:
            raise _create_changed_since_error((records[key] or {}).get("name", key[1]), seq)
    own_paths: dict[Key, set[FieldPath]] = {key: set() for key in changed_keys}
    for key, path in iterate_changed_paths(stored.get_event_for(ANY_GM)):
        if key in changed_keys:
            own_paths[key].add(shorten_to_value(path, undo_records[key].fields_before or {}))
    # Records that one action changed may refer to one another, as in a grapple, so all or none are hidden.
    entities = [records[key] or {} for key in undo_records if key[0] != SHARED_STATES]
    may_disclose = len({entity.get("visibility") == "hidden" for entity in entities}) > 1
    writes: Writes = {}
    for key, later_paths in (await find_later_changes(transaction, seq, changed_keys)).items():
        current = records[key] or {}
        if (may_disclose and ("visibility",) in later_paths) or any(
            own[: len(later)] == later[: len(own)] for own in own_paths[key] for later in later_paths
        ):
            raise _create_changed_since_error(current["name"], seq)
        writes[key] = revert_paths(current, undo_records[key].fields_before or {}, own_paths[key])
    return writes


def _validate_reverted_sheet(sheet: Sheet, state: WorkingState, seq: int) -> Json:
    """Return `sheet` with its derived fields. Raise `changed-since` if later changes make it invalid."""
    rules = state.get_sheet_rules(sheet.game)
    rules.update_derived_fields(sheet)
    record, normalized = sheet.model_dump(mode="json"), sheet.model_copy(deep=True)
    with suppress(ProblemError):
        rules.validate_sheet(normalized, sheet)
        if normalized.model_dump(mode="json") == record:
            return record
    raise _create_changed_since_error(sheet.name, seq)


async def _load_undo_records(transaction: Transaction, seq: int) -> tuple[StoredEvent, dict[Key, UndoRecord]]:
    if (entry := await get_entry(transaction.store, transaction.room.id, seq)) is None:
        raise ProblemError("no-such-event", f"The log has no event {seq}.", 404, pointer="/seq")
    stored = StoredEvent(entry)
    if not (undo_records := [UndoRecord(*row) for row in stored.notes.get("undo", ())]):
        detail = f"Event {seq} is not an action that changed the session."
        raise ProblemError("nothing-to-undo", detail, 409, pointer="/seq")
    return stored, {(undo_record.group, undo_record.name): undo_record for undo_record in undo_records}


def _create_changed_since_error(name: str, seq: int) -> ProblemError:
    detail = f"{name!r} has changed since event {seq}. Undo the later actions first, or edit it."
    return ProblemError("changed-since", detail, 409, pointer="/seq")
