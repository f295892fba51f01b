"""Reads game packs from the package and from files."""

import keyword
import re
import tomllib
from functools import cache
from pathlib import Path

from dicehall.engine.game import Game
from dicehall.errors import PluginError, ProblemError, format_pointer
from dicehall.packs.checks import create_pack_check, get_definition
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.base import Json
from dicehall_schemas.checks import CheckRequest
from dicehall_schemas.packs import Pack, PackCheck

MAX_PACK_BYTES = 1024 * 1024
_FIELD_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_RESERVED_NAMES = frozenset({*CheckRequest.model_fields, *dir(CheckRequest), *keyword.kwlist})


def get_bundled_pack_path(pack_id: str) -> Path:
    return Path(__file__).with_name("data") / f"{pack_id}.toml"


@cache
def _get_pack_validator() -> RequestValidator[Pack]:
    return RequestValidator(Pack)


@cache
def load_bundled_pack(pack_id: str) -> Game:
    """The test suite validates these packs, so that no command waits for it, or for their cases to parse."""
    text = get_bundled_pack_path(pack_id).read_text(encoding="utf-8").partition("\n[cases.")[0]
    return _create_game(_get_pack_validator().validate_python(tomllib.loads(text)))


def load_pack(path: Path) -> Game:
    """Return the game of the pack at `path`, or raise a `PluginError` that lists its faults."""
    return create_validated_game(read_pack(path), path)


def load_pack_directory(directory: Path) -> dict[Path, Game]:
    """The game of each `.toml` file, in order of name. Hidden files, such as an editor's, are skipped."""
    try:
        paths = sorted(path for path in directory.expanduser().iterdir() if path.suffix.lower() == ".toml")
    except OSError as error:
        raise PluginError(
            f"DICEHALL_GAMES_DIR is {directory}, which cannot be read: {error.strerror}."
        ) from None
    return {path: load_pack(path) for path in paths if not path.name.startswith(".")}


def read_pack(path: Path) -> Pack:
    try:
        if path.stat().st_size > MAX_PACK_BYTES:
            raise _create_pack_error(path, [f"The file may have at most {MAX_PACK_BYTES:,} bytes."])
        return _get_pack_validator().validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise _create_pack_error(path, [f"It cannot be read: {error.strerror}."]) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _create_pack_error(path, [f"It is not valid TOML in UTF-8: {error}"]) from None
    except ProblemError as error:
        raise _create_pack_error(path, _format_errors(error, "")) from None


def create_validated_game(pack: Pack, path: Path) -> Game:
    """Compile every check of `pack` and its example. `path` serves only for the message of an error."""
    messages = [
        f"/cases/{name}: The pack has no such check." for name in pack.cases if name not in pack.checks
    ]
    checks = {}
    for name, check in pack.checks.items():
        try:
            checks[name] = _complete_check(check)
        except ProblemError as error:
            messages += _format_errors(error, f"/checks/{name}")
    if messages:
        raise _create_pack_error(path, messages)
    game = _create_game(pack.model_copy(update={"checks": checks}))
    for name, created in zip(checks, game.checks, strict=True):
        try:
            created.get_odds_layout(
                RequestValidator[CheckRequest](created.request).validate_python(created.example)
            )
        except ProblemError as error:
            messages += _format_errors(error, f"/checks/{name}/example")
    if messages:
        raise _create_pack_error(path, messages)
    return game


def _complete_check(check: PackCheck) -> PackCheck:
    """Validate `check`, and return it with its defaults in their types and with an example."""
    from dicehall.definitions.compiler import compile_definition

    inputs = compile_definition(get_definition(check)).inputs
    for index, name in enumerate(inputs):
        if not _FIELD_NAME.fullmatch(name) or name in _RESERVED_NAMES:
            detail = (
                f"{name!r} cannot be a field of a request. Use lowercase words joined by `_`, "
                "other than reserved names such as `type` and `dice`."
            )
            raise ProblemError(
                "invalid-definition", detail, pointer=format_pointer(["inputs", index, "name"])
            )
    example: Json = {
        name: "1d6" if entry.is_expression else entry.list_samples()[1]
        for name, entry in inputs.items()
        if entry.default is None
    }
    declarations = tuple(
        entry.declaration.model_copy(update={"default": entry.default}) for entry in inputs.values()
    )
    return check.model_copy(update={"inputs": declarations, "example": check.example or example})


def _create_game(pack: Pack) -> Game:
    return Game(
        id=pack.id,
        name=pack.name,
        description=pack.description or f"The checks of {pack.name}.",
        attribution=pack.attribution,
        checks=tuple(
            create_pack_check(f"{pack.id}.{name}", check, check.example or {})
            for name, check in pack.checks.items()
        ),
    )


def _format_errors(problem: ProblemError, prefix: str) -> list[str]:
    messages = []
    for error in problem.with_pointer_prefix(prefix).errors:
        position = f", character {int(error['position']) + 1}" if "position" in error else ""
        messages.append(f"{error['pointer']}{position}: {error['detail']}")
    return messages


def _create_pack_error(path: Path, messages: list[str]) -> PluginError:
    return PluginError("\n  ".join([f"The game pack {path} cannot be loaded:", *messages]))
