"""The stateless routes of each check in the registry: one resolves it, and one gives its odds."""

from inspect import getdoc
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic.alias_generators import to_camel

from dicehall.api.dependencies import Context, parse_body, require_api_key, require_api_key_or_member
from dicehall.api.responses import JsonResponse
from dicehall.dice.sources import create_random_source
from dicehall.engine.check import Check
from dicehall.registry import GameRegistry
from dicehall_schemas.base import slugify
from dicehall_schemas.checks import CheckRequest
from dicehall_schemas.odds import Odds

_RANDOM_SOURCE = create_random_source()
_ODDS_DESCRIPTION = (
    "The exact chances before the roll, from the same inputs; `dice` plays no part. "
    "A heavy query counts as several requests towards the rate limit."
)


def get_check_path(check: Check[Any, Any]) -> str:
    return "/v1/" + check.name.replace(".", "/")


def create_check_response(check: Check[Any, Any], request: CheckRequest) -> JsonResponse:
    return JsonResponse(check.resolve(request, _RANDOM_SOURCE))


def add_check_routes(router: APIRouter, registry: GameRegistry) -> None:
    for game in registry.games.values():
        for check in game.checks:
            _add_routes_of_check(router, check, game.name)


def _add_routes_of_check(router: APIRouter, check: Check[Any, Any], tag: str) -> None:
    path, operation_id = get_check_path(check), to_camel(slugify(check.name.replace(".", "_")))
    request_body = parse_body(check.request, check.example)

    @router.post(
        path,
        operation_id=operation_id,
        tags=[tag],
        description=f"Resolve {check.name}\n{getdoc(check.request)}",
        response_model=check.result,
        dependencies=[Depends(require_api_key)],
    )
    async def resolve_check(context: Context, body: Annotated[CheckRequest, request_body]) -> JsonResponse:
        return create_check_response(check, body)

    # Members need no API key here, because the table page shows them odds.
    @router.post(
        f"{path}/odds",
        operation_id=f"{operation_id}Odds",
        tags=[tag],
        description=f"Odds of {check.name}\n{_ODDS_DESCRIPTION}",
        response_model=Odds,
        dependencies=[Depends(require_api_key_or_member)],
    )
    async def get_check_odds(context: Context, body: Annotated[CheckRequest, request_body]) -> JsonResponse:
        odds = context.services.odds
        return JsonResponse(await odds.get_serialized_odds(check, body, context.quota.charge_requests))
