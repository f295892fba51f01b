"""Fixed-window counters that replicas share through the store, and keep locally while it is down."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass
from time import monotonic

from dicehall.api.rate_limit.circuit_breaker import CircuitBreaker
from dicehall.store.protocol import TokenRequest

MAX_BUCKETS = 50_000
# A script blocks Redis.
MAX_BATCH_SIZE = 128
# A caller gets a lease once it has consumed this many tokens here in the window, recently at this rate.
LEASE_MIN_TOKENS, LEASE_MIN_TOKENS_PER_SECOND = 16, 2
LEASE_GROWTH_FACTOR, MAX_LEASE = 4, 2_000


@dataclass
class Bucket:
    """This process's view of one caller's tokens in one window."""

    policy: RateLimitPolicy
    name: str
    quota: int
    window_end: int
    remaining: int
    """An upper bound on the tokens that the store still holds."""
    leased: int = 0
    consumed: int = 0
    last_refill: tuple[float, int] = (0, 0)
    """The monotonic time of the last store call, and `consumed` at that time."""
    refill: RefillBatch | None = None
    """The store call in progress."""

    def __post_init__(self) -> None:
        name, window = self.policy.name.encode(), self.policy.window_seconds
        self._policy_header = b"ratelimit-policy", b'"%b";q=%d;w=%d' % (name, self.quota, window)
        self._limit_template = b'"%b";r=%%d;t=%%d' % name

    def is_current(self, now: float) -> bool:
        return self.window_end - self.policy.window_seconds <= now < self.window_end

    def build_headers(self, now: float) -> tuple[tuple[bytes, bytes], ...]:
        """Return the headers of the IETF draft "RateLimit header fields for HTTP"."""
        limit = self._limit_template % (self.remaining + self.leased, self.window_end - int(now))
        return self._policy_header, (b"ratelimit", limit)

    def try_consume_lease(self, cost: int) -> bool:
        """Take `cost` tokens from the lease if it has that many."""
        if self.leased < cost:
            return False
        self.leased -= cost
        self.consumed += cost
        return True


class RateLimitPolicy:
    """One limit, with a bucket for each caller.

    `unit` names what is counted, for error messages. If `is_exact` is false, infrequent callers lease too.
    """

    def __init__(
        self, name: str, unit: str, window_seconds: int, breaker: CircuitBreaker, *, is_exact: bool = True
    ) -> None:
        self.name = name
        self.unit = unit
        self.window_seconds = window_seconds
        self._is_exact = is_exact
        self._breaker = breaker
        self._buckets: OrderedDict[str, Bucket] = OrderedDict()
        self._window_start = self._window_end = 0
        self._refill: RefillBatch | None = None

    def get_bucket(self, caller_id: str, quota: int, now: float) -> Bucket:
        # `now` is before the window's start if the system clock was stepped back.
        if not self._window_start <= now < self._window_end:
            self._buckets.clear()
            self._window_start = int(now) // self.window_seconds * self.window_seconds
            self._window_end = self._window_start + self.window_seconds
        if bucket := self._buckets.get(caller_id):
            return bucket
        if len(self._buckets) >= MAX_BUCKETS:
            # The store keeps the count, so eviction loses only the lease.
            self._buckets.popitem(last=False)
        name = f"{self.name}:{caller_id}:{self._window_end // self.window_seconds}"
        bucket = self._buckets[caller_id] = Bucket(self, name, quota, self._window_end, quota)
        return bucket

    async def try_consume(self, bucket: Bucket, cost: int, *, is_frequent: bool = False) -> bool:
        """Take `cost` tokens from the lease and the store. Return False if the window has too few.

        With `is_frequent`, the caller gets a lease whatever its rate has been.
        """
        # Other requests can drain the lease during the store call, hence the loop.
        while not bucket.try_consume_lease(cost):
            if (refill := self.start_refill(bucket, cost, is_frequent=is_frequent)) is None:
                return False
            await refill.done.wait()
        return True

    async def consume_up_to(self, bucket: Bucket, cost: int) -> None:
        """Take `cost` tokens, or all that remain. This charges for work that is already done."""
        while not await self.try_consume(bucket, cost):
            cost = min(cost - 1, bucket.remaining + bucket.leased)

    def start_refill(self, bucket: Bucket, cost: int, *, is_frequent: bool = False) -> RefillBatch | None:
        """Return the store call that refills `bucket`, or None if its window has fewer than `cost` tokens."""
        if bucket.refill:
            return bucket.refill
        if (shortfall := cost - bucket.leased) > bucket.remaining:
            return None
        (previous_time, previous_consumed), now = bucket.last_refill, monotonic()
        bucket.last_refill = now, bucket.consumed
        is_frequent |= bucket.consumed >= LEASE_MIN_TOKENS and (
            bucket.consumed - previous_consumed >= LEASE_MIN_TOKENS_PER_SECOND * (now - previous_time)
        )
        lease = 0
        if is_frequent or not self._is_exact:
            lease = min(LEASE_GROWTH_FACTOR * max(bucket.consumed, LEASE_MIN_TOKENS), MAX_LEASE)
        if not (self._refill and self._refill.is_open):
            self._refill = RefillBatch(self._breaker)
        self._refill.add_request(
            bucket, TokenRequest(bucket.name, bucket.quota, self.window_seconds, shortfall, lease)
        )
        return self._refill


class RefillBatch:
    """One store call for the buckets that need tokens in one iteration of the event loop."""

    def __init__(self, breaker: CircuitBreaker) -> None:
        self.is_open = True
        self.done = asyncio.Event()
        """Wait for this, since a cancelled request would cancel a `task` that it awaited."""
        self.task = asyncio.create_task(self._acquire_tokens(breaker))
        self._buckets: list[Bucket] = []
        self._requests: list[TokenRequest] = []

    def add_request(self, bucket: Bucket, request: TokenRequest) -> None:
        bucket.refill = self
        self._buckets.append(bucket)
        self._requests.append(request)
        self.is_open = len(self._requests) < MAX_BATCH_SIZE

    async def _acquire_tokens(self, breaker: CircuitBreaker) -> None:
        self.is_open, results = False, None
        try:
            results = await breaker.call_store(lambda: breaker.store.acquire_tokens(self._requests))
        finally:
            for index, bucket in enumerate(self._buckets):
                acquired, remaining = (
                    results[index] if results else (self._requests[index].cost, bucket.remaining)
                )
                bucket.refill = None
                bucket.leased += acquired
                # The store's count omits what was consumed while it was down.
                bucket.remaining = max(0, min(remaining, bucket.remaining - acquired))
            self.done.set()
