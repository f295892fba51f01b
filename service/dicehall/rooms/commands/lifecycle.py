"""Creating a room, changing its settings and its invite, and deleting it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import cast

from dicehall.errors import ProblemError
from dicehall.rooms.commands.members import create_member_record, issue_first_token
from dicehall.rooms.core.idempotency import IdempotencyInfo, SecretIssuer, create_key_reused_error
from dicehall.rooms.core.membership import build_membership
from dicehall.rooms.core.seed_rotation import generate_seed
from dicehall.rooms.core.service import CommitResult, RoomService
from dicehall.rooms.core.tokens import generate_id, hash_secret
from dicehall.rooms.core.transaction import Transaction
from dicehall.rooms.core.usage import record_commit
from dicehall.rooms.queries.room import read_records
from dicehall.rooms.records.cached_room import (
    CachedRoom,
    Principal,
    PrincipalKind,
    get_application_credential,
)
from dicehall.rooms.records.record_types import RoomRecord, SettingsRecord
from dicehall.rooms.views.edits import iterate_edits
from dicehall.rooms.views.event_views import StoredEvent
from dicehall.rooms.views.projections import get_public_seed
from dicehall.store.protocol import Entry, RoomOwner
from dicehall_schemas.base import Json
from dicehall_schemas.checks import HouseRules
from dicehall_schemas.events import RoomChange
from dicehall_schemas.rooms import NewRoom, Role, RoomUpdate

_DELIVERY_TIMEOUT_SECONDS = 5
_DELIVERY_POLL_SECONDS = 0.1


async def create_room(rooms: RoomService, body: NewRoom, key: str | None = None) -> Json:
    issuer = SecretIssuer(key, None, "create", _get_settings(body), body.gm_name)
    if (created := await _commit_room(rooms, issuer.derive_room_id(), body, issuer)) is None:
        raise create_key_reused_error()
    return created


async def get_or_create_application_room(
    rooms: RoomService,
    application: str,
    body: NewRoom,
    key: str | None,
    charge_creation: Callable[[], Awaitable[None]],
) -> Json:
    """Return the room of `body.external_id`. Its `token` is empty unless this request created it."""
    credential = get_application_credential(application)
    issuer = SecretIssuer(key, credential, "create", _get_settings(body), body.gm_name, body.external_id)
    if body.external_id is None:
        # Only the key can lead a retry to this room, whose id stands in for the external id.
        new_id = issuer.derive_room_id()
        owner = RoomOwner(application, new_id)
    else:
        new_id, owner = generate_id(), RoomOwner(application, body.external_id)
    room_id = await rooms.store.applications.reserve_room_id(owner, new_id)
    if await rooms.store.read(room_id) is None:
        await charge_creation()
    if (reply := await _commit_room(rooms, room_id, body, issuer, owner)) is None:
        if body.external_id is None:
            raise create_key_reused_error()
        gm = (await rooms.cache.fetch_room(room_id)).authenticate_application(application, None).member
        reply = {"id": room_id, "invite": "", "token": "", "member": gm.profile, "device_id": ""}
    return reply | {"external_id": body.external_id}


async def _commit_room(
    rooms: RoomService, room_id: str, body: NewRoom, issuer: SecretIssuer, owner: RoomOwner | None = None
) -> Json | None:
    """Return the new room's id and secrets, or None if a request with another key has created `room_id`."""
    seed, gm = generate_seed(), create_member_record(body.gm_name, Role.GM, 0)
    issue_first_token(gm, issuer, room_id)
    invite_hash = hash_secret(issuer.derive_invite())
    record: RoomRecord = {"settings": _get_settings(body), "invite": invite_hash, "seed": seed}
    application = owner.application if owner else ""
    if owner:
        record["owner"] = {"application": application, "external_id": body.external_id, "member_id": gm["id"]}
    room = CachedRoom.from_records(room_id, None, record, 0, [gm])

    principal = Principal(room, PrincipalKind.NEWCOMER, application=application)
    transaction = rooms.begin_transaction(principal, issuer.idempotency)
    transaction.edit_room()
    transaction.notes["nonce"] = issuer.nonce
    fields = {"change": RoomChange.CREATED, "room_id": room_id, "seed": get_public_seed(seed)}
    transaction.set_event("room", fields, author=room.members[gm["id"]])
    commit = transaction.build_commit()
    commit.owner = owner
    entry = await rooms.store.commit(commit)
    if isinstance(entry, Entry):
        record_commit(commit)
    elif original := await rooms.store.get_idempotency_result(room_id, transaction.scoped_key):
        entry = await rooms.get_original_entry(room_id, issuer.idempotency, original)
        issuer.adopt_nonce(entry)
    else:
        return None
    membership = build_membership(issuer.derive_token(room_id), StoredEvent(entry).get_view(0)["member"])
    return {"id": room_id, "invite": issuer.derive_invite(), **membership}


