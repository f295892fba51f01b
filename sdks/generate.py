"""Generates one client: `python sdks/generate.py python|kotlin|swift|dart`.

These generators' unions are closed, so each union gets an `Unknown...` member with the fields that all its
members share, and the generated decoder is patched to use it. TypeScript needs none, as it decodes nothing.
"""

import json
import re
import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from extensions import write_dart_extensions, write_kotlin_extensions, write_swift_extensions
from pydantic.alias_generators import to_snake

type Json = dict[str, Any]

SDKS_DIRECTORY = Path(__file__).resolve().parent
TOOLS_DIRECTORY = Path(sys.executable).parent
SCHEMA_PREFIX = "#/components/schemas/"
GAME_ROUTE = re.compile(r"/v1/(?!rooms/)[^/]+/(?P<check>.+)")
ROLLS_PATH = "/v1/rooms/{room_id}/rolls"
EXPORT_PATH = "/v1/rooms/{room_id}/export"
# The service validates these itself, and a later release may raise a limit or add a field.
LIMIT_KEYWORDS = re.compile(r"(min|max)(imum|Length|Items|Properties)|exclusiveM..imum|pattern|propertyNames")
# Every result has these fields, though each narrows their types differently.
WIDENED_FIELDS = {
    "outcome": {"type": "string"},
    "success": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
}
# Notation reaches 2^53, and Kotlin's `Int` does not.
INT64_SCHEMAS = {
    "DiceRollResult",
    "DiceRollPart",
    "DiceRollTerm",
    "Term",
    "ValueChance",
    "CustomTableResult",
    "RolledRow",
}
# The same for maps of notation's values: a definition's steps, and initiative.
INT64_MAPS = {"values", "initiative"}

# For each language: a glob, a pattern that must match in one of its files, and the replacement. The first
# patch of each language makes the decoder treat any other tag as it treats "unknown".
PATCHES = {
    "python": [
        ("dicehall_sdk/models.py", r"Field\(\s*discriminator=('\w+')\s*\)", r"\g<0>, OpenUnion(\1)"),
        # `create_roll` decodes either member, but callers of a plain roll need not narrow its type.
        ("dicehall_sdk/calls/types/rolls/_operations.py", r"models\.RollReply", "models.RollEvent"),
    ],
    "kotlin": [
        ("build/**/models/*.kt", r'(?s)("unknown" -> (\{.*?\}).*?else -> )throw [^\n]*', r"\1\2"),
        # An unknown member is encoded with its own tag.
        ("build/**/models/*.kt", r' *jsonMap\["\w+"\] = JsonPrimitive\("unknown"\)\n', ""),
        # Otherwise each unset field is sent as null.
        ("build/**/Serializer.kt", r"( *)encodeDefaults = true", r"\g<0>\n\1explicitNulls = false"),
        # Headers and bodies contain tokens.
        ("build/**/ApiClient.kt", r"Level\.BODY", "Level.BASIC"),
        # These libraries' types are in the public API.
        ("build/build.gradle", r'implementation(?= "(org.jetbrains.kotlinx|com.squareup))', "api"),
    ],
    "swift": [
        (
            "build/**/Models/*.swift",
            r'(?s)(case "unknown":(\n[^\n]*).*?default:)\s*throw .*?\n {12}\)',
            r"\1\2",
        )
    ],
    "dart": [
        ("build/**/model/*.dart", r"(?s)(case r'unknown':(.*?break;).*?default:)\s*throw [^\n]*", r"\1\2")
    ],
}


def read_document() -> Json:
    source = (SDKS_DIRECTORY.parent / "openapi/openapi.json").read_bytes()
    document: Json = json.loads(source, object_hook=remove_limits)
    # A client receives the webhook and never calls it. Its payload stays in the schemas.
    del document["webhooks"]
    for operations in document["paths"].values():
        # With two media types, the generated method would require the caller to choose one.
        if "patch" in operations:
            operations["patch"]["requestBody"]["content"].pop("application/merge-patch+json", None)
    schemas = document["components"]["schemas"]
    for name, union in list(schemas.items()):
        if "discriminator" in union:
            members = [schemas[member["$ref"].removeprefix(SCHEMA_PREFIX)] for member in union["oneOf"]]
            schemas[f"Unknown{name}"] = create_unknown_member(members, union["discriminator"]["propertyName"])
            union["oneOf"].append({"$ref": f"{SCHEMA_PREFIX}Unknown{name}"})
            union["discriminator"]["mapping"]["unknown"] = f"{SCHEMA_PREFIX}Unknown{name}"
    return document


