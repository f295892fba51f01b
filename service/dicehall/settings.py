"""What an operator can set. Each field is also a `DICEHALL_*` variable."""

import re
from base64 import b64decode
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlencode

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import from_json
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from dicehall.errors import ProblemError
from dicehall.store.protocol import Retention

PREFIX = "DICEHALL_"
_MIN_KEY_LENGTH = 16
_MIN_WEBHOOK_KEY_BYTES = 16
_ORIGIN = re.compile(r"https?://(\*\.)?[a-z0-9.-]+(:\d+)?", re.ASCII)


def _split_items(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _parse_key_quotas(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = (item.partition(":") for item in value.split(",") if item.strip())
    return {key.strip(): quota.strip() or None for key, _, quota in pairs}


def _normalize_origin(text: str) -> str:
    if not _ORIGIN.fullmatch(origin := text.lower().removesuffix("/")):
        raise ValueError(
            "each origin must be a scheme, a host and an optional port, as https://vtt.example:8443"
        )
    return origin


def _parse_json(value: object) -> object:
    return from_json(value) if isinstance(value, str) else value


def _wrap_string(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _check_key_strength(key: str) -> str:
    if len(key) < _MIN_KEY_LENGTH or not key.isascii() or not key.isprintable() or " " in key:
        raise ValueError(f"each key or secret needs {_MIN_KEY_LENGTH} or more ASCII characters and no spaces")
    return key


def _check_webhook_secret(secret: str) -> str:
    # Receivers' libraries differ in what they do with characters that are not base64.
    encoded = secret.removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        if len(b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)) >= _MIN_WEBHOOK_KEY_BYTES:
            return secret
    raise ValueError(f"needs whsec_ and then {_MIN_WEBHOOK_KEY_BYTES} or more random bytes in base64")


Origin = Annotated[str, AfterValidator(_normalize_origin)]
Port = Annotated[int, Field(ge=0, le=65535)]
Quota = Annotated[int, Field(ge=1, le=10**12)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(lambda name: name.lower())]

StorageQuota = Annotated[int, Field(ge=1024, le=10**12)]
BearerSecret = Annotated[str, Field(max_length=200), AfterValidator(_check_key_strength)]
WebhookSecret = Annotated[str, AfterValidator(_check_webhook_secret)]


class ApplicationSettings(BaseModel):
    """A trusted server. `secret` and `webhook_secret` each take one value, or a list during a rotation."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")
    secrets: Annotated[list[BearerSecret], Field(min_length=1), BeforeValidator(_wrap_string)] = Field(
        alias="secret", repr=False
    )
    rate_limit: Quota | None = None
    room_create_limit: Quota | None = None
    daily_storage_bytes: StorageQuota | None = None
    webhook_url: AnyHttpUrl | None = Field(None, repr=False)
    webhook_secrets: Annotated[list[WebhookSecret], BeforeValidator(_wrap_string)] = Field(
        [], alias="webhook_secret", repr=False
    )
    webhook_view: Literal["spectator", "gm"] = "spectator"
    webhook_timeout_seconds: float = Field(15, gt=0, le=300)

    @model_validator(mode="after")
    def _require_webhook_secret(self) -> Self:
        if self.webhook_url and not self.webhook_secrets:
            raise ValueError("`webhook_url` needs a `webhook_secret`")
        return self


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    host: str = "127.0.0.1"
    port: Port = 8000
    workers: PositiveInt = 1
    redis_password: str | None = Field(None, repr=False)
    redis_url: str | None = Field(None, repr=False)
    redis_allow_data_loss: bool = Retention.allow_data_loss
    data_dir: Path = Field(default_factory=lambda: user_data_path("dicehall", appauthor=False))
    games_dir: Path | None = None

    rate_limit: Quota = 600
    rate_limit_window_seconds: PositiveInt = 60
    room_create_limit: Quota = 60
    daily_storage_bytes: StorageQuota = 1024**3
    request_timeout_seconds: PositiveFloat = 30
    sockets_per_address: PositiveInt = 200
    api_keys: Annotated[dict[str, Quota | None], NoDecode, BeforeValidator(_parse_key_quotas)] = Field(
        {}, repr=False
    )
    require_api_key: bool = False
    applications: Annotated[tuple[ApplicationSettings, ...], NoDecode, BeforeValidator(_parse_json)] = ()
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode, BeforeValidator(_split_items)] = ()
    frame_ancestors: Annotated[tuple[Origin, ...], NoDecode, BeforeValidator(_split_items)] = ()

    room_idle_seconds: PositiveInt | None = Retention.idle_seconds
    log_events: PositiveInt = Retention.log_events
    log_bytes: PositiveInt = Retention.log_bytes
    log_trim: bool = Retention.trim_log
    seed_rolls: PositiveInt = Retention.seed_rolls
    heartbeat_seconds: PositiveFloat = 25
    hello_seconds: PositiveFloat = 10

    log_level: LogLevel = "info"
    access_log: bool = True
    metrics_port: Port | None = None
    shutdown_seconds: PositiveInt = 20

    @property
    def retention(self) -> Retention:
        return Retention(
            log_events=self.log_events,
            log_bytes=self.log_bytes,
            trim_log=self.log_trim,
            webhook_applications=frozenset(self.webhook_applications),
            allow_data_loss=self.redis_allow_data_loss,
            seed_rolls=self.seed_rolls,
            idle_seconds=self.room_idle_seconds,
        )

    @property
    def webhook_applications(self) -> dict[str, ApplicationSettings]:
        return {application.name: application for application in self.applications if application.webhook_url}

    @field_validator("redis_url")
    @classmethod
    def _add_password(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url and (password := info.data.get("redis_password")):
            return url + ("&" if "?" in url else "?") + urlencode({"password": password})
        return url

    @field_validator("data_dir")
    @classmethod
    def _expand_home(cls, path: Path) -> Path:
        return path.expanduser()

    @field_validator("api_keys")
    @classmethod
    def _check_api_keys(cls, keys: dict[str, int | None]) -> dict[str, int | None]:
        return {_check_key_strength(key): quota for key, quota in keys.items()}

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.workers > 1 and not self.redis_url:
            raise ValueError(
                "More than one worker needs Redis, since the embedded SQLite store belongs to one process. "
                "Give --redis-url (DICEHALL_REDIS_URL), or leave --workers at 1."
            )
        if len({application.name for application in self.applications}) < len(self.applications):
            raise ValueError("DICEHALL_APPLICATIONS has two applications with the same `name`.")
        secrets = [secret for application in self.applications for secret in set(application.secrets)]
        if len({*secrets, *self.api_keys}) < len(secrets) + len(self.api_keys):
            raise ValueError(
                "DICEHALL_APPLICATIONS has a `secret` that is another application's, or an API key."
            )
        if self.require_api_key and not (self.api_keys or self.applications):
            raise ValueError("DICEHALL_REQUIRE_API_KEY is set, but DICEHALL_API_KEYS lists no key.")
        if self.metrics_port == self.port:
            raise ValueError("DICEHALL_METRICS_PORT must differ from the service's own port.")
        return self


def _format_location(location: tuple[int | str, ...]) -> str:
    match location:
        case ("applications", int(index), *fields):
            return f"{PREFIX}APPLICATIONS[{index}]{''.join(f'.{name}' for name in fields[:1])}: "
    return "".join(f"{PREFIX}{str(name).upper()}: " for name in location[:1])


def load_settings(**options: Any) -> Settings:
    """Return the environment's settings, overridden by those of `options` that are not None."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        # A value may be a secret, so the message names only its variable.
        messages = (
            _format_location(details["loc"]) + details["msg"].removeprefix("Value error, ")
            for details in error.errors()
        )
        raise ProblemError("bad-setting", "\n".join(dict.fromkeys(messages))) from None