async def update_room(
    rooms: RoomService, principal: Principal, body: RoomUpdate, key: str | None
) -> CommitResult:
    updates = body.model_dump(include={"name", "physical_dice"}, exclude_none=True)
    if "game" in body.model_fields_set:
        updates["game"] = body.game
    if body.house_rules is not None:
        updates["house_rules"] = _get_enabled_rules(body.house_rules)
    rule_changes = body.house_rule_changes.model_dump(exclude_unset=True) if body.house_rule_changes else {}

    async def apply_command(transaction: Transaction) -> None:
        transaction.member.require_gm("change the room's settings")
        before = transaction.room.record["settings"]
        after = transaction.edit_room()["settings"] = cast(SettingsRecord, before | updates)
        rules = dict.fromkeys(before["house_rules"], False) | after["house_rules"] | rule_changes
        after["house_rules"] = {rule: True for rule, is_enabled in rules.items() if is_enabled}
        rules_before = dict.fromkeys(rules, False) | before["house_rules"]
        edits = iterate_edits({**before, "house_rules": rules_before}, {**after, "house_rules": rules})
        transaction.set_event("room", {"change": RoomChange.UPDATED, "edits": list(edits)})

    content = updates | ({"house_rule_changes": rule_changes} if rule_changes else {})
    return await rooms.commit(principal, IdempotencyInfo.from_content(key, "room", content), apply_command)


async def replace_invite(rooms: RoomService, principal: Principal, key: str | None = None) -> Json:
    issuer = SecretIssuer(key, principal.token, "invite")

    async def apply_command(transaction: Transaction) -> None:
        transaction.member.require_gm("replace the invite")
        transaction.edit_room()["invite"] = hash_secret(issuer.derive_invite())
        transaction.set_event("room", {"change": RoomChange.INVITE_REPLACED})

    await rooms.commit_secret(principal, issuer, apply_command)
    return {"invite": issuer.derive_invite()}


async def delete_room(rooms: RoomService, principal: Principal, *, discard_undelivered: bool = False) -> None:
    """Delete the room once its webhook, if it has one, has accepted every event."""
    deadline = time.monotonic() + _DELIVERY_TIMEOUT_SECONDS
    while True:
        principal = await rooms.cache.refresh_principal(principal)
        principal.member.require_gm("delete the room")
        room = principal.room
        if await rooms.store.delete(room.id, str(room.stamp), discard_undelivered=discard_undelivered):
            break
        if time.monotonic() >= deadline:
            _, (state, _) = await read_records(rooms, principal)
            # With the same stamp, undelivered events are the only reason for the refusal.
            if state.stamp == room.stamp and state.delivered_seq < state.head.seq:
                detail = (
                    f"The room's webhook has not accepted event {state.delivered_seq + 1} yet. "
                    "Delete the room after it has, or set `discard_undelivered`."
                )
                raise ProblemError("undelivered-events", detail, 409)
        await asyncio.sleep(_DELIVERY_POLL_SECONDS)
    rooms.cache.evict_room(room.id)


def _get_settings(body: NewRoom) -> SettingsRecord:
    return {
        "name": body.name,
        "game": body.game,
        "house_rules": _get_enabled_rules(body.house_rules),
        "physical_dice": body.physical_dice,
    }


def _get_enabled_rules(house_rules: HouseRules | None) -> dict[str, bool]:
    return house_rules.model_dump(exclude_defaults=True) if house_rules else {}
