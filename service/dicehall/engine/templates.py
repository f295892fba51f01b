"""Replaces the variables in a check's inputs with their values."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, ValidationError, WrapValidator

from dicehall.dice.roller import DiceRoller
from dicehall.dice.sources import SuppliedSource
from dicehall.engine.actions.rolling import get_request_validator
from dicehall.engine.canonical_request import serialize_request
from dicehall.engine.check import Check
from dicehall.engine.expressions import Variables, get_macro_compiler, substitute_variables
from dicehall.errors import ProblemError, format_pointer
from dicehall_schemas.base import Json
from dicehall_schemas.checks import CheckRequest
from dicehall_schemas.templates import CheckTemplate

MAX_REFERENCES = 100
_MAX_REFERENCE_CHARACTERS = 2_000
_MAX_CACHED_CHECKS = 4_096
_MAX_CACHED_CHECK_LENGTH = 256
_VARIABLE_SIGN = re.compile("[@\N{FULLWIDTH COMMERCIAL AT}]")


class _Reference:
    """An input whose text names a variable: `container[key]`."""

    def __init__(self, container: Any, path: tuple[str | int, ...], schemas: list[Json]) -> None:
        self.container, self.key, self.pointer = container, path[-1], format_pointer(path)
        types = {schema.get("type") for schema in schemas}
        self.takes_number = not types.isdisjoint(("integer", "boolean"))
        # An input of a definition takes either, as its definition says.
        self.takes_notation = any(schema.get("x-notation") for schema in schemas) or (
            self.takes_number and "string" in types
        )


def allow_templates(any_check: Any, checks: Mapping[str, Check[Any, Any]]) -> Any:
    """Return `any_check`, widened so that a check with a variable for a number is a `CheckTemplate`.

    Players repeat the same few checks, so equal short ones validate to the same immutable object.
    """
    validated: dict[str, Any] = {}

    def validate_check(value: Any, validate: Callable[[Any], Any]) -> Any:
        key = repr(value) if type(value) is dict else ""
        if request := validated.get(key):
            return request
        try:
            request = validate(value)
        except ValidationError:
            check = checks.get(str(value.get("type"))) if isinstance(value, dict) else None
            if check and any(reference.takes_number for reference in _find_references(check.request, value)):
                return CheckTemplate.model_validate(value)
            raise
        if 0 < len(key) <= _MAX_CACHED_CHECK_LENGTH:
            if len(validated) >= _MAX_CACHED_CHECKS:
                validated.clear()
            validated[key] = request
        return request

    return Annotated[any_check, WrapValidator(validate_check)]


def serialize_check_field(check: CheckRequest | CheckTemplate) -> Json:
    """Return the field that holds `check` in a reply, whose `check` never has text in place of a number."""
    if isinstance(check, CheckTemplate):
        return {"template": check.model_dump(mode="json")}
    return {"check": serialize_request(check)}


def bind_inputs(
    request: CheckRequest | CheckTemplate, variables: Variables, checks: Mapping[str, Check[Any, Any]]
) -> tuple[CheckRequest, set[str]]:
    """Return `request` with values in place of its variables, and the names of those that it used."""
    if request.type not in checks:
        raise ProblemError("invalid-request", "`type` must name a check.", pointer="/type")
    model: type[CheckRequest] = checks[request.type].request
    inputs = request.model_dump(mode="json", exclude_unset=True) | {"type": request.type}
    references = [] if request.type == "dice.roll" else list(_find_references(model, inputs))
    if not references and isinstance(request, CheckRequest):
        return request, set()
    texts = {reference.container[reference.key] for reference in references}
    if len(references) > MAX_REFERENCES or sum(map(len, texts)) > _MAX_REFERENCE_CHARACTERS:
        detail = (
            f"At most {MAX_REFERENCES} inputs, of {_MAX_REFERENCE_CHARACTERS:,} characters, name variables."
        )
        raise ProblemError("limit", detail, pointer="")
    used_names: set[str] = set()
    for reference in references:
        try:
            text, names = substitute_variables(reference.container[reference.key], variables)
            reference.container[reference.key] = _evaluate_input(text, reference, variables)
        except ProblemError as error:
            raise ProblemError(error.code, error.detail, pointer=reference.pointer) from None
        used_names |= names
    return get_request_validator(model).validate_python(inputs), used_names


def _evaluate_input(text: str, reference: _Reference, variables: Variables) -> int | str:
    if not reference.takes_number:
        return text
    try:
        macro = get_macro_compiler()(text, "default", variables, False, None)
        return macro.program.roll(DiceRoller(SuppliedSource(()))).total
    except ProblemError as error:
        if reference.takes_notation:
            return text
        if error.code == "too-few-dice":
            detail = f"`{reference.key}` takes a number, and its variables give notation with dice."
            raise ProblemError("invalid-request", detail) from None
        raise


def _find_references(model: type[BaseModel], inputs: Json) -> Iterator[_Reference]:
    root = _get_json_schema(model)

    def expand_schema(schema: Any) -> Iterator[Json]:
        if isinstance(schema, dict):
            yield schema
            if "$ref" in schema:
                yield from expand_schema(root["$defs"][schema["$ref"].rpartition("/")[2]])
            for member in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
                yield from expand_schema(member)

    def visit_container(
        container: Any, parents: list[Json], path: tuple[str | int, ...]
    ) -> Iterator[_Reference]:
        items = container.items() if isinstance(container, dict) else enumerate(container)
        for _, (key, value) in zip(range(MAX_REFERENCES), items, strict=False):
            is_text = isinstance(value, str)
            if not (_VARIABLE_SIGN.search(value) if is_text else isinstance(value, dict | list)):
                continue
            schemas = [
                schema for parent in parents for schema in expand_schema(_get_child_schema(parent, key))
            ]
            if schemas and not is_text:
                yield from visit_container(value, schemas, (*path, key))
            elif (
                reference := _Reference(container, (*path, key), schemas)
            ).takes_number or reference.takes_notation:
                yield reference

    return visit_container(inputs, [root], ())


def _get_child_schema(parent: Json, key: str | int) -> Any:
    if isinstance(key, int):
        return parent.get("items")
    patterns = parent.get("patternProperties", {}).values()
    return (
        parent.get("properties", {}).get(key)
        or parent.get("additionalProperties")
        or next(iter(patterns), None)
    )


@cache
def _get_json_schema(model: type[BaseModel]) -> Json:
    return model.model_json_schema()
