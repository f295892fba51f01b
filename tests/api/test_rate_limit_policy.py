import asyncio
from time import time

import pytest

from dicehall.api.rate_limit import circuit_breaker
from dicehall.api.rate_limit import policy as policy_module
from dicehall.store import open_store
from dicehall.store.protocol import Retention

pytestmark = pytest.mark.anyio


@pytest.fixture
async def breaker(tmp_path):
    async with open_store(None, tmp_path, Retention()) as store:
        breaker = circuit_breaker.CircuitBreaker(store)
        yield breaker
        breaker.close()


@pytest.fixture
def policy(breaker):
    return policy_module.RateLimitPolicy("requests", "requests", 60, breaker)


async def test_lease_ends_with_its_window(policy):
    bucket = policy.get_bucket("caller", 1000, time())
    while not bucket.leased:
        assert await policy.try_consume(bucket, 1)
    assert bucket.leased <= 0.05 * (bucket.remaining + bucket.leased)
    next_bucket = policy.get_bucket("caller", 1000, bucket.window_end)
    assert (next_bucket.leased, next_bucket.remaining) == (0, 1000)
    assert await policy.try_consume(next_bucket, 1000)


async def test_clock_stepped_back_starts_a_window_of_normal_length(policy):
    now = time()
    assert await policy.try_consume(policy.get_bucket("caller", 5, now), 5)
    bucket = policy.get_bucket("caller", 5, now - 3600)
    assert 0 < bucket.window_end - (now - 3600) <= 60
    assert await policy.try_consume(bucket, 5)


async def test_evicted_bucket_keeps_its_count_in_the_store(policy, monkeypatch):
    monkeypatch.setattr(policy_module, "MAX_BUCKETS", 100)
    now = time()
    bucket = policy.get_bucket("first", 5, now)
    assert await policy.try_consume(bucket, 5)
    for index in range(100):
        policy.get_bucket(str(index), 5, now)
    assert policy.get_bucket("first", 5, now) is not bucket
    assert not await policy.try_consume(policy.get_bucket("first", 5, now), 1)


async def test_completed_work_over_the_quota_takes_all_remaining_tokens(policy):
    bucket = policy.get_bucket("caller", 10, time())
    await policy.consume_up_to(bucket, 4)
    assert bucket.remaining == 6
    await policy.consume_up_to(bucket, 1000)
    await policy.consume_up_to(bucket, 1)
    assert (bucket.consumed, bucket.remaining) == (10, 0)


async def test_concurrent_callers_share_store_calls_and_keep_their_own_quotas(policy, breaker, monkeypatch):
    batch_sizes, acquire_tokens = [], breaker.store.acquire_tokens

    def record_batch(requests):
        batch_sizes.append(len(requests))
        return acquire_tokens(requests)

    monkeypatch.setattr(breaker.store, "acquire_tokens", record_batch)
    buckets = [policy.get_bucket(str(index), 2, time()) for index in range(policy_module.MAX_BATCH_SIZE + 1)]
    outcomes = await asyncio.gather(*(policy.try_consume(bucket, 1) for bucket in buckets * 3))
    assert outcomes == [True] * 2 * len(buckets) + [False] * len(buckets)
    assert batch_sizes[:2] == [policy_module.MAX_BATCH_SIZE, 1]


async def test_cancelled_request_does_not_fail_the_others_of_its_batch(policy):
    cancelled, other = (
        asyncio.create_task(policy.try_consume(policy.get_bucket(name, 5, time()), 1)) for name in "ab"
    )
    await asyncio.sleep(0)
    cancelled.cancel()
    assert await other
    assert await policy.try_consume(policy.get_bucket("a", 5, time()), 5)


async def test_breaker_skips_a_store_that_has_timed_out(breaker, monkeypatch):
    calls = []

    async def wait_forever(*_):
        await asyncio.Event().wait()

    def call_operation():
        calls.append(None)
        return wait_forever()

    monkeypatch.setattr(circuit_breaker, "STORE_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(
        breaker, "store", type("HungStore", (), {"acquire_tokens": wait_forever, "ping": wait_forever})()
    )
    assert [await breaker.call_store(call_operation) for _ in range(3)] == [None] * 3
    assert len(calls) == 1