def split_export(document: Json) -> Json:
    """Limit `exportRoom` to JSON, for a single return type. Return an operation for the other formats."""
    export: Json = document["paths"][EXPORT_PATH]["get"]
    transcript = deepcopy(export) | {"operationId": "exportTranscript"}
    transcript["responses"]["200"]["content"] = {"text/*": {"schema": {"$ref": f"{SCHEMA_PREFIX}Transcript"}}}
    for parameter in transcript["parameters"]:
        parameter["required"] |= parameter["name"] == "format"
    export["parameters"] = [parameter for parameter in export["parameters"] if parameter["name"] != "format"]
    response = export["responses"]["200"]
    response["content"] = {"application/json": response["content"]["application/json"]}
    return transcript


def remove_limits(node: Json) -> Json:
    if not isinstance(node.get("type"), str):
        return node
    return {
        keyword: value
        for keyword, value in node.items()
        if not LIMIT_KEYWORDS.fullmatch(keyword) and (keyword, value) != ("additionalProperties", False)
    }


def create_unknown_member(members: list[Json], tag: str) -> Json:
    fields: Json = {tag: {"type": "string", "const": "unknown", "default": "unknown"}}
    for name, field in members[0]["properties"].items():
        variants = [member["properties"].get(name) for member in members]
        if not all(variants):
            continue
        if all(variant | {"description": ""} == field | {"description": ""} for variant in variants):
            fields[name] = field
        elif name in WIDENED_FIELDS:
            fields[name] = WIDENED_FIELDS[name]
    return {
        "type": "object",
        "description": f"A member that this client does not know, as from a plugin. `{tag}` holds its tag.",
        "properties": fields,
        "required": [name for name in fields if all(name in member["required"] for member in members)],
    }


def prepare_python_command(document: Json, temporary_directory: Path) -> list[str | Path]:
    """Name methods as `legion.task(idempotency_key=...)`. python/pyproject.toml has the other options."""
    settings = {}
    components = document["components"]

    def move_to_components(kind: str, name: str, node: Json) -> None:
        """Replace `node` with a reference, so that its uses share one type alias."""
        components.setdefault(kind, {}).setdefault(name, dict(node))
        node.clear()
        node["$ref"] = f"#/components/{kind}/{name}"

    # A path has one GET, so the second needs another template for the same URL.
    transcript = split_export(document)
    components["schemas"]["Transcript"] = {"type": "string"}
    next(parameter for parameter in transcript["parameters"] if parameter["in"] == "path")["name"] = "roomId"
    document["paths"][EXPORT_PATH.replace("room_id", "roomId")] = {"get": transcript}
    # The two unions share one unknown member, so that a plugin's logged request can be rolled again.
    logged_check, unknown_check = components["schemas"]["LoggedCheck"], f"{SCHEMA_PREFIX}UnknownCheck"
    logged_check["oneOf"][-1]["$ref"] = logged_check["discriminator"]["mapping"]["unknown"] = unknown_check
    del components["schemas"]["UnknownLoggedCheck"]
    # A plain dict, not a model with no fields.
    components["schemas"]["Json"]["additionalProperties"] = {"$ref": f"{SCHEMA_PREFIX}JsonValue"}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            names = {}
            for parameter in operation.get("parameters", ()):
                name = names[f"{parameter['in']}:{parameter['name']}"] = to_snake(parameter["name"])
                move_to_components("parameters", parameter["name"], parameter)
            for response in operation["responses"].values():
                for name, header in response.get("headers", {}).items():
                    move_to_components("headers", name, header)
            resource = operation["tags"][0].lower().replace(" ", "_")
            name = to_snake(operation["operationId"]).removeprefix(f"{resource}_")
            if (game_route := GAME_ROUTE.fullmatch(path)) and resource != "all_games":
                name = re.sub("[-/]", "_", game_route["check"])
            settings[f"/paths/{path.replace('/', '~1')}/{method}"] = {
                "name": name,
                "parameter_names": names,
            }
    settings_path = temporary_directory / "operations.json"
    settings_path.write_text(json.dumps(settings))
    shutil.rmtree(SDKS_DIRECTORY / "python/dicehall_sdk/calls", ignore_errors=True)
    return [TOOLS_DIRECTORY / "datamodel-codegen", "--client-operations", settings_path, "--input"]


