"""The routes that roll in a room, reroll, reveal a roll and save one."""

from typing import Annotated

from fastapi import APIRouter, Depends

from dicehall.api.dependencies import defer_schema, parse_body, parse_query
from dicehall.api.models import ApiModels
from dicehall.api.responses import JsonResponse
from dicehall.api.routes.room_dependencies import ROOM_PATH, Writer
from dicehall.rooms.commands import rerolls, reveals, rolls, saved_rolls
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.events import MemberEvent
from dicehall_schemas.rerolls import RerollGrant, RerollGrantEvent, RerollRequest
from dicehall_schemas.rooms import (
    RevealRequest,
    RollRequest,
    SavedRoll,
    SavedRollPath,
    SavedRollQuery,
    SavedRollRecovery,
    SavedRollUpdate,
)

_SAVED_ROLL_PATH = "/saved-rolls/{scope}/{name:path}"
_PATH_VALIDATOR = RequestValidator[SavedRollPath](SavedRollPath)
_EXAMPLE = {"check": {"type": "dice.roll", "expression": "1d20+5"}, "label": "Attack"}


async def parse_saved_roll_path(scope: str, name: str) -> SavedRollPath:
    return _PATH_VALIDATOR.validate_python({"scope": scope, "name": name})


SavedRollLocation = Annotated[SavedRollPath, Depends(parse_saved_roll_path)]


def create_roll_router(models: ApiModels) -> APIRouter:
    router = APIRouter(prefix=ROOM_PATH, tags=["Rolls"])

    @router.post("/rolls", status_code=201, response_model=models.roll_event)
    async def create_roll(
        caller: Writer,
        body: Annotated[RollRequest, parse_body(models.roll_request, _EXAMPLE)],
    ) -> JsonResponse:
        """Roll a check in the room.

        The reply is the event as you may see it, so that of a `blind` roll has no result. If `saved` or
        `answers` names an action, the reply is an action event. `POST /actions` takes the same body.
        """
        result = await rolls.perform_roll(caller.rooms, caller.principal, body, caller.idempotency_key)
        return JsonResponse(result.serialize_event(), 201)

    @router.post("/rerolls", status_code=201, response_model=models.roll_event)
    async def reroll_dice(
        caller: Writer,
        body: Annotated[RerollRequest, parse_body(RerollRequest, {"seq": 12, "dice_indexes": [0, 2]})],
    ) -> JsonResponse:
        """Roll some dice of your own roll again, as a new event.

        The other dice keep their faces, and the rule is judged again. Each roll has one reroll.
        """
        result = await rerolls.reroll_dice(caller.rooms, caller.principal, body, caller.idempotency_key)
        return JsonResponse(result.serialize_event(), 201)

    @router.post("/reroll-grants", status_code=201, response_model=RerollGrantEvent)
    async def grant_reroll(
        caller: Writer, body: Annotated[RerollGrant, parse_body(RerollGrant)]
    ) -> JsonResponse:
        """Allow one more reroll of a roll, as a GM."""
        result = await rerolls.grant_reroll(caller.rooms, caller.principal, body, caller.idempotency_key)
        return JsonResponse(result.serialize_event(), 201)

    @router.post("/reveals", status_code=201, response_model=models.reveal_event)
    async def reveal_roll(
        caller: Writer, body: Annotated[RevealRequest, parse_body(RevealRequest)]
    ) -> JsonResponse:
        """Show a hidden roll to everyone.

        A GM reveals a `gm` or `blind` roll, and a roller their own `gm` or `self` roll.
        """
        result = await reveals.reveal_event(caller.rooms, caller.principal, body.seq, caller.idempotency_key)
        return JsonResponse(result.serialize_event(), 201)

    @router.put(_SAVED_ROLL_PATH, response_model=defer_schema(models.event))
    async def save_roll(
        caller: Writer,
        location: SavedRollLocation,
        body: Annotated[SavedRoll, parse_body(models.saved_roll, _EXAMPLE)],
        query: Annotated[SavedRollQuery, parse_query(SavedRollQuery)],
    ) -> JsonResponse:
        """Save a roll or an action under a name.

        `scope` is `mine`, or `room` for one that a GM shares. The room lists them in `saved_rolls`.
        """
        result = await saved_rolls.store_saved_roll(
            caller.rooms, caller.principal, location, body, caller.idempotency_key, replace=query.replace
        )
        return JsonResponse(result.serialize_event())

    @router.patch(_SAVED_ROLL_PATH, response_model=defer_schema(models.event))
    async def rename_saved_roll(
        caller: Writer,
        location: SavedRollLocation,
        body: Annotated[SavedRollUpdate, parse_body(SavedRollUpdate)],
    ) -> JsonResponse:
        """Rename a saved roll."""
        result = await saved_rolls.rename_saved_roll(
            caller.rooms, caller.principal, location, body.name, caller.idempotency_key
        )
        return JsonResponse(result.serialize_event())

    @router.delete(_SAVED_ROLL_PATH, response_model=defer_schema(models.event))
    async def delete_saved_roll(caller: Writer, location: SavedRollLocation) -> JsonResponse:
        """Delete a saved roll."""
        result = await saved_rolls.delete_saved_roll(
            caller.rooms, caller.principal, location, caller.idempotency_key
        )
        return JsonResponse(result.serialize_event())

    @router.post("/saved-rolls/recovery", response_model=MemberEvent)
    async def recover_saved_rolls(
        caller: Writer, body: Annotated[SavedRollRecovery, parse_body(SavedRollRecovery)]
    ) -> JsonResponse:
        """Get back the saved rolls that you had before a GM reissued your token.

        First reissue your own token, so that the GM's copy is revoked.
        """
        result = await saved_rolls.recover_saved_rolls(
            caller.rooms, caller.principal, body.previous_token, caller.idempotency_key
        )
        return JsonResponse(result.serialize_event())

    return router
