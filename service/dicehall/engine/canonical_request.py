"""A check or an action as a room evaluates and logs it."""

from functools import cache
from typing import Any

from pydantic import BaseModel

from dicehall.errors import ProblemError
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.base import Json
from dicehall_schemas.checks import CheckRequest, DiceRequest


def serialize_request(request: DiceRequest) -> Json:
    """Return the canonical JSON of `request`. Equal requests give equal JSON, which validates back."""
    return {"type": vars(request)["type"], **request.model_dump(mode="json", exclude_defaults=True)}


def is_unaffected_by_house_rules(request: CheckRequest, room_rules: Json) -> bool:
    """Return whether `request` sets no house rule, and its game has none of `room_rules`."""
    rules = request.house_rules
    return not rules.model_fields_set and (not room_rules or vars(rules).keys().isdisjoint(room_rules))


def apply_house_rules[R: CheckRequest](request: R, room_rules: Json) -> R:
    """Return `request` under `room_rules`. Raise `house-rules` if it sets one to another value."""
    if is_unaffected_by_house_rules(request, room_rules):
        return request
    requested_rules = request.house_rules
    for name in requested_rules.model_fields_set:
        if getattr(requested_rules, name) != room_rules.get(name, False):
            state = "on" if room_rules.get(name) else "off"
            detail = f"The room has {name} {state}. Only a GM changes its house rules."
            raise ProblemError("house-rules", detail, pointer=f"/house_rules/{name}")
    if not room_rules:
        return request
    applicable = {name: room_rules[name] for name in type(requested_rules).model_fields if name in room_rules}
    return request.model_copy(update={"house_rules": requested_rules.model_copy(update=applicable)})


def parse_request(model: type[BaseModel], logged: Json) -> Any:
    """Return the request that `serialize_request` turned into `logged`."""
    return _get_validator(model).validate_python(logged)


@cache
def _get_validator(model: type[BaseModel]) -> RequestValidator[Any]:
    return RequestValidator(model)
