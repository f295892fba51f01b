"""The routes of a room itself."""

from typing import Annotated

from fastapi import APIRouter, Depends
from starlette.responses import Response

from dicehall.api.dependencies import Context, parse_body, parse_query, require_api_key
from dicehall.api.models import ApiModels
from dicehall.api.responses import JsonResponse
from dicehall.api.routes.room_dependencies import (
    ROOM_PATH,
    IdempotencyKey,
    Member,
    Writer,
    charge_invalid_invite,
    reject_unknown_secret,
    require_application,
)
from dicehall.rooms.commands import lifecycle, members
from dicehall.rooms.queries.room import get_room_view
from dicehall_schemas.events import RoomEvent
from dicehall_schemas.rooms import (
    CreatedRoom,
    Invite,
    InvitePreview,
    InvitePreviewRequest,
    NewRoom,
    RoomDeletionQuery,
    RoomUpdate,
)

_EXAMPLE = {"name": "Friday game", "gm_name": "GM"}


def create_room_router(models: ApiModels) -> APIRouter:
    router = APIRouter(tags=["Rooms"])

    @router.post(
        "/v1/rooms",
        status_code=201,
        response_model=CreatedRoom,
        responses={200: {"model": CreatedRoom, "description": "The `external_id` already had a room."}},
        dependencies=[Depends(require_api_key), Depends(reject_unknown_secret)],
    )
    async def create_room(
        context: Context, key: IdempotencyKey, body: Annotated[NewRoom, parse_body(models.new_room, _EXAMPLE)]
    ) -> JsonResponse:
        """Create a room.

        The reply holds the GM's token and the invite. Keep both: the service stores only their hashes.
        An application owns the rooms that it creates, and gets the existing room of an `external_id`.
        """
        rooms, quota = context.services.rooms, context.quota
        if quota.application or body.external_id:
            created = await lifecycle.get_or_create_application_room(
                rooms, await require_application(context), body, key, quota.charge_room_creation
            )
        else:
            await quota.charge_room_creation()
            created = await lifecycle.create_room(rooms, body, key)
        location = context.scope.get("root_path", "") + ROOM_PATH.format(room_id=created["id"])
        context.add_response_header("Location", location)
        return JsonResponse(created, 201 if created["token"] else 200)

    @router.get(ROOM_PATH, response_model=models.room)
    async def get_room(caller: Member) -> JsonResponse:
        """Read the room as you may see it.

        To keep the copy current, apply the `changes` of each event after its `cursor`.
        """
        return JsonResponse((await get_room_view(caller.rooms, caller.principal)).room)

    @router.patch(ROOM_PATH, response_model=RoomEvent)
    async def update_room(
        caller: Writer, body: Annotated[RoomUpdate, parse_body(models.room_update)]
    ) -> JsonResponse:
        """Change the room's settings, as a GM."""
        result = await lifecycle.update_room(caller.rooms, caller.principal, body, caller.idempotency_key)
        return JsonResponse(result.serialize_event())

    @router.delete(ROOM_PATH, status_code=204)
    async def delete_room(
        caller: Member, query: Annotated[RoomDeletionQuery, parse_query(RoomDeletionQuery)]
    ) -> Response:
        """Delete the room and its log for good, as a GM.

        If the room has a webhook, this waits up to 5 seconds for it to accept the last event.
        """
        await lifecycle.delete_room(
            caller.rooms, caller.principal, discard_undelivered=query.discard_undelivered
        )
        return Response(status_code=204)

    @router.post(f"{ROOM_PATH}/invite", status_code=201, response_model=Invite)
    async def replace_invite(caller: Writer) -> JsonResponse:
        """Replace the invite, as a GM.

        The old one stops working. Members stay.
        """
        return JsonResponse(
            await lifecycle.replace_invite(caller.rooms, caller.principal, caller.idempotency_key), 201
        )

    @router.post(f"{ROOM_PATH}/invite-preview", response_model=InvitePreview)
    async def preview_room(
        context: Context,
        room_id: str,
        body: Annotated[InvitePreviewRequest, parse_body(InvitePreviewRequest)],
    ) -> JsonResponse:
        """Read the room's name and members with its invite, without joining."""
        async with charge_invalid_invite(context):
            return JsonResponse(await members.preview_room(context.services.rooms, room_id, body.invite))

    return router
