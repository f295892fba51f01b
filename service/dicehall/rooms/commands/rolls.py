"""Rolls and actions as members send them: stated in full, saved under a name, or answering a request."""

from collections.abc import Mapping

from dicehall.engine.canonical_request import serialize_request
from dicehall.engine.check_lists import CheckCall
from dicehall.errors import ProblemError
from dicehall.fairness.derivation import compute_digest
from dicehall.registry import GameRegistry
from dicehall.rooms.commands.actions import apply_action, dry_run_action
from dicehall.rooms.commands.character_rolls import load_sheet
from dicehall.rooms.commands.check_rolls import prepare_roll, roll_check, roll_check_list, roll_sent_check
from dicehall.rooms.commands.roll_answers import (
    ConcealedAnswerError,
    load_answerable_request,
    parse_answer,
    record_answer,
)
from dicehall.rooms.commands.roll_requests import log_failed_answer
from dicehall.rooms.commands.saved_rolls import find_saved_roll
from dicehall.rooms.commands.sent_checks import get_sent_check
from dicehall.rooms.commands.stored_rolls import (
    parse_stored_roll,
    select_stated_options,
    serialize_roll_content,
)
from dicehall.rooms.core.idempotency import IdempotencyInfo
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.core.service import CommitResult, RoomService
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.records.cached_room import Principal
from dicehall.rooms.views.roll_request_views import is_concealed_from
from dicehall.store.protocol import StoreUnavailableError
from dicehall_schemas.base import Json
from dicehall_schemas.checks import CheckRequest
from dicehall_schemas.games.table import TableUndoAction
from dicehall_schemas.rooms import ActionBody, RollBody, RollContent, RollRequest, SavedRoll, Visibility

_NO_OPTIONS = (Visibility.PUBLIC, None, None)


async def perform_roll(
    rooms: RoomService, principal: Principal, body: RollRequest, key: str | None
) -> CommitResult:
    if not isinstance(body.check, CheckRequest):
        return await _perform_any_roll(rooms, principal, body, key)
    sent = get_sent_check(body.check)
    options: tuple[object, ...] = (body.visibility, body.label, body.character)
    if body.metadata:
        options += (body.metadata,)
    # The dice derive from the check's digest, which also identifies a request that has no options.
    digest = sent.digest if options == _NO_OPTIONS else compute_digest((sent.digest, *options))

    async def apply_command(transaction: Transaction) -> None:
        transaction.member.require_player_role()
        transaction.attach_metadata(body.metadata)
        await roll_sent_check(transaction, rooms.registry, body, sent)

    idempotency = IdempotencyInfo.from_content(key, "roll", sent.logged, *options, digest=digest)
    return await rooms.commit_without_lock(principal, idempotency, apply_command)


async def perform_action(
    rooms: RoomService, principal: Principal, body: ActionBody, key: str | None
) -> CommitResult:
    if body.action is None or body.answers is not None:
        return await _perform_any_roll(rooms, principal, body, key)

    async def apply_command(transaction: Transaction) -> None:
        transaction.member.require_player_role()
        transaction.attach_metadata(body.metadata)
        await apply_action(transaction, rooms.registry, body.action, body)

    content = ("action", serialize_request(body.action), body.visibility, body.label)
    idempotency = IdempotencyInfo.from_content(key, *content, *filter(None, [body.metadata]))
    return await rooms.commit(principal, idempotency, apply_command)


async def find_deciding_check(
    rooms: RoomService, principal: Principal, body: RollRequest | ActionBody
) -> CheckCall:
    """Return the check that `body` would roll now. Nothing is drawn or changed."""
    reader, registry = await rooms.open_reader(principal), rooms.registry
    roll: RollRequest | ActionBody | SavedRoll = body
    variables = body.variables
    if body.answers is not None:
        request = await load_answerable_request(reader, body)
        if is_concealed_from(request, reader.member):
            detail = f"The odds would disclose the inputs of request {body.answers}."
            raise ProblemError("concealed", detail, 403, pointer="/answers")
        roll, variables = parse_answer(request, registry, body)
    elif body.saved is not None:
        roll = await _load_saved_roll(reader, registry, body.saved, body)
    if isinstance(roll, ActionBody) or (isinstance(roll, SavedRoll) and roll.action):
        return await dry_run_action(reader, registry, roll.action)
    if roll.checks:
        raise ProblemError("no-odds", "Ask for the odds of one check at a time.", pointer="/checks")
    [check] = (await prepare_roll(reader, registry, roll, variables, for_odds=True)).checks
    return CheckCall(registry.checks[check.type], check)


