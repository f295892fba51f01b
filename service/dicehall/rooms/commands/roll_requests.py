"""Opening and cancelling roll requests."""

from typing import cast

from dicehall.engine.state.visibility import AccessLevel, compute_access_level
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.rooms.commands.saved_rolls import find_saved_roll
from dicehall.rooms.commands.stored_rolls import (
    get_roll_type,
    load_named_sheets,
    parse_stored_roll,
    reject_hidden_entities,
    select_stated_options,
    serialize_roll_content,
    serialize_stored_roll,
)
from dicehall.rooms.commands.stored_tables import reject_hidden_tables
from dicehall.rooms.core.event_log import require_entry
from dicehall.rooms.core.idempotency import IdempotencyInfo
from dicehall.rooms.core.membership import get_addressees
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.core.service import CommitResult, RoomService
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.records.cached_room import ANY_GM, ANYONE, Principal, Viewer
from dicehall.rooms.views.event_views import StoredEvent
from dicehall.rooms.views.roll_request_views import (
    ROLL_REQUESTS,
    RollRequestRecord,
    is_from_player,
    list_participant_ids,
    project_roll_request,
)
from dicehall.store.protocol import Key
from dicehall_schemas.base import Json
from dicehall_schemas.games.table import TableUndoAction
from dicehall_schemas.roll_requests import (
    MAX_OPEN_REQUESTS_PER_PLAYER,
    MAX_ROLL_REQUEST_BYTES,
    NewRollRequest,
    RollRequestCancellation,
    RollRequestChange,
)
from dicehall_schemas.rooms import Role, SavedRoll, Visibility


async def open_roll_request(
    rooms: RoomService, principal: Principal, body: NewRollRequest, key: str | None
) -> CommitResult:
    async def apply_command(transaction: Transaction) -> None:
        member = transaction.member
        member.require_player_role()
        roll: SavedRoll = body
        if body.saved is not None:
            saved_roll = await find_saved_roll(transaction, body.saved)
            roll = parse_stored_roll(saved_roll, rooms.registry, select_stated_options(body))
        stored_roll = serialize_stored_roll(roll, rooms.registry, MAX_ROLL_REQUEST_BYTES)
        if stored_roll["visibility"] == Visibility.SELF:
            detail = "An answer is always visible to GMs. Set `visibility` to public, gm or blind."
            raise ProblemError("cannot-be-hidden", detail, pointer="/visibility")
        if isinstance(roll.action, TableUndoAction):
            raise ProblemError("invalid-request", "An undo cannot be requested.", pointer="/action/type")
        sheets = await load_named_sheets(transaction, roll)
        if member.is_gm:
            await reject_hidden_tables(transaction, stored_roll)
            await reject_hidden_entities(transaction, rooms.registry, roll)
            addressees = _validate_gm_request(transaction, rooms.registry, body, roll, sheets)
        else:
            addressees = await _validate_player_request(transaction, body, roll, sheets)
        has_secret_sheet = any(_get_access(sheet, ANYONE) < AccessLevel.FULL for sheet in sheets.values())
        addressee_ids = [addressee.id for addressee in addressees]
        request: RollRequestRecord = {
            "seq": await transaction.reserve_seq(),
            "member": member.profile,
            "to": addressee_ids,
            "pending": addressee_ids,
            "roll": stored_roll,
            "roll_type": get_roll_type(roll),
            "secret": body.secret,
            "is_public": stored_roll["visibility"] == Visibility.PUBLIC and not has_secret_sheet,
        }
        transaction.put_record(get_request_key(request["seq"]), dict(request))
        transaction.attach_metadata(body.metadata)
        _set_request_event(transaction, request, RollRequestChange.OPENED)

    content = (serialize_roll_content(body), body.saved, select_stated_options(body))
    idempotency = IdempotencyInfo.from_content(
        key, "roll_request", *content, body.to, body.secret, body.metadata
    )
    return await rooms.commit(principal, idempotency, apply_command)


async def cancel_roll_request(
    rooms: RoomService, principal: Principal, body: RollRequestCancellation, key: str | None
) -> CommitResult:
    async def apply_command(transaction: Transaction) -> None:
        request = await load_request(transaction, body.seq, "/seq")
        if not (is_from_player(request) and request["member"]["id"] == transaction.member.id):
            transaction.member.require_gm("cancel another member's roll request")
        if not request["pending"]:
            raise create_closed_error(body.seq, "/seq")
        transaction.put_record(get_request_key(body.seq), None)
        _set_request_event(transaction, request, RollRequestChange.CANCELLED)

    idempotency = IdempotencyInfo.from_content(key, "roll_request_cancellation", body.seq)
    return await rooms.commit(principal, idempotency, apply_command)


