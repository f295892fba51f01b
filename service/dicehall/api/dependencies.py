"""FastAPI dependencies for any route: the request's context, its body and its query.

FastAPI's own `Body` parameter requires a JSON content type, decodes the body before it validates it, and
builds every validator at start-up. `parse_body` accepts any content type, validates the bytes in one pass,
reports errors as problems, and builds its validator on first use.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Any

from fastapi import Body, Depends, Query
from starlette.requests import HTTPConnection

from dicehall.api.request_context import SCOPE_KEY, RequestContext
from dicehall.errors import ProblemError
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.base import Json

_MAX_CACHED_BODY_BYTES = 128
_CACHED_BODY_COUNT = 4_096


async def get_request_context(connection: HTTPConnection) -> RequestContext:
    context: RequestContext = connection.scope[SCOPE_KEY]
    return context


Context = Annotated[RequestContext, Depends(get_request_context)]


class InputParser:
    """A dependency that validates part of a request as `input_type`."""

    def __init__(self, input_type: Any) -> None:
        self.input_type = input_type

    @cached_property
    def validator(self) -> RequestValidator[Any]:
        return RequestValidator(self.input_type)

    def create_declaration(self) -> Callable[..., None]:
        """Return a dependency whose signature declares this input to FastAPI's OpenAPI generator."""
        raise NotImplementedError


class BodyParser(InputParser):
    def __init__(self, input_type: Any, example: object) -> None:
        super().__init__(input_type)
        self._example = example

    async def __call__(self, connection: HTTPConnection) -> Any:
        return self.validator.validate_json(await connection.scope[SCOPE_KEY].read_body() or b"{}")

    def validate_with_cache(self, raw_body: bytes) -> Any:
        """Players repeat the same few checks, and a validated request is immutable."""
        if len(raw_body) > _MAX_CACHED_BODY_BYTES:
            return self.validator.validate_json(raw_body)
        return _validate_cached_body(self, raw_body)

    def create_declaration(self) -> Callable[..., None]:
        examples: Any = self._example and {"example": {"value": self._example}}
        input_type = self.input_type

        def declare_body(body: Annotated[input_type, Body(openapi_examples=examples)]) -> None: ...  # type: ignore[valid-type]

        return declare_body


@lru_cache(_CACHED_BODY_COUNT)
def _validate_cached_body(parser: BodyParser, raw_body: bytes) -> Any:
    return parser.validator.validate_json(raw_body or b"{}")


class QueryParser(InputParser):
    async def __call__(self, connection: HTTPConnection) -> Any:
        # Templates and forms write an absent value as a blank, as in `?after=&limit=`.
        query = {name: value for name, value in connection.query_params.items() if value}
        return self.validator.validate_python(query)

    def create_declaration(self) -> Callable[..., None]:
        input_type = self.input_type

        def declare_query(query: Annotated[input_type, Query()]) -> None: ...  # type: ignore[valid-type]

        return declare_query


def parse_body(input_type: Any, example: object = None) -> Any:
    """Depend on the JSON body, validated as `input_type`. An empty body is read as `{}`."""
    return Depends(BodyParser(input_type, example))


def parse_query(input_type: Any) -> Any:
    """Depend on the query parameters, validated as the model `input_type`."""
    return Depends(QueryParser(input_type))


async def require_api_key(context: Context) -> None:
    """Raise a 401 problem if the operator requires an API key and the request has none."""
    if context.services.settings.require_api_key and not context.quota.api_key:
        raise ProblemError("api-key-required", "This service requires an API key in X-API-Key.", 401)


async def require_api_key_or_member(context: Context) -> None:
    if not context.quota.member_id:
        await require_api_key(context)


@dataclass(frozen=True)
class DeferredSchema:
    response_type: Any


def defer_schema(union: Any) -> Any:
    """Wrap a union for `response_model`. FastAPI would otherwise build each member's schema at start-up."""
    return Annotated[Any, DeferredSchema(union)]


def describe_headers(descriptions: Mapping[str, str]) -> list[Json]:
    """Return OpenAPI parameters for optional request headers, from their names and descriptions."""
    return [
        {"name": name, "in": "header", "required": False, "schema": {"type": "string"}, "description": text}
        for name, text in descriptions.items()
    ]