async def _perform_any_roll(
    rooms: RoomService, principal: Principal, body: RollRequest | ActionBody, key: str | None
) -> CommitResult:
    """Perform a body that is not one fully stated check or action."""

    async def apply_command(transaction: Transaction) -> None:
        transaction.member.require_player_role()
        transaction.attach_metadata(body.metadata)
        if body.saved is not None:
            roll = await _load_saved_roll(transaction, rooms.registry, body.saved, body)
            if not roll.action:
                _reject_action_body(body, "/saved")
            elif isinstance(roll.action, TableUndoAction) and isinstance(body, RollRequest):
                detail = "It names an undo, whose event has no result. Send it as an action."
                raise ProblemError("invalid-request", detail, pointer="/saved")
            await _apply_roll(transaction, rooms.registry, roll, body.variables, body.dice)
        elif body.answers is not None:
            await _answer_request(transaction, rooms.registry, body)
        elif isinstance(body, RollRequest):
            await _apply_roll(transaction, rooms.registry, body, None, None)

    idempotency = IdempotencyInfo.from_content(key, *_describe_body(body))
    commit = rooms.commit_without_lock if body.answers is None else rooms.commit
    try:
        return await commit(principal, idempotency, apply_command)
    except ConcealedAnswerError as error:
        await log_failed_answer(rooms, principal, error.request, error.reason)
        raise


async def _load_saved_roll(
    reader: RecordReader, registry: GameRegistry, name: str, body: RollBody
) -> SavedRoll:
    stored = await find_saved_roll(reader, name)
    return parse_stored_roll(stored, registry, select_stated_options(body), body.variables, body.dice)


async def _answer_request(transaction: Transaction, registry: GameRegistry, body: RollBody) -> None:
    request = await load_answerable_request(transaction, body)
    if "action" not in request["roll"]:
        _reject_action_body(body, "/answers")
    is_concealed = is_concealed_from(request, transaction.member)
    if is_concealed:
        # The answerer's own mistake does not depend on the request, so it is reported in full.
        await load_sheet(transaction, registry, body.character)
    record_answer(transaction, request)
    try:
        await _apply_roll(transaction, registry, *parse_answer(request, registry, body), body.dice)
    except ProblemError as error:
        if is_concealed and not isinstance(error, StoreUnavailableError):
            raise ConcealedAnswerError(request, error.detail) from None
        raise


def _reject_action_body(body: RollBody, pointer: str) -> None:
    """Raise if `body`, which names a plain roll, was sent as an action, whose reply is never a roll event."""
    if isinstance(body, ActionBody):
        raise ProblemError(
            "invalid-request", "It names a roll, not an action. Send it as a roll.", pointer=pointer
        )


async def _apply_roll(
    transaction: Transaction,
    registry: GameRegistry,
    roll: RollContent,
    variables: Mapping[str, int | str] | None,
    dice: tuple[int, ...] | None,
) -> None:
    if isinstance(roll, SavedRoll) and roll.action:
        await apply_action(transaction, registry, roll.action, roll)
    elif roll.checks:
        prepared_roll = await prepare_roll(transaction, registry, roll, variables, list_dice=dice)
        await roll_check_list(transaction, registry, prepared_roll, dice)
    else:
        roll_check(transaction, registry, await prepare_roll(transaction, registry, roll, variables), None)


def _describe_body(body: RollRequest | ActionBody) -> tuple[str, object, Json]:
    """Return the content that a retry must repeat."""
    details = body.model_dump(mode="json", include={"variables", "dice", "metadata"}, exclude_none=True)
    details |= select_stated_options(body)
    if isinstance(body, ActionBody) and body.action:
        details["action"] = serialize_request(body.action)
    if body.saved is not None:
        return "saved", body.saved, details
    if isinstance(body, ActionBody) or body.answers is not None:
        return "answers", body.answers, details
    return "checks", serialize_roll_content(body), details