async def log_failed_answer(
    rooms: RoomService, principal: Principal, request: RollRequestRecord, reason: str
) -> None:
    """Tell the GMs why an answer failed. Nobody can then probe concealed inputs with refusals unnoticed."""

    async def apply_command(transaction: Transaction) -> None:
        _set_request_event(transaction, request, RollRequestChange.FAILED, reason)

    await rooms.commit(principal, IdempotencyInfo.from_content(None), apply_command)


def _set_request_event(
    transaction: Transaction, request: RollRequestRecord, change: RollRequestChange, reason: str | None = None
) -> None:
    participant_ids = list_participant_ids(request)

    def redact_request(viewer: Viewer) -> Json | None:
        if not (viewer.is_gm or request["is_public"] or viewer.id in participant_ids):
            return None
        fields: Json = {"change": change, "request_seq": request["seq"]}
        if change is RollRequestChange.OPENED:
            fields["roll_request"] = project_roll_request(request, viewer)
        return fields | ({"reason": reason} if reason and viewer.is_gm else {})

    transaction.set_event("roll_request", {}, redact_request, participant_ids)


async def load_request(reader: RecordReader, seq: int, pointer: str) -> RollRequestRecord:
    """Return the record of request `seq`. For a closed one, return its addressees with nobody pending."""
    if record := await reader.read_record(get_request_key(seq)):
        return cast(RollRequestRecord, record)
    event = StoredEvent(await require_entry(reader.store, reader.room.id, seq, pointer)).get_event_for(ANY_GM)
    if "roll_request" not in event:
        raise ProblemError("no-such-request", f"Event {seq} is not a roll request.", 404, pointer=pointer)
    return cast(RollRequestRecord, event["roll_request"] | {"pending": []})


def _validate_gm_request(
    reader: RecordReader,
    registry: GameRegistry,
    body: NewRollRequest,
    roll: SavedRoll,
    sheets: dict[str, Json],
) -> list[Viewer]:
    """Return the addressees. Each answers with their own rights, so those must suffice."""
    if body.to is None:
        raise ProblemError("invalid-request", "Give `to`: the ids of the members to ask.", pointer="/to")
    addressees = get_addressees(reader.room, body.to)
    minimum_access = AccessLevel.NAME_ONLY if roll.action else AccessLevel.FULL
    for addressee in addressees:
        if addressee.role is Role.SPECTATOR:
            detail = f"{addressee.name} is a spectator, and cannot roll."
            raise ProblemError("invalid-request", detail, pointer=f"/to/{body.to.index(addressee.id)}")
        if roll.action and registry.actions[roll.action.type].gm_only and not addressee.is_gm:
            detail = f"Only a GM sends {roll.action.type}, so {addressee.name} cannot be asked for it."
            raise ProblemError("invalid-request", detail, pointer="/action/type")
        for pointer, sheet in sheets.items():
            if _get_access(sheet, addressee) < minimum_access:
                detail = f"{addressee.name} may not see enough of {sheet['name']} to answer this request."
                raise ProblemError("mixed-secrecy", detail, 409, pointer=pointer)
    return addressees


async def _validate_player_request(
    reader: RecordReader, body: NewRollRequest, roll: SavedRoll, sheets: dict[str, Json]
) -> list[Viewer]:
    """Return the addressees. A player asks only GMs, for an action that names their own character."""
    member = reader.member
    gms = [candidate for candidate in reader.room.members.values() if candidate.is_gm]
    addressees = get_addressees(reader.room, body.to) if body.to else gms
    if roll.action is None or body.secret or not all(addressee.is_gm for addressee in addressees):
        member.require_gm("request a plain roll, keep a request secret, or ask a player")
    if not any(sheet["owner"] == member.id for sheet in sheets.values()):
        raise ProblemError(
            "not-yours", "The action must name one of your characters.", 403, pointer="/action"
        )
    open_requests = (await reader.read_group(ROLL_REQUESTS)).values()
    if sum(request["member"]["id"] == member.id for request in open_requests) >= MAX_OPEN_REQUESTS_PER_PLAYER:
        detail = f"A player has at most {MAX_OPEN_REQUESTS_PER_PLAYER} open requests. Cancel one first."
        raise ProblemError("limit", detail, 409)
    return addressees


def _get_access(sheet: Json, viewer: Viewer) -> AccessLevel:
    return compute_access_level(sheet["visibility"], sheet["owner"], viewer)


def get_request_key(seq: int) -> Key:
    return ROLL_REQUESTS, str(seq)


def create_closed_error(seq: int, pointer: str) -> ProblemError:
    return ProblemError(
        "request-closed", f"Request {seq} is already answered or cancelled.", 409, pointer=pointer
    )
