"""Saved rolls: each member's own, and those that the GM shares with the room."""

from dicehall.engine.state.records import CHARACTERS, Writes
from dicehall.engine.state.visibility import project_entity
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.rooms.commands.character_rolls import load_sheet
from dicehall.rooms.commands.saved_roll_records import (
    SAVED_ROLLS,
    SHARED,
    find_stored_name,
    unshare_saved_rolls,
)
from dicehall.rooms.commands.stored_rolls import (
    load_named_sheets,
    names_any_entity,
    reject_hidden_entities,
    serialize_stored_roll,
)
from dicehall.rooms.commands.stored_tables import reject_hidden_tables
from dicehall.rooms.core.idempotency import IdempotencyInfo
from dicehall.rooms.core.membership import set_member_event
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.core.service import CommitResult, RoomService
from dicehall.rooms.core.tokens import hash_secret
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.records.cached_room import ANYONE, Principal, Viewer
from dicehall.rooms.records.record_types import MemberRecord
from dicehall.rooms.views.projections import Projection
from dicehall_schemas.base import Json
from dicehall_schemas.events import MemberChange, RoomChange
from dicehall_schemas.rooms import (
    MAX_SAVED_ROLL_BYTES,
    MAX_SAVED_ROLLS,
    SavedRoll,
    SavedRollPath,
    SavedRollScope,
)
from dicehall_schemas.session import CharacterVisibility

# Bounds the member's record, however often a GM reissues the token.
_MAX_LOCKED_RECORDS = 20

SAVED_ROLLS_PROJECTION = Projection(
    group=SAVED_ROLLS,
    path=("saved_rolls",),
    view=lambda owner, rolls, _viewer: {SHARED if owner == SHARED else "mine": rolls or {}},
    names=lambda viewer: (viewer.saved_rolls_name, SHARED),
    owners=lambda owner, _rolls: (owner.partition(":")[0],),
)


async def find_saved_roll(reader: RecordReader, name: str) -> Json:
    """Return the member's own roll called `name`, or else the room's."""
    for rolls in (
        await reader.read_records([(SAVED_ROLLS, reader.member.saved_rolls_name), (SAVED_ROLLS, SHARED)])
    ).values():
        if rolls and (stored_name := find_stored_name(rolls, name)):
            roll: Json = rolls[stored_name]
            return roll
    raise _create_no_such_roll_error("/saved")


async def store_saved_roll(
    rooms: RoomService,
    principal: Principal,
    path: SavedRollPath,
    body: SavedRoll,
    key: str | None,
    *,
    replace: bool,
) -> CommitResult:
    roll = serialize_stored_roll(body, rooms.registry, MAX_SAVED_ROLL_BYTES)

    async def apply_command(transaction: Transaction) -> None:
        rolls = await _read_rolls(transaction, path.scope)
        await load_sheet(transaction, rooms.registry, body.character)
        for pointer, sheet in (await load_named_sheets(transaction, body)).items():
            if sheet["visibility"] == CharacterVisibility.HIDDEN and path.scope is SavedRollScope.ROOM:
                detail = f"Everyone sees the room's rolls, and {sheet['name']} is hidden. Use `mine`."
                raise ProblemError("mixed-secrecy", detail, 409, pointer=pointer)
        if path.scope is SavedRollScope.ROOM:
            await reject_hidden_tables(transaction, roll)
            await reject_hidden_entities(transaction, rooms.registry, body)
        if stored_name := find_stored_name(rolls, path.name):
            if not replace:
                raise _create_name_taken_error(stored_name)
            del rolls[stored_name]
        if len(rolls) >= MAX_SAVED_ROLLS:
            raise ProblemError(
                "limit", f"A member or a room keeps at most {MAX_SAVED_ROLLS} saved rolls.", 409
            )
        _write_rolls(transaction, path.scope, rolls | {path.name: roll})

    idempotency = IdempotencyInfo.from_content(
        key, "save" if replace else "save_new", path.scope, path.name, roll
    )
    return await rooms.commit(principal, idempotency, apply_command)


async def rename_saved_roll(
    rooms: RoomService, principal: Principal, path: SavedRollPath, new_name: str, key: str | None
) -> CommitResult:
    async def apply_command(transaction: Transaction) -> None:
        rolls = await _read_rolls(transaction, path.scope)
        roll = _pop_roll(rolls, path.name)
        if stored_name := find_stored_name(rolls, new_name):
            raise _create_name_taken_error(stored_name, "/name")
        _write_rolls(transaction, path.scope, rolls | {new_name: roll})

    idempotency = IdempotencyInfo.from_content(key, "rename", path.scope, path.name, new_name)
    return await rooms.commit(principal, idempotency, apply_command)


async def delete_saved_roll(
    rooms: RoomService, principal: Principal, path: SavedRollPath, key: str | None
) -> CommitResult:
    async def apply_command(transaction: Transaction) -> None:
        rolls = await _read_rolls(transaction, path.scope)
        _pop_roll(rolls, path.name)
        _write_rolls(transaction, path.scope, rolls)

    idempotency = IdempotencyInfo.from_content(key, "save", path.scope, path.name, None)
    return await rooms.commit(principal, idempotency, apply_command)


