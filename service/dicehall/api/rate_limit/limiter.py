"""The callers that limits apply to, and the policy of each limit."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from ipaddress import IPv6Address, IPv6Network
from typing import NamedTuple, Protocol

from dicehall.api.rate_limit.circuit_breaker import CircuitBreaker
from dicehall.api.rate_limit.policy import RateLimitPolicy
from dicehall.rooms.core.tokens import hash_secret
from dicehall.settings import Settings
from dicehall.store.protocol import Store

# All the members behind one address or API key share this many quotas, however often they join.
SHARED_QUOTA_FACTOR = 10
_HOUR_SECONDS, _DAY_SECONDS = 3600, 86_400


class MemberResolver(Protocol):
    """Maps a valid member token to a stable id."""

    def find_cached_member_id(self, token: str) -> str | None:
        """Return the id if it is known without a store call."""

    async def find_member_id(self, token: str) -> str | None: ...


class Caller(NamedTuple):
    id: str
    quota: int
    room_quota: int | None = None
    """Like `storage_bytes`, it is None where the default scales with `quota`."""
    storage_bytes: int | None = None


class RateLimiter:
    def __init__(self, settings: Settings, store: Store, member_resolver: MemberResolver) -> None:
        self.settings = settings
        self.member_resolver = member_resolver
        self.breaker = breaker = CircuitBreaker(store)
        window = settings.rate_limit_window_seconds
        self.requests = RateLimitPolicy("requests", "requests", window, breaker)
        self.members = RateLimitPolicy(
            "members", "requests from all the members at one address", window, breaker, is_exact=False
        )
        self.visits = RateLimitPolicy(
            "visits", "pages, sockets and new tokens from one address", window, breaker
        )
        self.rooms = RateLimitPolicy("rooms", "new rooms", max(window, _HOUR_SECONDS), breaker)
        self.storage = RateLimitPolicy(
            "storage", "KiB stored by one caller", max(window, _DAY_SECONDS), breaker, is_exact=False
        )
        self.open_sockets: Counter[str] = Counter()
        # The store sees only a digest of each key.
        self.api_keys = {
            key.encode(): Caller(f"key:{sha256(key.encode()).hexdigest()[:16]}", quota or settings.rate_limit)
            for key, quota in settings.api_keys.items()
        }
        self.applications = {
            application.name: Caller(
                f"application:{application.name}",
                application.rate_limit or SHARED_QUOTA_FACTOR * settings.rate_limit,
                application.room_create_limit,
                application.daily_storage_bytes,
            )
            for application in settings.applications
        }
        self._application_names = {
            hash_secret(secret): application.name
            for application in settings.applications
            for secret in application.secrets
        }

    def find_application(self, token: str) -> str | None:
        """Return the name of the application that has the secret `token`."""
        # The time of a lookup by digest discloses nothing about a secret.
        return self._application_names.get(hash_secret(token)) if self._application_names else None

    def close(self) -> None:
        self.breaker.close()


@lru_cache(maxsize=4096)
def get_address_caller(host: str, quota: int) -> Caller:
    """Return the caller for a client address. An IPv6 subscriber controls a /64, so that is one caller."""
    if ":" in host:
        with suppress(ValueError):
            address = IPv6Address(host)
            return Caller(str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False)), quota)
    return Caller(host[:64], quota)
