"""Stores, patches and deletes the sheets of a room."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import orjson

from dicehall.engine.errors import create_not_found_error
from dicehall.engine.state.records import CHARACTERS, UNPLAYED_INDEX, Writes
from dicehall.engine.state.sheet_editor import SheetEditor
from dicehall.engine.state.visibility import project_entity
from dicehall.engine.state.working_state import WorkingState
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.rooms.commands.record_loading import run_with_records
from dicehall.rooms.commands.saved_rolls import unshare_rolls_of_hidden_entities
from dicehall.rooms.core.idempotency import IdempotencyInfo
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.core.service import CommitResult, RoomService
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.queries.session import SheetView, get_sheet_view
from dicehall.rooms.records.cached_room import Principal
from dicehall.rooms.views.event_views import StoredEvent
from dicehall.rooms.views.session_views import build_edit_redactor
from dicehall_schemas.base import Json

__all__ = ["SheetEdit", "SheetView", "edit_sheet", "get_sheet_view", "matches_version", "store_sheet"]

# Validating a body of this size, full of dice notation, takes about 10 ms.
_MAX_INLINE_BODY_BYTES = 4 * 1024


class SheetEdit(NamedTuple):
    """A PUT, PATCH or DELETE, with the versions in its preconditions. It is hashed by position."""

    method: str
    character_id: str
    body: Json
    if_match: list[str] | None
    if_none_match: list[str] | None


def matches_version(versions: list[str] | None, version: str | None) -> bool:
    """Return whether `versions` contains `version` or `*`. An absent record matches nothing."""
    return version is not None and not {version, "*"}.isdisjoint(versions or ())


async def store_sheet(
    rooms: RoomService, principal: Principal, edit: SheetEdit, key: str | None
) -> SheetView:
    result, sheets_by_version = await edit_sheet(rooms, principal, edit, key)
    notes = StoredEvent(result.entry).notes
    if sheet := sheets_by_version.get(notes["version"]):
        return SheetView(sheet, notes["version"], notes["created"])
    # This is a retry of an edit that was committed earlier, so it gets the current sheet.
    return (await get_sheet_view(rooms, principal, edit.character_id))._replace(created=notes["created"])


async def edit_sheet(
    rooms: RoomService, principal: Principal, edit: SheetEdit, key: str | None
) -> tuple[CommitResult, dict[str | None, Json]]:
    """Return the commit's result, and the sheet that each attempt wrote, by version."""
    sheet_key = (CHARACTERS, edit.character_id)
    sheets_by_version: dict[str | None, Json] = {}

    async def apply_command(transaction: Transaction) -> None:
        transaction.member.require_player_role()
        await transaction.load_records([sheet_key, UNPLAYED_INDEX])
        apply_edit = partial(_apply_edit, transaction, rooms.registry, edit)
        # A short expression can expand to a long one, so a sheet's size does not bound its validation.
        is_large = len(orjson.dumps(edit.body)) > _MAX_INLINE_BODY_BYTES or any(
            sheet and sheet.get("expressions") for sheet in (edit.body, transaction.records[sheet_key])
        )
        writes = await run_with_records(transaction, apply_edit, use_thread=is_large)
        await unshare_rolls_of_hidden_entities(transaction, rooms.registry, writes)
        versions = {
            record_key: transaction.put_record(record_key, record) for record_key, record in writes.items()
        }
        version, before = (
            versions.get(sheet_key, transaction.get_version(sheet_key)),
            transaction.records[sheet_key],
        )
        if after := writes.get(sheet_key, before):
            sheets_by_version[version] = after
        transaction.notes.update({"version": version, "created": before is None})
        transaction.set_event("character", {}, *build_edit_redactor(edit.character_id, before, after))

    try:
        idempotency = IdempotencyInfo.from_content(key, "sheet", *edit)
    except orjson.JSONEncodeError:
        raise ProblemError(
            "invalid-request", "The sheet holds a number too large for any field.", pointer=""
        ) from None
    return await rooms.commit(principal, idempotency, apply_command), sheets_by_version


def _apply_edit(
    transaction: Transaction, registry: GameRegistry, edit: SheetEdit, loaded_groups: Collection[str]
) -> Writes:
    """Return the writes of `edit`. The id of a hidden character counts as unused until the final check.

    Only a request that would create a character, and log that, can then show whether an id is taken.
    """
    sheet_key, records = (CHARACTERS, edit.character_id), transaction.records
    if records[sheet_key] is None or project_entity(records[sheet_key], transaction.member):
        state = WorkingState(registry.sheets, records, loaded_groups)
        return _run_editor(transaction, registry, edit, state, transaction.get_version(sheet_key))
    state = WorkingState(registry.sheets, records | {sheet_key: None}, loaded_groups)
    _run_editor(transaction, registry, edit, state, None)
    raise create_not_found_error("character", edit.character_id)


def _run_editor(
    reader: RecordReader, registry: GameRegistry, edit: SheetEdit, state: WorkingState, version: str | None
) -> Writes:
    editor = SheetEditor(state, reader.member, edit.character_id)
    if edit.method != "PUT":
        editor.require_sheet()
    if edit.if_match is not None and not matches_version(edit.if_match, version):
        raise ProblemError("stale", "The sheet has changed since you read it. Read it again, then edit.", 412)
    if matches_version(edit.if_none_match, version):
        raise ProblemError("character-exists", "The session has a character with this id already.", 412)
    if edit.method == "DELETE":
        editor.delete_sheet()
        return editor.collect_writes()
    if edit.method == "PATCH":
        fields = editor.apply_merge_patch(edit.body)
    else:
        game_id = reader.room.record["settings"]["game"]
        if game_id and game_id not in registry.sheets:
            game_id = "custom"
        fields = editor.fill_preserved_fields(
            editor.drop_foreign_owner(edit.body, reader.room.members), game_id
        )
    editor.put_sheet(fields, edit.body, registry.sheet_validator, reader.room.members)
    return editor.collect_writes()