async def unshare_rolls_of_hidden_entities(
    transaction: Transaction, registry: GameRegistry, writes: Writes
) -> None:
    """Unshare the saved rolls that name an entity which a GM's `writes` hide or delete.

    A deletion has the same effect, so that players cannot tell it from hiding.
    """
    if not transaction.member.is_gm:
        return
    removed_keys = {
        key
        for key, after in writes.items()
        if (key[0] == CHARACTERS or key[0] in registry.entity_types)
        and project_entity(transaction.records[key], ANYONE)
        and not project_entity(after, ANYONE)
    }
    if removed_keys:
        await unshare_saved_rolls(transaction, lambda roll: names_any_entity(roll, registry, removed_keys))


async def delete_saved_rolls(transaction: Transaction, member: MemberRecord) -> None:
    """Delete the private saved rolls of `member`, locked ones included."""
    names = [member["saved_rolls_name"], *(locked["name"] for locked in member.get("locked_saved_rolls", ()))]
    viewer = Viewer.from_record(member)
    names += [viewer.with_sign_in(sign_in_id).saved_rolls_name for sign_in_id in viewer.sign_in_ids]
    for key in await transaction.read_records([(SAVED_ROLLS, name) for name in names]):
        transaction.put_record(key, None)


async def lock_saved_rolls(transaction: Transaction, member: MemberRecord) -> None:
    """Give the new generation of `member` an empty record. Only the present tokens can recover the old."""
    key = (SAVED_ROLLS, member["saved_rolls_name"])
    if (await transaction.read_records([key]))[key]:
        locked = member.setdefault("locked_saved_rolls", [])
        if len(locked) < _MAX_LOCKED_RECORDS:
            hashes = [token["hash"] for token in member["tokens"] if "sign_in_id" not in token]
            locked.append({"name": key[1], "token_hashes": hashes})
    member["saved_rolls_name"] = f"{member['id']}:{member['generation']}"


async def recover_saved_rolls(
    rooms: RoomService, principal: Principal, previous_token: str, key: str | None
) -> CommitResult:
    """Move the saved rolls that `previous_token` could read to the caller. Names in use stay locked."""
    token_hash = hash_secret(previous_token)

    async def apply_command(transaction: Transaction) -> None:
        member = transaction.edit_member(transaction.member.id)
        if member.get("token_from_gm"):
            detail = "A GM has seen your token. Reissue it yourself, and repeat this with the new token."
            raise ProblemError("token-from-gm", detail, 409)
        all_locked = member.get("locked_saved_rolls", [])
        if not (locked := next((item for item in all_locked if token_hash in item["token_hashes"]), None)):
            detail = "No locked saved rolls belong to `previous_token`."
            raise ProblemError("no-such-saved-roll", detail, 404, pointer="/previous_token")
        own_key, locked_key = (SAVED_ROLLS, member["saved_rolls_name"]), (SAVED_ROLLS, locked["name"])
        records = await transaction.read_records([own_key, locked_key])
        rolls = dict(records[own_key] or {})
        remaining: Json = {}
        for name, roll in (records[locked_key] or {}).items():
            fits = len(rolls) < MAX_SAVED_ROLLS and not find_stored_name(rolls, name)
            (rolls if fits else remaining)[name] = roll
        transaction.put_record(own_key, rolls)
        transaction.put_record(locked_key, remaining or None)
        if not remaining:
            all_locked.remove(locked)
        set_member_event(transaction, MemberChange.SAVED_ROLLS, member)

    return await rooms.commit(
        principal, IdempotencyInfo.from_content(key, "recover", token_hash), apply_command
    )


async def _read_rolls(transaction: Transaction, scope: SavedRollScope) -> Json:
    return dict(
        await transaction.read_record((SAVED_ROLLS, _get_record_name(transaction.member, scope))) or {}
    )


def _write_rolls(transaction: Transaction, scope: SavedRollScope, rolls: Json) -> None:
    transaction.put_record((SAVED_ROLLS, _get_record_name(transaction.member, scope)), rolls)
    if scope is SavedRollScope.ROOM:
        transaction.set_event("room", {"change": RoomChange.SAVED_ROLLS})
    else:
        transaction.set_event(
            "member", {"change": MemberChange.SAVED_ROLLS, "subject": transaction.member.profile}
        )


def _pop_roll(rolls: Json, name: str) -> Json:
    if (stored_name := find_stored_name(rolls, name)) is None:
        raise _create_no_such_roll_error()
    roll: Json = rolls.pop(stored_name)
    return roll


def _get_record_name(member: Viewer, scope: SavedRollScope) -> str:
    member.require_player_role()
    if scope is SavedRollScope.MINE:
        return member.saved_rolls_name
    member.require_gm("change the room's saved rolls")
    return SHARED


def _create_no_such_roll_error(pointer: str | None = None) -> ProblemError:
    return ProblemError("no-such-saved-roll", "There is no saved roll of that name.", 404, pointer=pointer)


def _create_name_taken_error(name: str, pointer: str | None = None) -> ProblemError:
    return ProblemError("name-taken", f"A saved roll is already called {name!r}.", 409, pointer=pointer)
