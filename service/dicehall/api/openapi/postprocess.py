"""Adjusts the OpenAPI document so that generated clients read well and send only what their user set."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import orjson
from pydantic.alias_generators import to_pascal

from dicehall_schemas.base import Json

SCHEMA_PREFIX = "#/components/schemas/"


def iterate_objects(node: object) -> Iterator[Json]:
    """Every JSON object in `node`, parents first."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from iterate_objects(item)


def get_schema_name(reference: str) -> str:
    return reference.removeprefix(SCHEMA_PREFIX)


def postprocess_document(document: Json) -> Json:
    api: Json = _convert_whole_floats(document)
    schemas = api["components"]["schemas"]
    operations = [operation for path in api["paths"].values() for operation in path.values()]
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            # Generators name a field's inline type after its title, which gives `Name1` and `Name2`.
            field.pop("title", None)
            if schema.get("additionalProperties") is False and "const" not in field:
                _move_default_to_description(field)
    for operation in operations:
        for parameter in operation.get("parameters", ()):
            parameter["schema"].pop("title", None)
            parameter["schema"].pop("description", None)
    _name_inline_enums(schemas)
    _require_tags(schemas, operations)
    _name_inline_types(schemas, operations)
    _merge_name_only_sheets(api)
    _declare_roll_reply(api)
    api["components"]["schemas"] = dict(sorted(schemas.items()))
    return api


def _move_default_to_description(field: Json) -> None:
    """Move an input's default into its description.

    Generated clients send the defaults of a schema. That would undo a room's house rules, a saved roll's
    visibility, and all that a PATCH leaves out.
    """
    default = field.pop("default", None)
    if isinstance(default, int | str) and default != "":
        field["description"] = f"{field.get('description', '')} Default: `{orjson.dumps(default).decode()}`."


def _require_tags(schemas: Json, operations: list[Json]) -> None:
    """Make each member of a union require its tag. A check's own route takes a copy that does not."""
    tags = {
        get_schema_name(member): union["discriminator"]["propertyName"]
        for union in iterate_objects(schemas)
        if "discriminator" in union
        for member in union["discriminator"]["mapping"].values()
    }
    optional_tags = {name: tag for name, tag in tags.items() if tag not in schemas[name].get("required", ())}
    for body in _get_body_schemas(operations):
        if (name := get_schema_name(body.get("$ref", ""))) in optional_tags:
            schemas[f"{name}Inputs"] = deepcopy(schemas[name]) | {"title": f"{name}Inputs"}
            body["$ref"] += "Inputs"
    for name, tag in optional_tags.items():
        schemas[name]["required"] = [tag, *schemas[name].get("required", ())]
    for name, tag in tags.items():
        # The one default that a client should send.
        field = schemas[name]["properties"][tag]
        field["default"] = field["const"]


def _name_inline_enums(schemas: Json) -> None:
    """Name an enum after its field, as `BladesActionOutcome`. Generators would number it, as `Outcome7`."""
    for schema_name, schema in list(schemas.items()):
        for field_name, field in schema.get("properties", {}).items():
            for variant in field.get("anyOf", [field]):
                if "enum" not in variant:
                    continue
                name = schema_name.removesuffix("Result") + to_pascal(field_name)
                while name in schemas:
                    name += "Option"
                schemas[name] = {"type": variant.pop("type"), "enum": variant.pop("enum")}
                variant["$ref"] = SCHEMA_PREFIX + name


def _name_inline_types(schemas: Json, operations: list[Json]) -> None:
    """Generators make up a name for an inline type, and Swift's reads `anyOf` as an empty struct."""
    for body in _get_body_schemas(operations):
        body.pop("title", None)
        if name := next((name for name, schema in schemas.items() if schema == body), None):
            body.clear()
            body["$ref"] = SCHEMA_PREFIX + name
    for schema in list(schemas.values()):
        for name, field in schema.get("properties", {}).items():
            if "anyOf" in field and {"type": "null"} not in field["anyOf"]:
                union = {"oneOf": field.pop("anyOf")}
                if schemas.setdefault(to_pascal(name), union) != union:
                    raise ValueError(f"Give the union of the field {name} a name with `type`.")
                field["$ref"] = SCHEMA_PREFIX + to_pascal(name)


def _merge_name_only_sheets(api: Json) -> None:
    """A `name_only` sheet fits its game's schema, whose numbers are optional. So `game` alone can narrow."""
    schemas = api["components"]["schemas"]
    del schemas["SeenSheet"], schemas["NameOnlySheet"]
    for node in iterate_objects(api):
        if node.get("$ref") == f"{SCHEMA_PREFIX}SeenSheet":
            node["$ref"] = f"{SCHEMA_PREFIX}Sheet"


def _declare_roll_reply(api: Json) -> None:
    """A saved or requested action gives an action event.

    With that union as the route's `response_model`, pydantic would split `Check` into an input and an output.
    """
    schemas = api["components"]["schemas"]
    schemas["RollReply"] = deepcopy(schemas["RevealedEvent"])
    response = api["paths"]["/v1/rooms/{room_id}/rolls"]["post"]["responses"]["201"]
    response["content"]["application/json"]["schema"] = {"$ref": f"{SCHEMA_PREFIX}RollReply"}


def _get_body_schemas(operations: list[Json]) -> list[Json]:
    contents = [operation["requestBody"]["content"] for operation in operations if "requestBody" in operation]
    return [media_type["schema"] for content in contents for media_type in content.values()]


def _convert_whole_floats(node: Any) -> Any:
    """FastAPI writes the bound of an integer as `100.0`, which generators copy into typed code."""
    match node:
        case dict():
            return {name: _convert_whole_floats(value) for name, value in node.items()}
        case list():
            return [_convert_whole_floats(item) for item in node]
        case float() if node.is_integer():
            return int(node)
    return node
