"""Prepares the checks of a plain roll, and rolls them into a transaction."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from dicehall.dice.sources import SuppliedSource
from dicehall.engine.canonical_request import is_unaffected_by_house_rules, serialize_request
from dicehall.engine.check_lists import (
    CheckCall,
    evaluate_check_list,
    require_dice_limit,
    serialize_check_list,
)
from dicehall.engine.state.visibility import requires_salt
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.rooms.commands.character_rolls import load_sheet, prepare_check, resolve_visibility
from dicehall.rooms.commands.sent_checks import SentCheck
from dicehall.rooms.commands.stored_rolls import resolve_roll_visibility
from dicehall.rooms.commands.stored_rules import bind_stored_rules
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.views.session_views import build_roll_redactor
from dicehall_schemas.base import Json
from dicehall_schemas.checks import CheckRequest
from dicehall_schemas.rooms import RollContent, Visibility
from dicehall_schemas.session import Sheet


class PreparedRoll(NamedTuple):
    checks: list[CheckRequest]
    """With the room's house rules and the values of their variables."""
    sheet: Sheet | None
    visibility: Visibility
    label: str | None

    @property
    def is_salted(self) -> bool:
        return requires_salt(self.visibility, [self.sheet] if self.sheet else ())


async def prepare_roll(
    reader: RecordReader,
    registry: GameRegistry,
    roll: RollContent,
    variables: Mapping[str, int | str] | None,
    *,
    for_odds: bool = False,
    list_dice: tuple[int, ...] | None = None,
) -> PreparedRoll:
    """`list_dice` are supplied faces for all the checks, which no check holds in its own `dice`."""
    sheet = await load_sheet(reader, registry, roll.character)
    house_rules = reader.room.record["settings"]["house_rules"]
    checks: list[CheckRequest] = []
    sent_checks = roll.get_checks_by_pointer()
    for pointer, check in sent_checks.items():
        if checks:
            await asyncio.sleep(0)
        try:
            checks.append(prepare_check(check, sheet, house_rules, registry, variables))
        except ProblemError as error:
            raise error.with_pointer_prefix(pointer) from None
    visibility = resolve_roll_visibility(roll, checks)
    for index, pointer in enumerate(sent_checks):
        try:
            checks[index] = await bind_stored_rules(
                reader, checks[index], visibility, for_odds=for_odds, has_list_dice=list_dice is not None
            )
        except ProblemError as error:
            raise error.with_pointer_prefix(pointer) from None
    return PreparedRoll(checks, sheet, visibility, roll.label)


async def roll_sent_check(
    transaction: Transaction, registry: GameRegistry, content: RollContent, sent: SentCheck
) -> None:
    """Prepare and roll `content`, whose `check` is `sent`."""
    request, room_rules = sent.request, transaction.room.record["settings"]["house_rules"]
    has_no_sheet = content.character is None
    if sent.is_self_contained and has_no_sheet and is_unaffected_by_house_rules(request, room_rules):
        roll = PreparedRoll([request], None, content.visibility, content.label)
    else:
        roll = await prepare_roll(transaction, registry, content, None)
        if has_no_sheet and roll.checks[0] is request:
            sent.is_self_contained = resolve_visibility(request, None) is Visibility.PUBLIC
    roll_check(transaction, registry, roll, sent if roll.checks[0] is request else None)


def roll_check(
    transaction: Transaction, registry: GameRegistry, roll: PreparedRoll, sent: SentCheck | None
) -> None:
    """Roll the only check of `roll`. Pass `sent` if that check is unchanged since it was sent."""
    request = roll.checks[0]
    check = registry.checks[request.type]
    logged, digest = (sent.logged, sent.digest) if sent else (serialize_request(request), None)
    try:
        source = transaction.create_face_source(logged, salted=roll.is_salted, request_digest=digest)
        result = check.resolve(request, source)
    except ProblemError as error:
        raise error.with_pointer_prefix("/check") from None
    set_check_event(transaction, roll, {"request": logged, "result": result}, check.rules_version)


async def roll_check_list(
    transaction: Transaction, registry: GameRegistry, roll: PreparedRoll, dice: tuple[int, ...] | None
) -> None:
    """Roll the checks of `roll` in order. `dice` are supplied faces for all of them."""
    calls = [CheckCall(registry.checks[request.type], request) for request in roll.checks]

    def evaluate_checks() -> Json:
        logged = serialize_check_list(calls) | ({} if dice is None else {"dice": dice})
        if "dice" not in logged:
            require_dice_limit(calls)
        source = transaction.create_face_source(logged, salted=roll.is_salted)
        result = evaluate_check_list(calls, source)
        if isinstance(source, SuppliedSource):
            source.reject_unused_dice()
        return {"request": logged, "result": result}

    set_check_event(transaction, roll, await asyncio.to_thread(evaluate_checks))


def set_check_event(
    transaction: Transaction, roll: PreparedRoll, fields: Json, rules_version: int = 1
) -> None:
    if roll.sheet:
        fields["character"] = roll.sheet.id
    redactor, insider_ids = build_roll_redactor(roll.sheet, fields)
    transaction.set_roll_event(
        "roll", fields, roll.visibility, roll.label, redactor, insider_ids, rules_version=rules_version
    )
