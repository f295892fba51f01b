"""Identifies the caller of one request or socket, and charges its rate limits."""

from math import ceil
from random import random
from time import time

from dicehall.api.rate_limit.limiter import SHARED_QUOTA_FACTOR, Caller, RateLimiter, get_address_caller
from dicehall.api.rate_limit.policy import Bucket
from dicehall.errors import ProblemError
from dicehall.rooms.core.usage import StorageUsage

STORED_BYTES_PER_REQUEST = 4 * 1024
READ_BYTES_PER_REQUEST = 256 * 1024
_WINDOW_NAMES = {60: "a minute", 3600: "an hour", 86_400: "a day"}


class CallerQuota:
    """A `charge` method raises a 429 problem with `retry_after` if the quota is spent, unless it says not."""

    __slots__ = (
        "_limiter",
        "_request_buckets",
        "_storage_bucket",
        "address",
        "api_key",
        "application",
        "is_socket",
        "member_id",
        "reported_bucket",
        "usage",
    )

    def __init__(self, limiter: RateLimiter, host: str) -> None:
        self._limiter = limiter
        self.address = get_address_caller(host, limiter.settings.rate_limit)
        self.api_key: Caller | None = None
        """The caller of a valid API key or application secret, which is charged instead of the address."""
        self.application: str | None = None
        self.member_id: str | None = None
        self.reported_bucket: Bucket | None = None
        """The bucket that the `RateLimit` headers describe: the caller's own, or the one that refused."""
        self.usage: StorageUsage | None = None
        self.is_socket = False
        """Set after a socket's handshake. The quota then caches its buckets and always requests a lease."""
        self._request_buckets: tuple[Bucket, ...] = ()
        self._storage_bucket: Bucket | None = None

    async def identify_api_key(self, key: bytes) -> None:
        # A plugin may send a key that is meant for another host. A service with no keys ignores it.
        if key and self._limiter.api_keys:
            self.api_key = self._limiter.api_keys.get(key)
            if self.api_key is None:
                await self.charge_failed_authentication()
                raise ProblemError("bad-api-key", "The key in X-API-Key is not valid for this service.", 401)

    def identify_application(self, token: str) -> bool:
        """If `token` is an application's secret, charge that application from now on and return True."""
        if name := self._limiter.find_application(token):
            self.application, self.api_key = name, self._limiter.applications[name]
        return name is not None

    async def identify_member(self, token: str) -> None:
        """Set `member_id` from `token`. An invalid token leaves the request charged as if it had none."""
        resolver = self._limiter.member_resolver
        self.member_id = resolver.find_cached_member_id(token)
        if self.member_id is None:
            await self.charge_unauthenticated_request()
            self.member_id = await self._limiter.breaker.call_store(lambda: resolver.find_member_id(token))

    def find_origin_bucket(self, key: bytes | None, now: float) -> Bucket | None:
        """Return the bucket of the API key `key` or else the address, or None if neither is admitted."""
        limiter = self._limiter
        if key and limiter.api_keys:
            caller = self.api_key = limiter.api_keys.get(key)
        else:
            caller = None if limiter.settings.require_api_key else self.address
        self.reported_bucket = caller and limiter.requests.get_bucket(caller.id, caller.quota, now)
        return self.reported_bucket

    async def charge_requests(self, cost: int = 1) -> None:
        """Charge `cost` to the member, or else the API key, or else the address.

        The middleware charges 1 for each HTTP request, so a handler passes only the additional cost.
        """
        for bucket in self._get_request_buckets():
            if not (
                bucket.try_consume_lease(cost)
                or await bucket.policy.try_consume(bucket, cost, is_frequent=self.is_socket)
            ):
                raise self._create_limit_error(bucket, cost)

    async def charge_log_read(self, byte_count: int) -> None:
        """Charge for reading `byte_count` bytes of a log. A new window's quota always covers the cost."""
        cost = min(_round_randomly(byte_count / READ_BYTES_PER_REQUEST), self._get_own_quota()) - 1
        if cost > 0:
            await self.charge_requests(cost)

    async def charge_completed_log_read(self, byte_count: int) -> None:
        """Charge for `byte_count` bytes of a log that are already read. It never raises."""
        await self._consume_available_requests(byte_count // READ_BYTES_PER_REQUEST)

    async def charge_room_creation(self) -> None:
        """Charge the API key or address. Each new room has a new member, so a member's quota is no limit."""
        limiter, origin = self._limiter, self.api_key or self.address
        quota = origin.room_quota or self._scale_quota(limiter.settings.room_create_limit)
        await self._charge_bucket(limiter.rooms.get_bucket(origin.id, quota, time()))

    async def charge_failed_authentication(self) -> None:
        """Charge an invalid secret to the address, unless this request is already charged to it."""
        if self.member_id or self.api_key or self.reported_bucket is None:
            self.reported_bucket = self._limiter.requests.get_bucket(
                self.address.id, self.address.quota, time()
            )
            await self._charge_bucket(self.reported_bucket)

    async def charge_unauthenticated_request(self) -> None:
        """Charge the address's larger `visits` quota, for work that precedes authentication."""
        quota = SHARED_QUOTA_FACTOR * self.address.quota
        await self._charge_bucket(self._limiter.visits.get_bucket(self.address.id, quota, time()))

    def require_storage_quota(self) -> None:
        """Raise a 429 problem if the API key or address has used its daily storage."""
        bucket = self._get_storage_bucket()
        if not bucket.remaining + bucket.leased:
            raise self._create_limit_error(bucket, 1)

    async def charge_stored_bytes(self) -> None:
        """Charge for what was committed since the last call. It never raises, as the commit is done."""
        if not (self.usage and (byte_count := self.usage.uncharged_bytes)):
            return
        self.usage.uncharged_bytes = 0
        bucket, kibibytes = self._get_storage_bucket(), ceil(byte_count / 1024)
        if not bucket.try_consume_lease(kibibytes):
            await bucket.policy.consume_up_to(bucket, kibibytes)
        if byte_count > STORED_BYTES_PER_REQUEST:
            await self._consume_available_requests(_round_randomly(byte_count / STORED_BYTES_PER_REQUEST) - 1)

    async def _consume_available_requests(self, cost: int) -> None:
        for bucket in self._get_request_buckets() if cost else ():
            await bucket.policy.consume_up_to(bucket, cost)

    def _get_own_quota(self) -> int:
        return (self.address if self.member_id else self.api_key or self.address).quota

    def _get_request_buckets(self) -> tuple[Bucket, ...]:
        now, buckets = time(), self._request_buckets
        if self.is_socket and buckets and buckets[0].is_current(now):
            return buckets
        limiter, origin = self._limiter, self.api_key or self.address
        if self.member_id is None:
            buckets = (limiter.requests.get_bucket(origin.id, origin.quota, now),)
        else:
            buckets = (
                limiter.requests.get_bucket(f"member:{self.member_id}", self.address.quota, now),
                limiter.members.get_bucket(origin.id, SHARED_QUOTA_FACTOR * origin.quota, now),
            )
        self._request_buckets, self.reported_bucket = buckets, buckets[0]
        return buckets

    def _get_storage_bucket(self) -> Bucket:
        now, bucket = time(), self._storage_bucket
        if self.is_socket and bucket and bucket.is_current(now):
            return bucket
        limiter, origin = self._limiter, self.api_key or self.address
        quota_bytes = origin.storage_bytes or self._scale_quota(limiter.settings.daily_storage_bytes)
        self._storage_bucket = limiter.storage.get_bucket(origin.id, quota_bytes // 1024, now)
        return self._storage_bucket

    def _scale_quota(self, quota: int) -> int:
        """An API key or application with n times an address's request quota has n times `quota`."""
        return quota * max(1, (self.api_key or self.address).quota // self.address.quota)

    async def _charge_bucket(self, bucket: Bucket) -> None:
        if not await bucket.policy.try_consume(bucket, 1):
            raise self._create_limit_error(bucket, 1)

    def _create_limit_error(self, bucket: Bucket, cost: int) -> ProblemError:
        self.reported_bucket, window = bucket, bucket.policy.window_seconds
        retry_after = max(1, ceil(bucket.window_end - time()))
        period = _WINDOW_NAMES.get(window, f"every {window:,} s")
        is_payable = not cost >= bucket.quota > 1
        advice = f"Try again in {retry_after} s" if is_payable else f"This request counts as {cost + 1:,}"
        detail = f"The limit is {bucket.quota:,} {bucket.policy.unit} {period}. {advice}."
        return ProblemError("rate-limited", detail, 429, retry_after=retry_after)


def _round_randomly(cost: float) -> int:
    """Round up or down without bias. A fixed threshold would show a hidden roll's size in `RateLimit`."""
    return int(cost + random())