def prepare_mobile_command(document: Json, language: str) -> list[str | Path]:
    split_export(document)
    # Callers of `createRoll` need not unwrap a union. With its open tags, `RollEvent` decodes an action too.
    roll_reply = document["paths"][ROLLS_PATH]["post"]["responses"]["201"]["content"]["application/json"]
    roll_reply["schema"] = {"$ref": f"{SCHEMA_PREFIX}RollEvent"}
    del document["components"]["schemas"]["RollReply"], document["components"]["schemas"]["UnknownRollReply"]
    if language == "kotlin":
        # Kotlin's generator writes invalid code for a model with both declared and additional fields.
        del document["components"]["schemas"]["CheckTemplate"]["properties"]
        del document["components"]["schemas"]["CheckTemplate"]["required"]
    for name, schema in document["components"]["schemas"].items():
        for field_name, field in schema.get("properties", {}).items():
            # A tag is then a string with a default. As a single-value enum, Dart's would throw when built.
            field.pop("const", None)
            for variant in field.get("anyOf", [field]):
                if name in INT64_SCHEMAS and variant.get("type") == "integer":
                    variant["format"] = "int64"
                values = variant.get("additionalProperties")
                if field_name in INT64_MAPS and isinstance(values, dict) and values.get("type") == "integer":
                    values["format"] = "int64"
                # Swift's generator makes an enum of a `oneOf`, but an empty struct of an `anyOf`.
                if language == "swift" and isinstance(values, dict) and "anyOf" in values:
                    values["oneOf"] = values.pop("anyOf")
    shutil.rmtree(SDKS_DIRECTORY / language / "build", ignore_errors=True)
    version = document["info"]["version"]
    return [
        *(TOOLS_DIRECTORY / "openapi-generator-cli", "generate", "-c", "config.yaml", "-o", "build"),
        f"--additional-properties=artifactVersion={version},pubVersion={version}",
        "--global-property=apiTests=false,modelTests=false,apiDocs=false,modelDocs=false",
        "-i",
    ]


def patch_files(directory: Path, glob: str, pattern: str, replacement: str) -> None:
    match_count = 0
    for path in directory.glob(glob):
        text, count = re.subn(pattern, replacement, path.read_text("utf-8"))
        path.write_text(text, "utf-8")
        match_count += count
    if not match_count:
        sys.exit(f"The generator's output has changed: nothing in {directory / glob} matches {pattern}")


def main(language: str) -> None:
    document, directory = read_document(), SDKS_DIRECTORY / language
    with TemporaryDirectory() as temporary_directory:
        document_path = Path(temporary_directory, "openapi.json")
        if language == "python":
            command = prepare_python_command(document, document_path.parent)
        else:
            command = prepare_mobile_command(document, language)
        document_path.write_text(json.dumps(document))
        process = subprocess.run([*command, document_path], cwd=directory, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stdout + process.stderr)
    for patch in PATCHES[language]:
        patch_files(directory, *patch)
    schemas = document["components"]["schemas"]
    if language == "kotlin":
        sources = directory / "build/src/main"
        write_kotlin_extensions(schemas, sources / "kotlin/dicehall/models")
        shutil.copytree(directory / "src", sources / "kotlin/dicehall", dirs_exist_ok=True)
        # Gradle packs these into the jar.
        (sources / "resources/META-INF").mkdir(parents=True)
        for name in ("LICENSE", "NOTICE"):
            shutil.copy(SDKS_DIRECTORY.parent / name, sources / "resources/META-INF")
    elif language == "swift":
        write_swift_extensions(schemas, directory / "build/Sources/Dicehall/Models")
        shutil.copytree(directory / "Sources", directory / "build/Sources/Dicehall/Client")
    elif language == "dart":
        write_dart_extensions(schemas, directory / "build/lib/src/model")


if __name__ == "__main__":
    main(sys.argv[1])
