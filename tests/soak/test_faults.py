"""Each way that a replica or Redis fails, under rolling load. Each test prints a row of docs/capacity.md."""

from asyncio import to_thread

import pytest

from tests.soak.scenario import FaultScenario
from tests.support.processes import Redis, wait_until_async
from tests.support.redis_setups import Cluster, Sentinels, is_master, send_command

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


@pytest.fixture
def create_scenario(size):
    return lambda services: FaultScenario(
        services, rooms=size(short=6, long=20), roll_count=size(short=2, long=40)
    )


@pytest.fixture
def create_scenario_at(start, create_scenario):
    return lambda url: create_scenario([start(redis_url=url) for _ in range(2)])


@pytest.fixture
def repeats(size):
    return range(size(short=1, long=3))


def is_replica_promoted(setup):
    """A promotion disconnects the replica's clients, so this queries a Sentinel."""
    return (
        int(setup.send_sentinel_command(setup.sentinels[0], "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "dice")[1])
        == setup.replica.port
    )


async def test_failures_of_replicas_and_a_single_redis_lose_no_roll(
    tmp_path, start, create_scenario, repeats
):
    with Redis(tmp_path / "redis") as redis:
        services = [start(redis_url=redis.url) for _ in range(2)]

        async def kill_replica():
            services[1].kill()
            await to_thread(services[1].start)

        async def restart_each_replica():
            for service in services:
                await to_thread(service.stop)
                assert service.process.returncode == 0
                await to_thread(service.start)
            assert 1012 in scenario.get_close_codes()

        async def kill_redis():
            redis.kill()
            await wait_until_async(lambda: all(player.pending_key for player in scenario.players))
            await to_thread(redis.start)

        async def kill_subscriber_connections():
            for _ in range(5):
                await wait_until_async(lambda: send_command(redis, "CLIENT", "KILL", "TYPE", "pubsub"))

        faults = {
            "A replica killed": kill_replica,
            "A rolling restart": restart_each_replica,
            "Redis killed, and restarted from its AOF": kill_redis,
            "The subscriber connections cut": kill_subscriber_connections,
        }
        for name, fault in faults.items():
            scenario = create_scenario(services)
            async with scenario.run_with_fault(name):
                for _ in repeats:
                    await fault()
                    await scenario.wait_for_rolls()


async def test_killed_sentinel_master_loses_no_roll(tmp_path, create_scenario_at):
    with Sentinels(tmp_path) as setup:
        async with create_scenario_at(setup.url).run_with_fault("Sentinel: the master killed"):
            setup.master.kill()


async def test_forced_sentinel_failover_loses_no_roll(tmp_path, create_scenario_at):
    with Sentinels(tmp_path) as setup:
        scenario = create_scenario_at(setup.url)
        async with scenario.run_with_fault("Sentinel: `SENTINEL FAILOVER`"):
            setup.send_sentinel_command(setup.sentinels[0], "SENTINEL", "FAILOVER", "dice")
            await wait_until_async(lambda: is_replica_promoted(setup))
            await scenario.wait_for_rolls()


async def test_promotion_of_a_disconnected_replica_loses_no_roll(tmp_path, create_scenario_at):
    with Sentinels(tmp_path) as setup:
        scenario = create_scenario_at(setup.url)
        async with scenario.run_with_fault("Sentinel: the master killed, its replica held back"):
            # With a password that the master does not know, the replica cannot connect again.
            send_command(setup.replica, "CONFIG", "SET", "masterauth", "wrong")
            send_command(setup.replica, "CLIENT", "KILL", "TYPE", "master")
            # Each player now has a roll that a master without replication would have acknowledged.
            await wait_until_async(lambda: all(player.pending_key for player in scenario.players))
            setup.master.kill()


async def test_slot_migration_and_cluster_failover_lose_no_roll(tmp_path, start, create_scenario):
    with Cluster(tmp_path, replicated=True) as cluster:
        services = [start(redis_url=cluster.url) for _ in range(2)]

        def move_every_room():
            for room in scenario.room_ids:
                slot, source = cluster.locate_room(room)
                for _ in cluster.migrate_slot(
                    slot, source, cluster.masters[cluster.masters.index(source) - 1]
                ):
                    pass

        scenario = create_scenario(services)
        async with scenario.run_with_fault("Cluster: every room's slot moved"):
            await to_thread(move_every_room)

        scenario = create_scenario(services)
        _, killed_master = cluster.locate_room(scenario.room_ids[0])
        async with scenario.run_with_fault("Cluster: one of three masters killed"):
            killed_master.kill()
            await wait_until_async(lambda: is_master(cluster.replicas[cluster.masters.index(killed_master)]))
