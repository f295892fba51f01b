"""Performs an action in a room, or dry-runs it for its odds."""

from dataclasses import replace

from dicehall.engine.action_runner import ActionOptions
from dicehall.engine.canonical_request import serialize_request
from dicehall.engine.check_lists import CheckCall
from dicehall.engine.state.records import UNPLAYED_INDEX
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.rooms.commands.record_loading import run_with_records
from dicehall.rooms.commands.saved_rolls import unshare_rolls_of_hidden_entities
from dicehall.rooms.commands.stored_rules import bind_stored_rules, load_action_tables
from dicehall.rooms.commands.undo import put_undoable_writes, undo_action
from dicehall.rooms.core.record_reader import RecordReader
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.records.cached_room import ANY_GM
from dicehall_schemas.games.table import TableUndoAction
from dicehall_schemas.rooms import Visibility, VisibilityOptions
from dicehall_schemas.session import ActionRequest


async def apply_action(
    transaction: Transaction, registry: GameRegistry, request: ActionRequest, body: VisibilityOptions
) -> None:
    if registry.actions[request.type].gm_only:
        transaction.member.require_gm(f"send {request.type}")
    try:
        if isinstance(request, TableUndoAction):
            await undo_action(transaction, registry, request, body)
        else:
            await _run_action(transaction, registry, request, body)
    except ProblemError as error:
        raise error.with_pointer_prefix("/action") from None


async def dry_run_action(reader: RecordReader, registry: GameRegistry, request: ActionRequest) -> CheckCall:
    """Return the check that the action would roll now. Nothing is drawn or changed."""
    runner = registry.action_runner
    if registry.actions[request.type].gm_only:
        reader.member.require_gm(f"ask the odds of {request.type}")
    options = _build_action_options(reader, Visibility.PUBLIC)
    await reader.load_records(runner.list_required_keys(request))
    try:
        check, check_request = await run_with_records(
            reader, lambda groups: runner.find_first_check(request, options, reader.records, groups)
        )
        return CheckCall(
            check, await bind_stored_rules(reader, check_request, Visibility.PUBLIC, for_odds=True)
        )
    except ProblemError as error:
        raise error.with_pointer_prefix("/action") from None


async def _run_action(
    transaction: Transaction, registry: GameRegistry, request: ActionRequest, body: VisibilityOptions
) -> None:
    canonical_request = serialize_request(request)
    runner, options = registry.action_runner, _build_action_options(transaction, body.visibility)
    if stored_tables := await load_action_tables(transaction, request, body.visibility):
        options = replace(options, stored_tables=stored_tables)
    await transaction.load_records([*runner.list_required_keys(request), UNPLAYED_INDEX])
    run = await run_with_records(
        transaction,
        lambda groups: runner.run_action(
            request,
            options,
            transaction.records,
            lambda salted: transaction.create_face_source(canonical_request, salted=salted),
            groups,
        ),
    )
    for key, index in (await run_with_records(transaction, lambda _: run.compute_index_writes())).items():
        transaction.put_record(key, index)
    put_undoable_writes(transaction, run.writes)
    await unshare_rolls_of_hidden_entities(transaction, registry, run.writes)
    transaction.set_roll_event(
        "action",
        run.build_fields(ANY_GM) or {},
        run.visibility,
        body.label,
        run.build_fields if run.has_secret_participants else None,
        run.list_secret_owner_ids(),
        rules_version=registry.actions[request.type].rules_version,
    )


def _build_action_options(reader: RecordReader, visibility: Visibility) -> ActionOptions:
    house_rules = reader.room.record["settings"]["house_rules"]
    return ActionOptions(sender=reader.member, house_rules=house_rules, visibility=visibility)
