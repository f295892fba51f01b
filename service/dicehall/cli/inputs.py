"""Reads a check from arguments such as `legion.task attribute=5 skills=3,2`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import orjson

from dicehall.engine.check import Check
from dicehall.errors import ProblemError
from dicehall.validation.error_messages import find_choice, quote_text, suggest_choices
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.base import Json, normalize_text, slugify


def load_checks(game_id: str = "") -> dict[str, Check[Any, Any]]:
    """Return at least the checks of `game_id`, or by default every check."""
    # Imported here so that plain notation does not wait for it.
    from dicehall.registry import GameRegistry, load_bundled_game

    game = load_bundled_game(game_id)
    return {check.name: check for check in game.checks} if game else GameRegistry().checks


def find_check(name: str) -> Check[Any, Any]:
    if check := load_checks(name.partition(".")[0]).get(name):
        return check
    checks = load_checks()
    if check_name := find_choice(name.replace("/", "."), checks):
        return checks[check_name]
    raise ProblemError(
        "unknown-check", f"No check is called {quote_text(name)}. {suggest_choices(name, checks)}"
    )


def parse_request(check: Check[Any, Any], inputs: Iterable[str], **options: object) -> Any:
    """Build the request from `options` and each `NAME=VALUE`. A dot in NAME selects a nested field."""
    schema = check.request.model_json_schema()
    body: Json = {name: value for name, value in options.items() if value is not None}
    for argument in inputs:
        name, equals, text = argument.partition("=")
        if not equals:
            raise ProblemError(
                "invalid-request", f"Write each input as NAME=VALUE, not {quote_text(argument)}."
            )
        parent, alternatives = body, list(_iterate_alternatives(schema, schema))
        # A variable's own name may have dots, as `@str.mod` has.
        *parent_steps, field_name = steps = name.split(
            ".", 1 if slugify(name).startswith("variables.") else -1
        )
        for depth, step in enumerate(steps):
            fields = {
                key: field
                for alternative in alternatives
                for key, field in alternative.get("properties", {}).items()
            }
            field_name = slugify(step) if slugify(step) in fields else step
            alternatives = list(_iterate_alternatives(fields.get(field_name, {}), schema))
            if depth < len(parent_steps):
                parent = parent.setdefault(field_name, {})
            if not isinstance(parent, dict) or (depth == len(parent_steps) and field_name in parent):
                raise ProblemError("invalid-request", f"{quote_text(name)} is given twice.")
        # A variable's text is notation, even if it begins with a bracket.
        is_variable = slugify(name).startswith("variables.")
        parent[field_name] = text if is_variable else _parse_value(text, alternatives, schema)
    return RequestValidator[Any](check.request).validate_python(body)


def _iterate_alternatives(schema: Json, root: Json) -> Iterator[Json]:
    """Yield each alternative that a JSON Schema allows."""
    if "$ref" in schema:
        yield from _iterate_alternatives(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    elif alternatives := schema.get("anyOf") or schema.get("oneOf"):
        for alternative in alternatives:
            yield from _iterate_alternatives(alternative, root)
    else:
        yield schema


def _parse_value(text: str, alternatives: list[Json], root: Json) -> object:
    """Parse `text` as a string if only that fits, as comma-separated items for a list, or else as JSON."""
    alternatives_by_type = {alternative.get("type"): alternative for alternative in alternatives}
    if alternatives_by_type.keys() - {"null"} == {"string"}:
        return text
    if normalize_text(text).startswith(("[", "{")):
        return RequestValidator[object](Any).validate_json(text)
    if "array" in alternatives_by_type:
        items = list(_iterate_alternatives(alternatives_by_type["array"].get("items", {}), root))
        return [_parse_value(item, items, root) for item in normalize_text(text).split(",") if item.strip()]
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    return text
